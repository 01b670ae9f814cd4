package entities

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/internal/usererr"
)

// MaxTaughtTokens is the most tokens in all the examples of a taught model, counting two for the gap after each.
// Teaching takes memory in proportion to their square, and tagging time in proportion to their number.
const MaxTaughtTokens = 6000

// The ways to decode.
const (
	Viterbi = "viterbi" // the best sequence, by the nearest neighbours, the fitted coefficients and the transitions
	Nearest = "nearest" // each token alone, by its nearest neighbour
)

// Teaching says how a taught model answers.
type Teaching struct {
	Decode   string `json:"decode,omitempty"`    // Viterbi if empty
	KeepBase bool   `json:"keep_base,omitempty"` // whether the base's types are found too
}

// Check refuses an unknown way to decode.
func (t Teaching) Check() error {
	if t.Decode == "" {
		return nil
	}
	return usererr.OneOf("decode", []string{Viterbi, Nearest}, t.Decode)
}

type taughtHeader struct {
	Teaching
	Examples []Example      `json:"examples"`
	Encoder  *encoderHeader `json:"encoder,omitempty"`
}

// taught is what a model knows from examples.
type taught struct {
	taughtHeader
	types   []string
	context *contextual // nil with no encoder; the base's own if that has the same
	// The first is the examples without capitals. If they have informative ones, a second has them as they were written.
	supports []*support
	renamed  []string // the base's types of which an example marks a familiar span, as "origin" does with cities
}

// overrules reports whether taught spans replace even the familiar spans of this one's type.
func (t *taught) overrules(fromBase Span) bool { return slices.Contains(t.renamed, fromBase.Label) }

func (m *Model) renamedTypes(examples []Example) (types []string) {
	finder := m.NewFinder()
	for _, example := range examples {
		_, familiar := finder.findBaseSpans([]string{example.Text})
		for _, span := range familiar[0] {
			marksIt := func(own Span) bool { return contains(span, own) }
			if !slices.Contains(types, span.Label) && slices.ContainsFunc(example.Spans, marksIt) {
				types = append(types, span.Label)
			}
		}
	}
	return types
}

// Untaught returns what to teach when there is no base. It is good for nothing else.
func Untaught(vectors *WordVectors) *Model { return &Model{vectors: vectors} }

// Teach returns a model that knows the examples, and all that m was taught. It shares m's base, which does not change.
// The encoder is the one by which tokens are compared. It need not be the base's, but tagging is faster if it is.
func (m *Model) Teach(ctx context.Context, examples []Example, enc Encoder, teaching Teaching) (*Model, error) {
	if err := teaching.Check(); err != nil {
		return nil, err
	}
	if teaching.KeepBase && m.base == nil {
		return nil, usererr.New("there is no base whose types could be kept").Then("leave out --keep-base")
	}
	if _, err := readExamples(examples); err != nil { // Combining too many would be slow.
		return nil, err
	}
	h := taughtHeader{Teaching: teaching, Examples: combine(m.Examples(), examples)}
	written, err := h.sentences()
	if err != nil {
		return nil, err
	}
	inContext := m.base.contextOf(enc.header())
	if inContext == nil && enc.Encoder != nil {
		inContext = newContextual(enc, unmarked(written))
	}
	h.Encoder = enc.header()
	next := &Model{vectors: m.vectors, base: m.base}
	err = next.learn(h, written, inContext, func(_ int, s *support, sentences []marked, encoded *encoding) ([]float32, error) {
		return s.fitCoefficients(ctx, sentences, encoded)
	})
	return next, err
}

// readExamples refuses more than can be taught.
func readExamples(examples []Example) ([]marked, error) {
	sentences := mark(examples, TypesOf(examples))
	if size := countTokens(sentences) + margin*len(sentences); size > MaxTaughtTokens {
		return nil, usererr.New("the examples come to %d tokens; the limit is %d, with any that were taught before", size, MaxTaughtTokens).
			Then("teach about five short examples a type, or use them all with sluice entities train")
	}
	return sentences, nil
}

func (h taughtHeader) sentences() ([]marked, error) {
	sentences, err := readExamples(h.Examples)
	if err == nil && len(sentences) == 0 {
		err = usererr.New("the examples have no words")
	}
	return sentences, usererr.First(err, CheckTypes(TypesOf(h.Examples)))
}

// coefficientSource fits or loads the coefficients of the i-th support.
type coefficientSource func(i int, s *support, examples []marked, encoded *encoding) ([]float32, error)

// learn sets m.taught, with the coefficients that it is given for each support.
func (m *Model) learn(h taughtHeader, written []marked, inContext *contextual, coefficientsFor coefficientSource) error {
	lowered := slices.Clone(written)
	for i := range lowered {
		lowered[i].sentence = lowered[i].lowered()
	}
	spellings := [][]marked{lowered}
	if slices.ContainsFunc(written, marked.hasCapitals) {
		spellings = append(spellings, written)
	}
	transitions := countTransitions(written)
	if m.base != nil {
		transitions = m.base.Transitions
	}
	m.taught = &taught{taughtHeader: h, types: TypesOf(h.Examples), context: inContext}
	if h.KeepBase {
		m.taught.renamed = m.renamedTypes(h.Examples)
	}
	featurizer, weights := m.newFeaturizer(), &withoutEncoder
	if inContext != nil {
		weights = &withEncoder
	}
	names := featurizer.describeNames(m.taught.types)
	for i, examples := range spellings {
		var encoded encoding
		featurizer.encode(unmarked(examples), &encoded)
		s := newSupport(examples, &encoded, len(m.taught.types), transitions, weights)
		s.names = names
		coefficients, err := coefficientsFor(i, s, examples, &encoded)
		if err != nil {
			return err
		}
		s.setCoefficients(coefficients)
		m.taught.supports = append(m.taught.supports, s)
	}
	return nil
}

// combine adds newer examples to older ones. A text that comes again replaces its older self.
// People mark only the types that they are teaching, so each side also gets the other's phrases marked, for the types
// that it lacks: otherwise new examples would undo the old ones.
func combine(older, newer []Example) []Example {
	repeated := map[string]bool{}
	for _, example := range newer {
		repeated[example.Text] = true
	}
	kept := slices.DeleteFunc(markPhrases(older, newer), func(example Example) bool { return repeated[example.Text] })
	return append(kept, markPhrases(newer, older)...)
}

// markPhrases returns examples in which the phrases that others mark are marked too, if their type is new to them.
// An example with no span stays so: it was given to say that it has none.
func markPhrases(examples, others []Example) []Example {
	own, types := TypesOf(examples), TypesOf(others)
	examples = slices.Clone(examples)
	var r reader
	tokens := make([][]token, len(examples))
	for i, example := range examples {
		tokens[i] = r.tokens(example.Text)
	}
	for _, other := range mark(others, types) {
		for _, m := range other.mentions {
			if slices.Contains(own, types[m.kind]) {
				continue
			}
			for i, example := range examples {
				if len(example.Spans) > 0 {
					examples[i].Spans = addSpans(example.Spans, occurrences(tokens[i], other.sentence[m.from:m.to], types[m.kind]))
				}
			}
		}
	}
	return examples
}

func occurrences(tokens, phrase []token, label string) (spans []Span) {
	for at := 0; at+len(phrase) <= len(tokens); at++ {
		if slices.EqualFunc(tokens[at:at+len(phrase)], phrase, func(a, b token) bool { return a.key == b.key }) {
			spans = append(spans, Span{Start: tokens[at].start, End: tokens[at+len(phrase)-1].end, Label: label})
			at += len(phrase) - 1
		}
	}
	return spans
}

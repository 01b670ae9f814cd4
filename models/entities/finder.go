package entities

import (
	"cmp"
	"math"
	"slices"
)

// groupTokens is about how many tokens are encoded at a time.
const groupTokens = 1024

// Finder applies a model. It holds one goroutine's scratch space.
type Finder struct {
	model      *Model
	reader     reader
	featurizer *featurizer
	encoded    encoding
	matcher    matcher
	scores     scores
	lattice    lattice
}

// NewFinder returns a finder for one goroutine.
func (m *Model) NewFinder() *Finder { return &Finder{model: m, featurizer: m.newFeaturizer()} }

// group is sentences that wait to be read together, each with the number of its text.
type group struct {
	sentences []sentence
	texts     []int
	tokens    int
}

// Find returns the spans of each text, in order. A text's spans do not depend on the other texts.
func (f *Finder) Find(texts []string) [][]Span {
	found, taught := make([][]Span, len(texts)), f.model.taught
	if taught != nil {
		f.reader.eachGroup(texts, len(taught.supports), func(which int, g *group) { f.findTaught(g, taught.supports[which], found) })
	}
	if taught == nil || taught.KeepBase {
		fromBase, familiar := f.findBaseSpans(texts)
		for i := range found {
			if taught != nil {
				found[i] = withoutCovered(found[i], slices.DeleteFunc(familiar[i], taught.overrules))
			}
			found[i] = addSpans(found[i], fromBase[i])
		}
	}
	return found
}

// eachGroup sorts the sentences by the support that suits them, if there are any: text without capitals is compared with
// examples without capitals.
func (r *reader) eachGroup(texts []string, supports int, visit func(which int, g *group)) {
	var groups [2]group
	flush := func(which int) {
		if g := &groups[which]; g.tokens > 0 {
			visit(which, g)
			*g = group{sentences: g.sentences[:0], texts: g.texts[:0]}
		}
	}
	for at, text := range texts {
		tokens, which := r.tokens(text), 0
		if supports == 2 && sentence(tokens).hasCapitals() {
			which = 1
		} else if supports > 0 {
			tokens = sentence(tokens).lowered()
		}
		for _, s := range cut(tokens) {
			g := &groups[which]
			g.sentences, g.texts = append(g.sentences, s), append(g.texts, at)
			if g.tokens += len(s); g.tokens >= groupTokens {
				flush(which)
			}
		}
	}
	flush(0)
	flush(1)
}

func (f *Finder) findTaught(g *group, s *support, found [][]Span) {
	whole := cmp.Or(f.model.taught.Decode, Viterbi) == Viterbi
	f.featurizer.encode(g.sentences, &f.encoded)
	f.matcher.score(&f.encoded, s, whole, &f.scores)
	decode := func(part scores) []mention { return nearestMentions(part[inside]) }
	if whole {
		f.lattice.moves, decode = s.moves, f.viterbi
	}
	f.collect(g, f.model.taught.types, decode, func(text int, span Span, _ sentence) { found[text] = append(found[text], span) })
}

// findBaseSpans returns the base's spans of each text, and those of them that it is sure of, in words that it was trained on.
// The base gives one of its types to any new name, so only these familiar spans override a taught type.
func (f *Finder) findBaseSpans(texts []string) (found, familiar [][]Span) {
	const sure = 0.9
	base := f.model.base
	isNew := func(t token) bool { return !base.lexicon.Has([]byte(t.key)) }
	found, familiar = make([][]Span, len(texts)), make([][]Span, len(texts))
	f.reader.eachGroup(texts, 0, func(_ int, g *group) {
		f.featurizer.encodeForBase(g.sentences, &f.encoded)
		f.encoded.baseScores(&f.scores)
		f.lattice.moves = unitMoves
		f.collect(g, base.Types, f.viterbi, func(text int, span Span, words sentence) {
			found[text] = append(found[text], span)
			if span.Confidence >= sure && !slices.ContainsFunc(words, isNew) {
				familiar[text] = append(familiar[text], span)
			}
		})
	})
	return found, familiar
}

func (f *Finder) viterbi(part scores) []mention {
	f.lattice.sum(part)
	return f.lattice.best()
}

func (f *Finder) collect(g *group, types []string, decode func(scores) []mention, visit func(text int, span Span, words sentence)) {
	for at, s := range g.sentences {
		for _, m := range decode(f.scores.rows(f.encoded.starts[at], f.encoded.starts[at]+len(s))) {
			visit(g.texts[at], s.span(m, types), s[m.from:m.to])
		}
	}
}

func (s sentence) span(m mention, types []string) Span {
	return Span{Start: s[m.from].start, End: s[m.to-1].end, Label: types[m.kind], Confidence: max(math.Round(m.confidence*1e4), 1) / 1e4}
}

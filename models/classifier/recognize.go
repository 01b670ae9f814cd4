package classifier

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluiceml/sluice/models/novelty"
	"github.com/sluiceml/sluice/models/text/anonymize"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

// Recognizer finds the rows that a classifier learned when they were anonymized by other rules than today's. Those
// rules are gone, so it guesses where they put placeholders, the likeliest guess first, and checks each guess against
// Learned. The classifier's lexicon shows which words and placeholders stood next to each other.
// It holds one goroutine's scratch space.
type Recognizer struct {
	classifier *Classifier
	splitter   tokenize.Splitter
	steps      [][]step // from each token on
	guess      []byte
	options    []string
	guesses    int // that are left
	pairCost   int // of two tokens that the lexicon never saw in a row
}

// step reads one token as it is, or some tokens as a placeholder.
type step struct {
	word []byte
	next int // the token after them
	cost int // how unlikely the step is
	rest int // the least cost from there to the end
}

// NewRecognizer returns nil if Learned knows the classifier's rows as today's rules give them.
func (c *Classifier) NewRecognizer() *Recognizer {
	if c.TrainedUnder.Anonymize == c.Inputs.Rewriting().Anonymize {
		return nil
	}
	return &Recognizer{classifier: c}
}

// Learned reports whether a text was learned. Found is what today's rules find in it, if it is not anonymized yet.
func (r *Recognizer) Learned(text string, found []anonymize.Span, options []string) bool {
	tokens := r.splitter.Split(text, 0)
	if len(tokens) == 0 {
		return false
	}
	r.options = options
	r.layOut(text, tokens, found)
	// The lexicon lacks the tuning rows, and would only mislead about them.
	return r.search(2) || r.fitsLexicon() || r.search(0)
}

// search tries the likeliest guesses.
func (r *Recognizer) search(pairCost int) bool {
	const mostGuesses, mostTokensGuessed, mostExtraCost = 400, 20_000, 24
	r.pairCost, r.guesses = pairCost, min(mostGuesses, mostTokensGuessed/len(r.steps)+1)
	for _, steps := range slices.Backward(r.steps) {
		for i := range steps {
			_, steps[i].rest = r.likeliest(steps[i].word, steps[i].next)
		}
	}
	_, least := r.likeliest(nil, 0)
	for cost := least; cost <= least+mostExtraCost && r.guesses > 0; cost++ {
		if r.guess = r.guess[:0]; r.try(nil, 0, cost) {
			return true
		}
	}
	return false
}

// fitsLexicon reports whether the likeliest guess is known nearly pair by pair, with words that training saw only once.
// A long text has too many possible guesses to try, and shows itself in this way.
func (r *Recognizer) fitsLexicon() bool {
	const fewestPairs, fewestRareWords, unknownOneIn = 10, 2, 10
	var previous []byte
	pairs, unknown, rare := 0, 0, 0
	for at := 0; at < min(len(r.steps), novelty.TokensPerRow); pairs++ {
		s, _ := r.likeliest(previous, at)
		if !r.classifier.Lexicon.HasPair(previous, s.word) {
			unknown++
		} else if r.classifier.Lexicon.HasOnce(s.word) {
			rare++
		}
		previous, at = s.word, s.next
	}
	return pairs >= fewestPairs && rare >= fewestRareWords && unknown*unknownOneIn <= pairs
}

// layOut lists the steps from each token.
func (r *Recognizer) layOut(text string, tokens []tokenize.Token, found []anonymize.Span) {
	r.steps = make([][]step, len(tokens))
	for at := range tokens {
		r.steps[at] = r.stepsFrom(text, tokens, at)
	}
	offsets := byteOffsets(text)
	for _, span := range found {
		from := slices.IndexFunc(tokens, func(token tokenize.Token) bool { return token.End > offsets[span.Start] })
		if from < 0 {
			continue
		}
		to := from + 1
		for to < len(tokens) && tokens[to].Start < offsets[span.End] {
			to++
		}
		r.steps[from] = append(r.steps[from], step{word: placeholder(span.Label), next: to})
		for _, other := range forNumbers {
			if !bytes.Equal(other, placeholder(span.Label)) {
				r.steps[from] = append(r.steps[from], step{word: other, next: to, cost: 3})
			}
		}
	}
}

// The placeholders that other rules may have put, the likeliest first.
var (
	forWords   = [][]byte{placeholder(anonymize.Person), placeholder(anonymize.Address)}
	forNumbers = [][]byte{placeholder(anonymize.Phone), placeholder(anonymize.ID), placeholder(anonymize.Address)}
)

// stepsFrom returns the token itself, and the names or numbers that may start at it though today's rules see none.
func (r *Recognizer) stepsFrom(text string, tokens []tokenize.Token, at int) []step {
	const longestName = 4
	looksLikeName := func(token tokenize.Token) bool {
		first, _ := utf8.DecodeRuneInString(text[token.Start:])
		return !unicode.IsLower(first)
	}
	steps := []step{{word: tokens[at].Text, next: at + 1}}
	if !r.classifier.Lexicon.HasWord(tokens[at].Text) && looksLikeName(tokens[at]) {
		steps[0].cost = 2
	}
	cost, labels := 2, forWords
	if tokens[at].Kind == tokenize.Number {
		labels = forNumbers
	}
	for to := at; to < min(at+longestName, len(tokens)) && tokens[to].Kind != tokenize.Placeholder; to++ {
		if cost++; !looksLikeName(tokens[to]) {
			cost++
		}
		for rank, word := range labels {
			steps = append(steps, step{word: word, next: to + 1, cost: cost + 2*rank})
		}
	}
	return steps
}

func placeholder(label string) []byte { return []byte("<" + strings.ToLower(label) + ">") }

// byteOffsets returns the offset of each code point, and of the end.
func byteOffsets(text string) (offsets []int) {
	for offset := range text {
		offsets = append(offsets, offset)
	}
	return append(offsets, len(text))
}

func (r *Recognizer) costAfter(previous []byte, s step) int {
	if r.pairCost == 0 || r.classifier.Lexicon.HasPair(previous, s.word) {
		return s.cost
	}
	return s.cost + r.pairCost
}

// likeliest returns the first step of the cheapest way from a token to the end, and the cost of that way.
func (r *Recognizer) likeliest(previous []byte, at int) (best step, least int) {
	if at == len(r.steps) {
		return best, 0
	}
	for i, s := range r.steps[at] {
		if cost := r.costAfter(previous, s) + s.rest; i == 0 || cost < least {
			best, least = s, cost
		}
	}
	return best, least
}

// try completes the guess in each way that has exactly this cost.
func (r *Recognizer) try(previous []byte, at, cost int) bool {
	if at == len(r.steps) {
		if cost > 0 { // It was tried at its own cost.
			return false
		}
		r.guesses--
		return r.classifier.Learned.Has(HashOfNormalized(string(r.guess[1:]), r.options))
	}
	length := len(r.guess)
	for _, s := range r.steps[at] {
		if left := cost - r.costAfter(previous, s); left >= s.rest && r.guesses > 0 {
			if r.guess = append(append(r.guess[:length], ' '), s.word...); r.try(s.word, s.next, left) {
				return true
			}
		}
	}
	return false
}

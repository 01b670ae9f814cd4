package classifier

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

// mostWords is how many of a text's words are taken out, each in its turn.
const mostWords = 5

// word is one of a text's different words.
type word struct {
	folded string
	places []place // wherever it stands, in order
	alone  float64 // how likely the answer would be if it were the whole text
}

// place is a range of a text's bytes.
type place struct{ start, end int }

func (p place) overlaps(other place) bool { return p.start < other.end && other.start < p.end }

// soloWord is a word as a text of its own, put to so many members.
type soloWord struct {
	folded string
	asked  int
}

// findWords reads as many tokens as the members that were asked.
func (e *explainer) findWords(a *answer) {
	limit := 0
	for _, member := range e.classifier.Text.Members[:a.asked] {
		if limit = max(limit, member.Recipe.TokenLimit()); member.Recipe.TokenLimit() == 0 {
			limit = 0
			break
		}
	}
	clear(e.numbers)
	for folded, at := range wordsOf(a.row.Text, e.splitter.Split(a.row.Text, limit)) {
		number, seen := e.numbers[folded]
		if !seen {
			number, e.numbers[folded] = len(a.words), len(a.words)
			a.words = append(a.words, word{folded: folded})
		}
		a.words[number].places = append(a.words[number].places, at)
	}
}

// wordsOf yields a text's words as a reader would know them. "Doesn't" is one, though it is two tokens. In a script
// without spaces, where most words have two characters, every pair of neighbours may be one.
func wordsOf(text string, tokens []tokenize.Token) iter.Seq2[string, place] {
	joins := func(i int, gaps ...string) bool {
		return i >= 0 && i+1 < len(tokens) && tokens[i].End <= tokens[i+1].Start && tokens[i].Kind == tokens[i+1].Kind &&
			slices.Contains(gaps, text[tokens[i].End:tokens[i+1].Start])
	}
	return func(yield func(string, place) bool) {
		for i := 0; i < len(tokens); i++ {
			folded, at := string(tokens[i].Text), place{tokens[i].Start, tokens[i].End}
			switch kind := tokens[i].Kind; {
			case kind == tokenize.Placeholder:
				folded = strings.ToUpper(folded) // as a text must have it
			case kind == tokenize.Unspaced && joins(i, ""):
				folded, at.end = folded+string(tokens[i+1].Text), tokens[i+1].End
			case kind == tokenize.Unspaced && joins(i-1, ""):
				continue
			case kind == tokenize.Word && joins(i, "'", "’"):
				i++
				folded, at.end = folded+"'"+string(tokens[i].Text), tokens[i].End
			}
			if !yield(folded, at) {
				return
			}
		}
	}
}

// mostCells bounds the scores of single words that are kept, at four bytes each.
const mostCells = 8 << 20

func (e *explainer) cellsPerWord() int {
	const overhead = 20 // of an entry in a map
	return e.classifier.Text.Vote.Classes + overhead
}

// scoreAlone sets how much each word speaks for its row's answer.
func (e *explainer) scoreAlone(ctx context.Context, answers []answer) error {
	if len(e.alone)*e.cellsPerWord() > mostCells {
		clear(e.alone)
	}
	var rows []family.Row
	var counts []int
	var keys []soloWord
	withheld := slices.Repeat([]string{family.Withheld}, len(e.classifier.Inputs.BesideText()))
	for _, a := range answers {
		for _, w := range a.words {
			key := soloWord{w.folded, a.asked}
			if _, known := e.alone[key]; !known {
				e.alone[key], keys = nil, append(keys, key)
				rows, counts = append(rows, family.Row{Text: w.folded, Options: withheld}), append(counts, a.asked)
			}
		}
	}
	err := e.vote(ctx, rows, counts, func(i int, probabilities []float32) { e.alone[keys[i]] = slices.Clone(probabilities) })
	if err != nil {
		clear(e.alone)
		return err
	}
	for _, a := range answers {
		for i := range a.words {
			probabilities := e.alone[soloWord{a.words[i].folded, a.asked}]
			for _, label := range a.labels {
				a.words[i].alone = max(a.words[i].alone, float64(probabilities[label]))
			}
		}
	}
	return nil
}

// candidates returns the words that speak most for the answer, and do not overlap where they first stand.
func (a *answer) candidates() (candidates []word) {
	slices.SortStableFunc(a.words, func(v, w word) int { return cmp.Compare(w.alone, v.alone) })
	for _, w := range a.words {
		if len(candidates) < mostWords && !slices.ContainsFunc(candidates, func(c word) bool { return c.places[0].overlaps(w.places[0]) }) {
			candidates = append(candidates, w)
		}
	}
	return candidates
}

// erase returns a text without some places, which are in order.
func erase(text string, places []place) string {
	var kept strings.Builder
	kept.Grow(len(text))
	from := 0
	for _, p := range places {
		kept.WriteString(text[from:max(from, p.start)])
		from = p.end
	}
	kept.WriteString(text[from:])
	return kept.String()
}

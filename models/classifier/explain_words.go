package classifier

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

// mostWords is how many of a text's words are taken out, each in its turn.
const mostWords = 5

// word is one of a text's different tokens.
type word struct {
	folded string
	first  int     // its first token
	alone  float64 // how likely the answer would be if it were the whole text
}

// place is a range of a text's bytes.
type place struct{ start, end int }

type placedToken struct {
	place
	word  int
	isHan bool
}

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
	tokens := e.splitter.Split(a.row.Text, limit)
	a.tokens, a.words = make([]placedToken, len(tokens)), make([]word, 0, len(tokens))
	clear(e.numbers)
	for i, token := range tokens {
		number, seen := e.numbers[string(token.Text)]
		if !seen {
			number, a.words = len(a.words), append(a.words, word{folded: string(token.Text), first: i})
			e.numbers[a.words[number].folded] = number
		}
		a.tokens[i] = placedToken{place{token.Start, token.End}, number, token.Kind == tokenize.Han}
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
				rows, counts = append(rows, family.Row{Text: asText(w.folded), Options: withheld}), append(counts, a.asked)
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

// asText returns a text that gives the folded token.
func asText(folded string) string {
	if strings.HasPrefix(folded, "<") {
		return strings.ToUpper(folded)
	}
	return folded
}

// candidates returns where each of the words stands that speak most for the answer. In a script without spaces, a
// character is taken with the neighbour that speaks more for it, since most words there have two.
func (a *answer) candidates() (candidates [][]place) {
	ranked := slices.SortedStableFunc(slices.Values(a.words), func(v, w word) int { return cmp.Compare(w.alone, v.alone) })
	taken := make([]bool, len(a.words))
	for _, w := range ranked {
		if len(candidates) == mostWords {
			break
		}
		if taken[a.tokens[w.first].word] {
			continue
		}
		phrase := a.phraseAt(w.first, taken)
		var places []place
		for at := 0; at+len(phrase) <= len(a.tokens); at++ {
			here := a.tokens[at : at+len(phrase)]
			first, last := here[0], here[len(here)-1]
			if first.word == phrase[0].word && last.word == phrase[len(phrase)-1].word && (len(here) == 1 || first.end == last.start) {
				places, at = append(places, place{first.start, last.end}), at+len(phrase)-1
			}
		}
		for _, token := range phrase {
			taken[token.word] = true
		}
		candidates = append(candidates, places)
	}
	return candidates
}

// phraseAt returns a token, with a neighbour that is not taken if both are of a script without spaces.
func (a *answer) phraseAt(at int, taken []bool) []placedToken {
	phrase, most := a.tokens[at:at+1], -1.0
	for first := max(at-1, 0); first <= at && first+1 < len(a.tokens); first++ {
		left, right := a.tokens[first], a.tokens[first+1]
		joined := left.isHan && right.isHan && left.end == right.start && !taken[left.word] && !taken[right.word]
		if both := a.words[left.word].alone + a.words[right.word].alone; joined && both > most {
			phrase, most = a.tokens[first:first+2], both
		}
	}
	return phrase
}

// erase returns a text without some places, which are in order.
func erase(text string, places []place) string {
	var kept strings.Builder
	kept.Grow(len(text))
	from := 0
	for _, p := range places {
		kept.WriteString(text[from:p.start])
		from = p.end
	}
	kept.WriteString(text[from:])
	return kept.String()
}

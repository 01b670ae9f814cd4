package topics

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/models/phrases"
	"github.com/sluiceml/sluice/models/tokenize"
)

const (
	namedTokens   = 100 // read from the start of a text
	longestWord   = 30  // bytes
	leastShare    = 0.05
	leastRatio    = 2 // how much commoner in a topic than in the others a word must be to name it
	mostPhrases   = 6
	namePhrases   = 3
	nameWords     = 4 // from which a name takes no further phrase
	mostKeywords  = 30
	leastRelative = 0.25 // of the texts with a name's first phrase, for each later one
)

// Description is what a topic's texts have in common. Each word in it is in two or more of them.
type Description struct {
	Name     string             `json:"name"`    // empty if they share no phrase
	Phrases  []string           `json:"phrases"` // the most distinctive first
	Keywords map[string]float32 `json:"keywords"`
}

// minorWords say nothing of a subject, though one topic's writers may favour them. In other languages, such words are
// left out only for being common in all topics.
var minorWords = strings.Fields(`a about am an and any are as at be been but by can could d did do does for from had has have hello hi
	how i if in is it its ll m me my of on or our please re s so t thank thanks that the their there they this to ve was we were what
	when which will with would you your`)

// lexicon implements phrases.Language.
type lexicon struct {
	tokenize.Vocabulary
	unspaced, minor []bool
}

func (l *lexicon) IsMinor(word phrases.Word) bool    { return l.minor[word] }
func (l *lexicon) IsLink(word phrases.Word) bool     { return l.minor[word] }
func (l *lexicon) IsUnspaced(word phrases.Word) bool { return l.unspaced[word] }
func (*lexicon) VotersNeeded([]phrases.Word) int     { return 2 }

func (l *lexicon) add(token tokenize.Token) phrases.Word {
	word := l.Add(token.Text)
	if word == len(l.minor) {
		l.unspaced, l.minor = append(l.unspaced, token.Kind == tokenize.Han), append(l.minor, slices.Contains(minorWords, string(token.Text)))
	}
	return phrases.Word(word)
}

// read numbers a text's words. Punctuation, numbers and placeholders end a phrase; an apostrophe or a hyphen does not.
func (l *lexicon) read(splitter *tokenize.Splitter, text string) (words []phrases.Word) {
	for _, token := range splitter.Split(text, namedTokens) {
		switch {
		case token.Kind == tokenize.Punctuation && strings.Contains("'’-", string(token.Text)):
		case token.Kind != tokenize.Word && token.Kind != tokenize.Han, len(token.Text) > longestWord:
			words = append(words, phrases.Gap)
		default:
			words = append(words, l.add(token))
		}
	}
	return words
}

func (l *lexicon) spell(words []phrases.Word) string {
	var text strings.Builder
	for i, word := range words[slices.IndexFunc(words, func(word phrases.Word) bool { return !l.minor[word] }):] {
		switch letters := string(l.Word(int(word))); {
		case i == 0 || l.unspaced[word]:
		case slices.Contains([]string{"d", "ll", "m", "re", "s", "t", "ve"}, letters):
			text.WriteByte('\'')
		default:
			text.WriteByte(' ')
		}
		text.Write(l.Word(int(word)))
	}
	return text.String()
}

// Describe returns the description of each topic, given the positions of its texts.
func Describe(texts []string, members [][]int) []Description {
	l, splitter := &lexicon{}, &tokenize.Splitter{Punctuation: true}
	l.add(tokenize.Token{Text: []byte(" ")}) // the Gap
	groups, everywhere, all := make([]phrases.Group, len(members)), map[phrases.Word]int{}, 0
	contrast := func(model *phrases.Model, word phrases.Word) (here, elsewhere float64) {
		count := model.Count(word)
		return float64(count) / float64(model.Voters()), float64(everywhere[word]-count) / float64(all-model.Voters()+1)
	}
	for topic, rows := range members {
		notes := make([]phrases.Note, len(rows))
		for i, row := range rows {
			notes[i] = phrases.Note{Voter: phrases.Voter(i + 1), Words: l.read(splitter, texts[row])}
		}
		model := phrases.NewModel(notes)
		for word, count := range model.Words {
			everywhere[word] += count
		}
		all += len(rows)
		groups[topic] = phrases.Group{Model: model, Distinguishes: func(word phrases.Word) bool {
			here, elsewhere := contrast(model, word)
			return !l.minor[word] && here >= min(leastShare, 10/float64(len(rows))) && here >= leastRatio*elsewhere
		}}
	}
	descriptions := make([]Description, len(members))
	for topic, candidates := range phrases.Rank(groups, l) {
		descriptions[topic] = l.describe(candidates)
		descriptions[topic].Keywords = l.keywords(groups[topic])
	}
	return descriptions
}

// describe takes the best candidates that each say something new.
func (l *lexicon) describe(candidates []phrases.Candidate) (d Description) {
	var said phrases.Candidate
	var name []string
	var named int
	for _, c := range candidates {
		repeats := slices.ContainsFunc(c.Keys, func(word phrases.Word) bool { return slices.Contains(said.Words, word) })
		if len(d.Phrases) == mostPhrases || c.Within(said) || len(c.Words) == 1 && l.unspaced[c.Words[0]] && len(d.Phrases) > 0 {
			continue
		}
		text := l.spell(c.Words)
		common := float64(c.Voters) >= leastRelative*float64(candidates[0].Voters)
		if !repeats && common && len(name) < namePhrases && named < nameWords {
			name, named = append(name, text), named+len(strings.Fields(text))
		}
		d.Phrases, said.Words = append(d.Phrases, text), append(said.Words, c.Words...)
	}
	d.Name = strings.Join(name, ", ")
	return d
}

// keywords returns a group's commonest distinctive words, each with the share of its texts that have it.
func (l *lexicon) keywords(group phrases.Group) map[string]float32 {
	type keyword struct {
		text  string
		count int
	}
	var found []keyword
	for word, count := range group.Words {
		if count >= l.VotersNeeded(nil) && group.Distinguishes(word) {
			found = append(found, keyword{string(l.Word(int(word))), count})
		}
	}
	slices.SortFunc(found, func(a, b keyword) int { return cmp.Or(cmp.Compare(b.count, a.count), strings.Compare(a.text, b.text)) })
	shares := map[string]float32{}
	for _, k := range found[:min(len(found), mostKeywords)] {
		shares[k.text] = float32(k.count) / float32(group.Voters())
	}
	return shares
}

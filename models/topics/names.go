package topics

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/models/phrases"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

const (
	maxTokens   = 100 // read from the start of a text
	longestWord = 30  // bytes
	minShare    = 0.05
	minRatio    = 2 // how much commoner in a topic than in the others a word must be to name it
	maxPhrases  = 6
	namePhrases = 3
	nameWords   = 4 // from which a name takes no further phrase
	maxKeywords = 30
	minRelative = 0.25 // of the texts with a name's first phrase, for each later one
)

// Description is what a topic's texts have in common. Each word in it is in two or more of them.
type Description struct {
	Name     string             `json:"name"`    // empty if they share no phrase
	Phrases  []string           `json:"phrases"` // the most distinctive first
	Keywords map[string]float32 `json:"keywords"`
}

// minorWords say nothing of a subject, though one topic's writers may favour them. In other languages, such words are
// left out only for being common in all topics.
var minorWords = strings.Fields(`a about after am an and any are as at be been before but by can could did do does for from get got had
	has have hello hi how i if in is it its just know like me my need of on or our please so some tell than thank thanks that the their
	there they think this to want was we were what when where which why will with would you your`)

// isNegation reports whether a word is minor, and yet must stay at the start of a phrase.
func isNegation(word string) bool {
	return word == "not" || word == "no" || word == "cannot" || strings.HasSuffix(word, "n't")
}

func isMinor(word string) bool {
	stem, _, _ := strings.Cut(word, "'") // as in "I'm" and "what's"
	return isNegation(word) || stem != "" && slices.Contains(minorWords, stem)
}

// language implements phrases.Language.
type language struct {
	tokenize.Vocabulary
	unspaced, minor []bool
}

func (l *language) IsMinor(word phrases.Word) bool    { return l.minor[word] }
func (l *language) IsLink(word phrases.Word) bool     { return l.minor[word] }
func (l *language) IsUnspaced(word phrases.Word) bool { return l.unspaced[word] }
func (*language) VotersNeeded([]phrases.Word) int     { return 2 }

func (l *language) add(text string, unspaced bool) phrases.Word {
	word := l.Add([]byte(text))
	if word == len(l.minor) {
		l.unspaced, l.minor = append(l.unspaced, unspaced), append(l.minor, isMinor(text))
	}
	return phrases.Word(word)
}

// read numbers a text's words. Punctuation, numbers and placeholders end a phrase. A hyphen does not, and an apostrophe
// does not even end a word.
func (l *language) read(splitter *tokenize.Splitter, text string) (words []phrases.Word) {
	tokens := splitter.Split(text, maxTokens)
	for i := 0; i < len(tokens); i++ {
		token, letters := tokens[i], string(tokens[i].Text)
		if i+2 < len(tokens) && tokens[i+2].Kind == tokenize.Word {
			if between := text[token.End:max(token.End, tokens[i+2].Start)]; between == "'" || between == "’" {
				letters, i = letters+"'"+string(tokens[i+2].Text), i+2
			}
		}
		switch {
		case letters == "-":
		case token.Kind != tokenize.Word && token.Kind != tokenize.Unspaced, len(letters) > longestWord:
			words = append(words, phrases.Gap)
		default:
			words = append(words, l.add(letters, token.Kind == tokenize.Unspaced))
		}
	}
	return words
}

// spell writes a phrase from its first word that says something.
func (l *language) spell(words []phrases.Word) string {
	var text strings.Builder
	for _, word := range words {
		letters := string(l.Word(int(word)))
		if text.Len() == 0 && l.minor[word] && !isNegation(letters) {
			continue
		}
		if text.Len() > 0 && !l.unspaced[word] {
			text.WriteByte(' ')
		}
		text.WriteString(letters)
	}
	return text.String()
}

// Describe returns the description of each topic, given the positions of its texts.
func Describe(texts []string, members [][]int) []Description {
	l, splitter := &language{}, &tokenize.Splitter{Punctuation: true}
	l.add(" ", false) // the Gap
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
			return !l.minor[word] && here >= min(minShare, 10/float64(len(rows))) && here >= minRatio*elsewhere
		}}
	}
	descriptions := make([]Description, len(members))
	for topic, candidates := range phrases.Rank(groups, l) {
		descriptions[topic] = l.describe(candidates)
		descriptions[topic].Keywords = l.keywords(groups[topic])
	}
	return descriptions
}

// hasFormOf reports whether words hold word, or one that starts alike, as "cards" and "card" do.
func (l *language) hasFormOf(words []phrases.Word, word phrases.Word) bool {
	return slices.ContainsFunc(words, func(other phrases.Word) bool {
		a, b := []rune(string(l.Word(int(word)))), []rune(string(l.Word(int(other))))
		shared := min(len(a), len(b), stemLength)
		return other == word || shared >= stemLength-1 && slices.Equal(a[:shared], b[:shared])
	})
}

// describe takes the best candidates that each say something new.
func (l *language) describe(candidates []phrases.Candidate) (d Description) {
	var said phrases.Candidate
	var name []string
	var named int
	for _, c := range candidates {
		repeats := slices.ContainsFunc(c.Keys, func(word phrases.Word) bool { return l.hasFormOf(said.Words, word) })
		if len(d.Phrases) == maxPhrases || c.Within(said) || len(c.Words) == 1 && l.unspaced[c.Words[0]] && len(d.Phrases) > 0 {
			continue
		}
		text := l.spell(c.Words)
		common := float64(c.Voters) >= minRelative*float64(candidates[0].Voters)
		if !repeats && common && len(name) < namePhrases && named < nameWords {
			name, named = append(name, text), named+len(strings.Fields(text))
		}
		d.Phrases, said.Words = append(d.Phrases, text), append(said.Words, c.Words...)
	}
	d.Name = strings.Join(name, ", ")
	return d
}

// keywords returns a group's commonest distinctive words, each with the share of its texts that have it.
func (l *language) keywords(group phrases.Group) map[string]float32 {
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
	for _, k := range found[:min(len(found), maxKeywords)] {
		shares[k.text] = float32(k.count) / float32(group.Voters())
	}
	return shares
}

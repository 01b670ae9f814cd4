package tagger

import (
	"github.com/sluiceml/sluice/models/text"
	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
)

// Reader cuts a text into tokens and describes them. It is one goroutine's scratch space.
type Reader struct {
	Words  lexicon.Table
	Tokens []Token

	text     string
	language int // by the votes of the ordinary words
	coverage int // in quarters: how many words the language has
	casing   int
	steps    []step
	touched  byte // what Table.Touch returned
}

// How a text uses capitals.
const (
	mixedCase = iota
	noCapitals
	oneCapital
	allCapitals
	titleCase
	casings
)

// Read forgets the previous text. Each of known, which are in bytes, in order and do not overlap, becomes one token.
func (r *Reader) Read(message string, known []text.Span) {
	r.text, r.Tokens = message, r.Tokens[:0]
	from, before := 0, paragraph
	for _, span := range known {
		r.Tokens, before = appendTokens(r.Tokens, message, from, span.Start, before)
		r.Tokens = append(r.Tokens, Token{Start: span.Start, End: span.End, Hash: lexicon.Seed, shape: found, gap: before})
		from, before = span.End, glued
	}
	r.Tokens, _ = appendTokens(r.Tokens, message, from, len(message), before)
	r.lookUp()
	r.chooseLanguage()
	r.judgeCasing()
}

func (r *Reader) lookUp() {
	for i := 0; i < len(r.Tokens); i++ {
		if t := &r.Tokens[i]; t.isWord() {
			t.Entry = r.Words.Lookup(t.Hash)
		} else if t.shape == character {
			first := i
			for i+1 < len(r.Tokens) && r.Tokens[i+1].shape == character && r.Tokens[i+1].gap == glued {
				i++
			}
			r.segment(r.Tokens[first : i+1])
		}
	}
}

// chooseLanguage also gives each word the entry that it has in that language, if it has one.
func (r *Reader) chooseLanguage() {
	var votes [64]int
	r.language = 0
	for i := range r.Tokens {
		t := &r.Tokens[i]
		if language := t.Entry.Get(lexicon.Language); t.Entry.IsOrdinary() {
			// Many languages share their shortest words.
			if votes[language] += min(t.End-t.Start, 5); votes[language] > votes[r.language] {
				r.language = language
			}
		}
	}
	var words, native int
	for i := range r.Tokens {
		t := &r.Tokens[i]
		if !t.isWord() {
			continue
		}
		if t.Entry != 0 && t.Entry.Get(lexicon.Language) != r.language {
			if own := r.Words.Lookup(lexicon.In(t.Hash, r.language)); own.Get(lexicon.Language) == r.language && own != 0 {
				t.Entry = own
			}
		}
		if t.shape == lower || t.shape == caseless {
			words, native = words+1, native+count(t.Entry.Get(lexicon.Language) == r.language)
		}
	}
	r.coverage = (8*native + 4) / (2*words + 1)
}

func (r *Reader) judgeCasing() {
	var seen [shapes]int
	for i := range r.Tokens {
		seen[r.Tokens[i].shape]++
	}
	switch capitalized := seen[title] + seen[upper] + seen[camel]; {
	case capitalized == 0:
		r.casing = noCapitals
	case seen[upper] > seen[lower]+seen[title]:
		r.casing = allCapitals
	case seen[title] > 2*seen[lower]:
		r.casing = titleCase
	case capitalized == 1:
		r.casing = oneCapital
	default:
		r.casing = mixedCase
	}
}

// The first row of each kind of feature in a model's table. Those of its vocabulary follow them.
const (
	shapeRows     = 0
	casingRows    = shapeRows + int(shapes)*int(gaps)
	languageRows  = casingRows + int(shapes)*casings
	frequencyRows = languageRows + 64
	personalRows  = frequencyRows + 8*2*5
	listRows      = personalRows + 8*4*(int(character)+1)
	spellingRows  = listRows + 8*8
	placeRows     = spellingRows + 12*8
	endingRows    = placeRows + places*8
	endings       = 1 << 12

	// VocabularyRows is the row of the first word of a model's vocabulary.
	VocabularyRows = endingRows + endings
)

// AppendFeatures appends the rows that describe token i, but for that of the word itself.
func (r *Reader) AppendFeatures(rows []int32, i int) []int32 {
	t := &r.Tokens[i]
	add := func(row int) { rows = append(rows, int32(row)) }
	add(shapeRows + int(t.shape)*int(gaps) + int(t.gap))
	add(casingRows + int(t.shape)*casings + r.casing)
	if t.shape > character {
		return rows
	}
	frequency, personal := t.Entry.Get(lexicon.Frequency), t.Entry.Get(lexicon.Personal)
	add(frequencyRows + (frequency*2+count(t.Entry.Get(lexicon.Language) == r.language))*5 + r.coverage)
	add(personalRows + (personal*4+t.Entry.Get(lexicon.Capitals))*(int(character)+1) + int(t.shape))
	add(listRows + int(t.Entry&(lexicon.Given|lexicon.Surname|lexicon.Place))*8 + personal)
	if t.shape == character {
		add(placeRows + int(t.place)*8 + personal)
		return rows
	}
	add(languageRows + r.language)
	word := r.text[t.Start:t.End]
	if len(word) > 2 && frequency < 4 {
		odds := r.Words.NameOdds(word[:min(len(word), 40)])
		add(spellingRows + min(max(int(odds+7), 0), 11)*8 + personal)
	}
	if len(word) > 5 && frequency < 4 { // A street is often one word: Mühlenweg, Storgatan.
		add(endingRows + endingOf(word, 3))
		add(endingRows + endingOf(word, 5))
	}
	return rows
}

func endingOf(word string, size int) int {
	hash := lexicon.Seed
	for i := len(word) - size; i < len(word); i++ {
		hash = lexicon.Mix(hash, rune(word[i]|0x20))
	}
	return int(hash * 0x9e3779b97f4a7c15 >> 32 % endings)
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

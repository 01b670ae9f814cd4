package gates

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/sluiceml/sluice/models/phrases"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

// Word is a position in a Lexicon.
type Word = phrases.Word

// Gap stands where words were dropped from a note. No phrase spans it.
const Gap = phrases.Gap

// Term is what is known of a word.
type Term struct {
	Text     string
	Unspaced bool // a character of a script that is written without spaces
	Capitals bool // mostly written in capitals among lower-case words, as an acronym is
	Personal bool // mostly found in what looks like a person's name or address
}

// Lexicon is the words that enough people use at some place, in order of text. Its first is the Gap.
type Lexicon []Term

// find returns the words of text, with a Gap for each that is unknown.
func (l Lexicon) find(text string) []Word {
	var words []Word
	for _, token := range strings.Fields(tokenize.Normalize(text)) {
		at, found := slices.BinarySearchFunc(l, token, func(t Term, text string) int { return strings.Compare(t.Text, text) })
		if !found {
			at = int(Gap)
		}
		words = append(words, Word(at))
	}
	return words
}

// display writes words as a menu would: "di depan Lobby Utara" as "Di Depan Lobby Utara", "3a" as "3A".
func (l Lexicon) display(words []Word) string {
	var name strings.Builder
	for i, word := range words {
		term := l[word]
		if i > 0 && !term.Unspaced && !l[words[i-1]].Unspaced {
			name.WriteByte(' ')
		}
		first, size := utf8.DecodeRuneInString(term.Text)
		switch {
		case term.Capitals || unicode.IsDigit(first) && len(term.Text) <= 3 && !isOrdinal(term.Text):
			name.WriteString(strings.ToUpper(term.Text))
		case i > 0 && minorWords()[term.Text]:
			name.WriteString(term.Text)
		default:
			name.WriteString(string(unicode.ToTitle(first)) + term.Text[size:])
		}
	}
	return name.String()
}

func isOrdinal(text string) bool {
	return slices.Contains([]string{"st", "nd", "rd", "th"}, strings.TrimLeft(text, "0123456789"))
}

func setOf(list string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for word := range strings.FieldsSeq(list) {
			set[word] = true
		}
		return set
	})
}

const minorList = "di ke at the of to in on by and dan"

// minorWords stay in lower case inside a name.
var minorWords = setOf(minorList)

// prepositions stay in a name when most riders write them, however common they are elsewhere.
var prepositions = setOf(minorList + ` depan dekat sebelah samping seberang belakang bawah dalam luar
	front near next beside behind opposite outside inside under across from`)

// listedChatter is dropped from every note. It is a head start for small tables in English and Indonesian: most chatter
// is learned. Colours are not in it, since gates are named after them.
var listedChatter = strings.Fields(`
	wait waiting hurry asap quick quickly please pls thanks thank thx sorry hi hello hey ok okay mr mrs ms sir im i me my we you am
	wearing shirt tshirt jacket hoodie dress skirt jeans shorts hat cap backpack
	tunggu nunggu menunggu ditunggu cepat cepet buruan tolong makasih terima kasih maaf halo oke ya yah saya aku pak bang mbak
	pakai pake baju kaos kemeja jaket celana topi jilbab hijab kerudung`)

// namesWithChatter are the names of spots that contain a word of chatter.
var namesWithChatter = []string{"waiting area", "waiting room", "waiting bay", "ruang tunggu", "area tunggu"}

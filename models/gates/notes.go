package gates

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluiceml/sluice/models/text/anonymize"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

const (
	// suspect marks a word that was part of what looks like a person's name or address.
	suspect Word = 1 << 31

	longestNote = 96 // tokens
	longestWord = 40 // bytes
	mostDigits  = 5  // in a row, even if spaced: more may be a phone number in a form that the anonymizer does not know
)

// noteReader numbers the words of notes.
type noteReader struct {
	anonymizer *anonymize.Anonymizer
	splitter   tokenize.Splitter
	vocabulary tokenize.Vocabulary
	tallies    []tally // by word
}

type tally struct {
	uses, suspect   int32
	cased, capitals int32 // uses in notes that have lower-case letters, and those of them in capitals
	unspaced        bool
}

func newNoteReader(anonymizer *anonymize.Anonymizer) *noteReader {
	r := &noteReader{anonymizer: anonymizer}
	r.word([]byte(" ")) // the Gap: no token holds a space, and it sorts first
	return r
}

func (r *noteReader) word(text []byte) Word {
	word := r.vocabulary.Add(text)
	if word == len(r.tallies) {
		r.tallies = append(r.tallies, tally{})
	}
	return Word(word)
}

func (r *noteReader) text(word Word) string { return string(r.vocabulary.Word(int(word))) }

// phrase numbers the words of a text that is not a note.
func (r *noteReader) phrase(text string) []Word {
	var words []Word
	for _, token := range r.splitter.Split(text, 0) {
		words = append(words, r.word(token.Text))
	}
	return words
}

// read appends a note's words. Names and addresses are only marked, since a street or a shop may be named after a person;
// all other personal data becomes a Gap.
func (r *noteReader) read(words []Word, note string) []Word {
	_, spans := r.anonymizer.Rewrite(note)
	cased := strings.IndexFunc(note, unicode.IsLower) >= 0
	first, offset, position := len(words), 0, 0 // position counts the code points before offset
	tokens := r.splitter.Split(note, longestNote)
	for _, token := range tokens {
		position, offset = position+utf8.RuneCountInString(note[offset:token.Start]), token.Start
		written := note[token.Start:token.End]
		label := labelAt(spans, position, position+utf8.RuneCountInString(written))
		marked := label == anonymize.Person || label == anonymize.Address
		if label != "" && !marked || token.Kind == tokenize.Placeholder || len(token.Text) > longestWord {
			words = append(words, Gap)
			continue
		}
		word := r.word(token.Text)
		r.tallies[word].count(token, written, cased, marked)
		if marked {
			word |= suspect
		}
		words = append(words, word)
	}
	dropLongNumbers(words[first:], tokens)
	return words
}

// labelAt returns the label of a span that overlaps the code points from start to end, or "".
func labelAt(spans []anonymize.Span, start, end int) string {
	for _, span := range spans {
		if span.Start < end && start < span.End {
			return span.Label
		}
	}
	return ""
}

func (t *tally) count(token tokenize.Token, written string, cased, marked bool) {
	t.uses++
	t.unspaced = token.Kind == tokenize.Unspaced
	if marked {
		t.suspect++
	}
	if cased {
		t.cased++
		if strings.IndexFunc(written, unicode.IsLower) < 0 {
			t.capitals++
		}
	}
}

func digits(token tokenize.Token) (count int) {
	for _, r := range string(token.Text) {
		if unicode.IsDigit(r) {
			count++
		}
	}
	return count
}

// dropLongNumbers turns each run of words that together hold too many digits into gaps.
func dropLongNumbers(words []Word, tokens []tokenize.Token) {
	for start := 0; start < len(words); start++ {
		end, total := start, 0
		for ; end < len(words) && words[end] != Gap && digits(tokens[end]) > 0; end++ {
			total += digits(tokens[end])
		}
		if total > mostDigits {
			clear(words[start:end])
		}
		start = end
	}
}

// lexicon keeps the words that the places still use, and renumbers them there in order of text.
func (r *noteReader) lexicon(places []Place) Lexicon {
	used := []Word{Gap}
	numbers := make([]Word, len(r.tallies))
	eachNote(places, func(note []Word) {
		for _, word := range note {
			if word != Gap && numbers[word] == Gap {
				numbers[word], used = 1, append(used, word)
			}
		}
	})
	slices.SortFunc(used, func(a, b Word) int { return slices.Compare(r.vocabulary.Word(int(a)), r.vocabulary.Word(int(b))) })
	lexicon := make(Lexicon, len(used))
	for i, word := range used {
		t := r.tallies[word]
		numbers[word], lexicon[i] = Word(i), Term{r.text(word), t.unspaced, 2*t.capitals > t.cased, 2*t.suspect > t.uses}
	}
	eachNote(places, func(note []Word) {
		for i, word := range note {
			note[i] = numbers[word]
		}
	})
	return lexicon
}

func eachNote(places []Place, visit func(note []Word)) {
	for _, place := range places {
		for _, service := range place.Services {
			for _, booking := range service.Bookings {
				visit(booking.Note)
			}
		}
	}
}

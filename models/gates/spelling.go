package gates

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	hauntSide       = 30.0 // metres: the squares in which two spellings must meet
	rivalsPerLetter = 400  // the commonest words of each initial, into which others may fold
	shortestUsual   = 4    // letters
	typoRarity      = 1.5  // how much rarer than the usual spelling a typo is, at least
	stemLetters     = 3
	ownSpotRatio    = 3 // a word is no variant if it is written so much more often near itself than near its look-alike
)

// speller folds typos and abbreviations with no dictionary. A variant looks like a commoner word and is written in the
// same spots. The second test keeps "utama" apart from "utara", and "east" from "last".
type speller struct {
	reader    *noteReader
	squaresOf [][]uint32 // for each word, in order, the square of each distinct pin at which it is written
	usual     map[rune][]spelling
}

type spelling struct {
	word    Word
	letters []rune
}

// foldSpellings returns the usual spelling of each variant: one word, or two that were run together.
func foldSpellings(reader *noteReader, rawPlaces []*rawPlace) map[Word][]Word {
	s := speller{reader, findSquares(rawPlaces, len(reader.tallies)), map[rune][]spelling{}}
	folds, joined := map[Word][]Word{}, map[[2]Word]Word{}
	for _, word := range s.commonestFirst() {
		text := reader.text(word)
		if strings.ContainsFunc(text, unicode.IsDigit) || reader.tallies[word].unspaced {
			continue
		}
		this := spelling{word, []rune(text)}
		if usual, found := s.usualSpelling(this); found && !prepositions()[text] && !slices.Contains(listedChatter, text) {
			folds[word] = []Word{usual}
		} else if initial := this.letters[0]; len(this.letters) >= shortestUsual && len(s.usual[initial]) < rivalsPerLetter {
			s.usual[initial] = append(s.usual[initial], this)
		}
	}
	for word := range Word(len(reader.tallies)) {
		if pair, found := s.halves(word); found && folds[word] == nil {
			joined[pair] = word
		}
	}
	s.splitJoined(joined, rawPlaces, folds)
	return folds
}

func findSquares(rawPlaces []*rawPlace, words int) [][]uint32 {
	squaresOf := make([][]uint32, words)
	lastPin := make([]uint32, words)
	var pinsSeen, squaresSeen uint32
	for _, d := range rawPlaces {
		if len(d.words) == 0 {
			continue
		}
		squares := map[cell]uint32{}
		for _, service := range slices.Sorted(maps.Keys(d.services)) {
			for same := range runs(*d.services[service], func(a, b rawBooking) bool { return a.pin == b.pin }) {
				lat, lon := same[0].pin.Degrees()
				square := point{lon * metresPerDegreeEast(math.Round(lat)), lat * metresPerDegree}.cell(hauntSide)
				if pinsSeen++; squares[square] == 0 {
					squaresSeen++
					squares[square] = squaresSeen
				}
				for _, j := range same {
					for _, word := range d.note(j) {
						if word &^= suspect; word != Gap && lastPin[word] != pinsSeen {
							lastPin[word], squaresOf[word] = pinsSeen, append(squaresOf[word], squares[square])
						}
					}
				}
			}
		}
	}
	for _, squares := range squaresOf {
		slices.Sort(squares)
	}
	return squaresOf
}

func (s *speller) commonestFirst() []Word {
	var words []Word
	for word, squares := range s.squaresOf {
		if len(squares) > 0 {
			words = append(words, Word(word))
		}
	}
	slices.SortFunc(words, func(a, b Word) int {
		if order := cmp.Compare(len(s.squaresOf[b]), len(s.squaresOf[a])); order != 0 {
			return order
		}
		return slices.Compare(s.reader.vocabulary.Word(int(a)), s.reader.vocabulary.Word(int(b)))
	})
	return words
}

// usualSpelling returns the look-alike that is most often written where variant is.
func (s *speller) usualSpelling(variant spelling) (word Word, found bool) {
	best := 0.0
	for _, usual := range s.usual[variant.letters[0]] {
		rare := float64(len(s.squaresOf[usual.word])) >= typoRarity*float64(len(s.squaresOf[variant.word]))
		if !abbreviates(variant.letters, usual.letters) && (!rare || !oneTypoApart(variant.letters, usual.letters)) {
			continue
		}
		if cooccurrences := s.cooccurrences(variant.word, usual.word); cooccurrences > best {
			word, found, best = usual.word, true, cooccurrences
		}
	}
	return word, found
}

// cooccurrences counts the pairs of uses of two words that fall in the same square. It returns 0 if variant has spots of its own.
func (s *speller) cooccurrences(variant, usual Word) float64 {
	var withItself, withUsual float64
	others := s.squaresOf[usual]
	for same := range runs(s.squaresOf[variant], func(a, b uint32) bool { return a == b }) {
		from, _ := slices.BinarySearch(others, same[0])
		to, _ := slices.BinarySearch(others, same[0]+1)
		withItself, withUsual = withItself+float64(len(same)*(len(same)-1)), withUsual+float64(len(same)*(to-from))
	}
	const chance = 2 // one pair of uses in a square shows nothing
	if expected := withUsual * float64(len(s.squaresOf[variant])-1) / float64(len(others)); withItself > ownSpotRatio*expected+chance {
		return 0
	}
	return withUsual
}

// abbreviates reports whether short is long with some letters left out, as "dpn" is "depan".
func abbreviates(short, long []rune) bool {
	if len(short) < 2 || len(short) >= len(long) {
		return false
	}
	if 3*len(short) < len(long) {
		return len(short) >= stemLetters && slices.Equal(short, long[:len(short)])
	}
	for _, letter := range long {
		if len(short) > 0 && short[0] == letter {
			short = short[1:]
		}
	}
	return len(short) == 0
}

// oneTypoApart reports whether a becomes b when one letter is added, dropped, changed or swapped with the next, or when its ending is
// changed, as in "lobi" and "lobby".
func oneTypoApart(a, b []rune) bool {
	whole := len(a)
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if whole-len(a) >= stemLetters && len(a) == 1 && len(b) == 2 {
		return true
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) == 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

// halves returns the commonest two commoner words that make up word, as "di" and "depan" do "didepan".
func (s *speller) halves(word Word) (pair [2]Word, found bool) {
	text, best := s.reader.vocabulary.Word(int(word)), len(s.squaresOf[word])
	for cut := 2; cut < len(text) && len(s.squaresOf[word]) > 0; cut++ {
		if !utf8.RuneStart(text[cut]) {
			continue
		}
		left, right := s.reader.vocabulary.Index(text[:cut]), s.reader.vocabulary.Index(text[cut:])
		if left >= 0 && right >= 0 && min(len(s.squaresOf[left]), len(s.squaresOf[right])) > best {
			pair, found, best = [2]Word{Word(left), Word(right)}, true, min(len(s.squaresOf[left]), len(s.squaresOf[right]))
		}
	}
	return pair, found
}

// splitJoined folds the joined words that are more often written apart.
func (s *speller) splitJoined(joined map[[2]Word]Word, rawPlaces []*rawPlace, folds map[Word][]Word) {
	apart := map[[2]Word]int32{}
	for _, d := range rawPlaces {
		for _, service := range d.services {
			for _, j := range *service {
				for note := d.note(j); len(note) > 1; note = note[1:] {
					if pair := [2]Word{note[0] &^ suspect, note[1] &^ suspect}; joined[pair] != Gap {
						apart[pair]++
					}
				}
			}
		}
	}
	splits := map[Word][]Word{}
	for pair, word := range joined {
		if apart[pair] >= s.reader.tallies[word].uses {
			splits[word] = []Word{pair[0], pair[1]}
			for i, half := range pair {
				if usual := folds[half]; usual != nil {
					splits[word][i] = usual[0]
				}
			}
		}
	}
	for variant, usual := range folds {
		if split := splits[usual[0]]; split != nil {
			folds[variant] = split
		}
	}
	maps.Copy(folds, splits)
}

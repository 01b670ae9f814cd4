package linear

import (
	"math"

	"github.com/sluiceml/sluice/models/family"
)

const (
	charWeight   = 1
	optionWeight = 0.4 // beside a text of norm 1

	// An unknown phrase counts in the norm about as a rare one does, so that unfamiliar text gets modest scores.
	unknownSquare = 40
)

// term is one entry of a sparse vector.
type term struct {
	index int32
	value float32
}

// spelling is a word as a vector: its own feature and its character n-grams.
type spelling struct {
	from, to int32 // in encoder.spelled
	square   float32
	row      uint32 // the last row that had the word, and its place in that row's words
	place    int32
}

// encoder turns rows into vectors. It is one goroutine's scratch space, and remembers the words that it has met.
type encoder struct {
	reader
	features *features
	maxWords int

	wordIndex map[key]int32
	spellings []spelling
	spelled   []term

	// The current row is the sum of rowWords, which index spellings, and of rowTerms, which index features.
	rowWords, rowTerms []term
	row                uint32
	places             []int32 // per feature, its place in rowTerms, if the term there agrees
	repeats            []int32
	grams              []key
}

func newEncoder(config Config, f *features, maxWords int) *encoder {
	return &encoder{reader: newReader(config), features: f, maxWords: maxWords, wordIndex: map[key]int32{}, places: make([]int32, len(f.keys))}
}

// encode sets rowWords and rowTerms. It reports whether it first forgot its words, which renumbers spellings.
func (e *encoder) encode(row family.Row) (forgot bool) {
	if e.row++; len(e.spellings) > e.maxWords || e.row == 0 {
		clear(e.wordIndex)
		e.spellings, e.spelled, e.row, forgot = e.spellings[:0], e.spelled[:0], 1, true
	}
	e.read(row.Text)
	square := e.weighWords() + e.weighPhrases()
	option := float32(1)
	if !e.config.Presence {
		option = optionWeight
		if square > 0 {
			scale := float32(1 / math.Sqrt(float64(square)))
			scaleTerms(e.rowWords, scale)
			scaleTerms(e.rowTerms, scale)
		}
	}
	for column, value := range row.Options {
		if feature, known := e.features.index[optionKey(column, value)]; known {
			e.rowTerms = append(e.rowTerms, term{feature, option})
		}
	}
	e.rowTerms = append(e.rowTerms, term{0, 1})
	return forgot
}

func scaleTerms(terms []term, by float32) {
	for i := range terms {
		terms[i].value *= by
	}
}

// weighWords sets rowWords, and returns the sum of their squared norms.
func (e *encoder) weighWords() (square float32) {
	e.rowWords, e.repeats = e.rowWords[:0], e.repeats[:0]
	for i, word := range e.words {
		index, met := e.wordIndex[word]
		if !met {
			index = e.spell(word, e.tokens[i].Text)
		}
		if s := &e.spellings[index]; s.row == e.row {
			e.repeats[s.place]++
		} else {
			s.row, s.place = e.row, int32(len(e.rowWords))
			e.rowWords, e.repeats = append(e.rowWords, term{index, e.lead(i)}), append(e.repeats, 1)
		}
	}
	e.dampRepeats(e.rowWords)
	for _, word := range e.rowWords {
		square += word.value * word.value * e.spellings[word.index].square
	}
	return square
}

// weighPhrases sets rowTerms, and returns their squared norm.
func (e *encoder) weighPhrases() (square float32) {
	e.rowTerms, e.repeats = e.rowTerms[:0], e.repeats[:0]
	for _, p := range e.phrases {
		feature, known := e.features.index[p.key]
		if !known {
			square += unknownSquare * p.weight * p.weight
			continue
		}
		if place := e.placeOf(feature); place >= 0 {
			e.repeats[place]++
		} else {
			e.push(term{feature, p.weight * e.features.idf[feature]})
			e.repeats = append(e.repeats, 1)
		}
	}
	e.dampRepeats(e.rowTerms)
	for _, t := range e.rowTerms {
		square += t.value * t.value
	}
	return square
}

// placeOf returns where rowTerms holds a feature, or -1.
func (e *encoder) placeOf(feature int32) int {
	if place := int(e.places[feature]); place < len(e.rowTerms) && e.rowTerms[place].index == feature {
		return place
	}
	return -1
}

func (e *encoder) push(t term) {
	e.places[t.index], e.rowTerms = int32(len(e.rowTerms)), append(e.rowTerms, t)
}

func (e *encoder) dampRepeats(terms []term) {
	for i, count := range e.repeats {
		if count > 1 && !e.config.Presence {
			terms[i].value *= 1 + float32(math.Log(float64(count)))
		}
	}
}

func (e *encoder) spell(word key, text []byte) int32 {
	from := len(e.spelled)
	e.grams = e.config.charGrams(e.grams[:0], text)
	weight := charWeight / float32(math.Pow(float64(max(1, len(e.grams))), 0.25)) // so that long words do not drown short ones
	for _, k := range e.grams {
		if feature, known := e.features.index[k]; known {
			e.spelled = append(e.spelled, term{feature, weight * e.features.idf[feature]})
		}
	}
	if feature, known := e.features.index[word]; known {
		e.spelled = append(e.spelled, term{feature, e.features.idf[feature]})
	}
	s := spelling{from: int32(from), to: int32(len(e.spelled))}
	for _, t := range e.spelled[from:] {
		s.square += t.value * t.value
	}
	index := int32(len(e.spellings))
	e.wordIndex[word], e.spellings = index, append(e.spellings, s)
	return index
}

func (e *encoder) spellingOf(word int32) []term {
	return e.spelled[e.spellings[word].from:e.spellings[word].to]
}

// vector returns the row with each feature once. It is valid until the next call.
func (e *encoder) vector(row family.Row) []term {
	e.encode(row)
	for _, word := range e.rowWords {
		for _, t := range e.spellingOf(word.index) {
			t.value *= word.value
			if place := e.placeOf(t.index); place >= 0 {
				e.rowTerms[place].value += t.value
			} else {
				e.push(t)
			}
		}
	}
	return e.rowTerms
}

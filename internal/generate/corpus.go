package generate

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
)

// Corpus describes a labelled table of any size in a made-up language. As in real text, words and classes follow
// Zipf's law, so that new words never stop coming and most classes are rare; some labels are wrong.
type Corpus struct {
	Rows, Classes int
	Words         int  // in the mean text
	MultiLabel    bool // whether a row has up to three classes
	Seed          uint64
}

const (
	corpusWords   = 2_000_000
	topicWords    = 300 // for each class
	topicalWords  = 4   // in the mean text, and one more for every 20 words
	mislabelledIn = 30  // one row in so many
)

// Write streams CSV with the columns id, text, and label or labels. Long texts often end in made-up personal data.
func (c Corpus) Write(w io.Writer) error {
	random, out := rand.New(rand.NewPCG(c.Seed, 9)), bufio.NewWriterSize(w, 1<<16)
	line := []byte("id,text,label")
	if c.MultiLabel {
		line = append(line, 's')
	}
	for row := 0; ; row++ {
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
		if row == c.Rows {
			return out.Flush()
		}
		classes := c.classes(random)
		line = append(strconv.AppendInt(line[:0], int64(row+1), 10), ',')
		line = append(c.appendText(line, random, classes), ',')
		if random.IntN(mislabelledIn) == 0 {
			classes = c.classes(random)
		}
		for _, class := range classes {
			line = append(strconv.AppendInt(append(line, 'c'), int64(class), 10), '|')
		}
		line = line[:len(line)-1]
	}
}

// zipf draws a rank below count, with a probability in inverse proportion to the rank plus offset.
func zipf(random *rand.Rand, count int, offset float64) int {
	return min(int(offset*math.Pow(1+float64(count)/offset, random.Float64())-offset), count-1)
}

func (c Corpus) classes(random *rand.Rand) []int {
	classes := []int{zipf(random, c.Classes, 3)}
	for c.MultiLabel && len(classes) < 3 && random.IntN(3) == 0 {
		classes = append(classes, zipf(random, c.Classes, 3))
	}
	slices.Sort(classes)
	return slices.Compact(classes)
}

func (c Corpus) appendText(text []byte, random *rand.Rand, classes []int) []byte {
	const longText, sentenceWords = 50, 12
	words, startsSentence := c.Words/2+random.IntN(c.Words+1), true
	for range max(words, 1) {
		rank := zipf(random, corpusWords, 1)
		if random.IntN(max(c.Words, 1)) < topicalWords+c.Words/20 {
			rank = topicWord(classes[random.IntN(len(classes))], zipf(random, topicWords, 1))
		}
		start := len(text)
		if text = appendWord(text, rank); startsSentence {
			text[start] -= 'a' - 'A'
		}
		if startsSentence = random.IntN(sentenceWords) == 0; startsSentence {
			text = append(text, '.')
		}
		text = append(text, ' ')
	}
	if words > longText && random.IntN(3) == 0 {
		text = fmt.Appendf(text, "Call +44 7700 900%03d or write to customer%d@example.com ", random.IntN(1000), random.IntN(c.Rows))
	}
	return text[:len(text)-1]
}

// topicWord returns the rank in the language of a class's word. It is a word of middling frequency, which other
// classes may have too.
func topicWord(class, number int) int {
	const commonest, span = 100, 30_000
	return commonest + int(rand.NewPCG(uint64(class), uint64(number)).Uint64()%span)
}

// appendWord spells a rank in syllables, so that common words are short.
func appendWord(text []byte, rank int) []byte {
	const onsets, vowels, codas = "bcdfghjklmnprstvwz", "aeiou", "nrstl"
	for ; rank >= 0; rank = rank/(len(onsets)*len(vowels)) - 1 {
		text = append(text, onsets[rank%len(onsets)], vowels[rank/len(onsets)%len(vowels)])
		if coda := rank % 11; coda < len(codas) {
			text = append(text, codas[coda])
		}
	}
	return text
}

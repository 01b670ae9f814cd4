package lexicon

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/vectors"
)

func learn(text string, origin Origin) (*Lexicon, nn.Init) {
	var texts nn.Ragged
	var counter Counter
	reader := NewReader(0, true, true)
	reader.Read(text, &texts)
	counter.Add(&reader.Keys, &texts)
	return New(counter.Vocabulary(), true, origin)
}

// describe returns the rows of each token of a text.
func describe(l *Lexicon, reader *Reader, text string) (rows [][]int32) {
	var texts nn.Ragged
	reader.Read(text, &texts)
	for _, token := range texts.Values {
		var bag nn.Bags
		l.Describe(reader.Keys.Word(int(token)), &bag)
		bag.End()
		tokenRows, _ := bag.At(0)
		rows = append(rows, tokenRows)
	}
	return rows
}

func TestRowsOfAToken(t *testing.T) {
	l, _ := learn("card 上海 上海 海边", Origin{})
	for text, want := range map[string]int{
		"Card":  1 + 4 + 3 + 2, // the word, and the 3-, 4- and 5-grams of <card>
		"cards": 3 + 2 + 1,     // the n-grams of <card
		"xyz":   0,
		"":      0,
		"上海":    2,
		"海边":    1, // a pair seen once has no row
	} {
		if got := len(describe(l, NewReader(0, true, true), text)[0]); got != want {
			t.Errorf("%q has %d rows, want %d", text, got, want)
		}
	}
}

func TestAnyTextHasTheSameRowsAfterLoading(t *testing.T) {
	texts := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.SampledFrom([]rune("ab 上海é."))))
	rapid.Check(t, func(t *rapid.T) {
		l, _ := learn(texts.Draw(t, "training"), Origin{})
		b := bundle.New()
		l.Save(b)
		loaded, err := Load(b)
		if err != nil {
			t.Fatal(err)
		}
		text, tokenCache := texts.Draw(t, "text"), loaded.NewCache(0, true)
		var read nn.Ragged
		var bags nn.Bags
		bags.End() // the blank
		tokenCache.Read(text, &read, &bags)
		var got [][]int32
		for _, token := range read.Values {
			rows, _ := bags.At(int(token))
			got = append(got, rows)
		}
		want := describe(l, NewReader(0, true, true), text)
		if !slices.EqualFunc(got, want, slices.Equal) || int(slices.Max(append(slices.Concat(got...), absent))) >= loaded.Rows() {
			t.Fatalf("got rows %v, want %v of %d", got, want, loaded.Rows())
		}
	})
}

func TestBorrowingIsCappedButOwnWordsGetTheirVectors(t *testing.T) {
	source := &vectors.Table{Dim: 1}
	for i := range MaxExtraWords + 10 {
		source.Words, source.Values = append(source.Words, strconv.Itoa(i)), append(source.Values, 0)
	}
	source.Words, source.Values = append(source.Words, "RARE"), append(source.Values, 1)
	l, fill := learn("rare", Origin{Vectors: source})
	table := kernels.NewMatrix(l.Rows(), 2)
	fill(table, rand.New(rand.NewPCG(1, 1)))
	if l.words.Len() != 1+MaxExtraWords || table.Row(0)[0] < 1 {
		t.Errorf("%d words, and the first starts at %v", l.words.Len(), table.Row(0))
	}
}

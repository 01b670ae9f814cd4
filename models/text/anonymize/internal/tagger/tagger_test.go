package tagger

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
)

var pieces = []string{"Anna", "van", "Keller", "the", "12", "Mill Road", "7f3a9c", " ", " ", ", ", "\n", "王小明", "说", "です", "É", "\xff", "-"}

func drawText(t *rapid.T, most int) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, most).Draw(t, "pieces"), "")
}

func TestTokensCoverAllButWhiteSpace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, r := drawText(t, 40), Reader{Words: lexicon.Words()}
		r.Read(text, nil)
		var joined string
		for i, token := range r.Tokens {
			joined += text[token.Start:token.End]
			for _, row := range r.AppendFeatures(nil, i) {
				if row < 0 || int(row) >= VocabularyRows {
					t.Fatalf("token %d has the row %d", i, row)
				}
			}
		}
		if want := strings.NewReplacer(" ", "", "\n", "").Replace(text); joined != want {
			t.Fatalf("got %q, want %q", joined, want)
		}
	})
}

func TestChunksScoreAsTheWholeTextDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tagger := Tagger{reader: Reader{Words: lexicon.Words()}}
		tagger.reader.Read("Hello "+drawText(t, 80), nil)
		tokens := len(tagger.reader.Tokens)
		cut := rapid.IntRange(1, tokens).Draw(t, "cut")
		tagger.score(0, tokens)
		tagger.score(0, cut)
		tagger.score(cut, tokens)
		for i, whole := range tagger.probabilities[:tokens] {
			for label, part := range tagger.probabilities[tokens+i] {
				if math.Abs(float64(part-whole[label])) > 1e-4 {
					t.Fatalf("token %d has %v in a chunk, and %v in the whole", i, part, whole)
				}
			}
		}
	})
}

func TestCharactersAreCutIntoWords(t *testing.T) {
	r := Reader{Words: lexicon.Words()}
	r.Read("我们的订单", nil)
	for i, want := range []uint8{placeInWord(0, 2), placeInWord(1, 2), placeInWord(0, 1), placeInWord(0, 2), placeInWord(1, 2)} {
		if r.Tokens[i].place != want {
			t.Errorf("character %d has the place %d, want %d", i, r.Tokens[i].place, want)
		}
	}
}

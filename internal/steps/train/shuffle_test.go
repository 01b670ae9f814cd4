package train

import (
	"slices"
	"strconv"
	"testing"

	"github.com/sluiceml/sluice/datasets"
)

func TestShuffleIsTheSameForAnyNumberOfPiles(t *testing.T) {
	shuffle := func(piles int64) (texts []string) {
		s := must(newShuffler(t.TempDir(), (piles-1)*blockBytes))
		defer s.close()
		places := placer{}
		for i := range 5000 {
			if err := s.add(places.place(&datasets.Example{Text: strconv.Itoa(i % 4000)})); err != nil {
				t.Fatal(err)
			}
		}
		err := s.each(func(block []datasets.Example) error {
			for _, example := range block {
				texts = append(texts, example.Text)
			}
			return nil
		})
		return must(texts, err)
	}
	one, many := shuffle(1), shuffle(150)
	if len(one) != 5000 || !slices.Equal(one, many) || slices.Equal(one[:3], []string{"0", "1", "2"}) {
		t.Errorf("one pile gives %d rows from %q; many give %d from %q", len(one), one[:3], len(many), many[:3])
	}
}

package train

import (
	"slices"
	"strconv"
	"testing"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/must"
)

func TestShuffleIsTheSameForAnyNumberOfPiles(t *testing.T) {
	shuffle := func(piles int64) (texts []string) {
		s := must.Get(newShuffler(t.TempDir(), (piles-1)*blockBytes))
		defer s.close()
		rows, hashes := make([]datasets.Example, 5000), make([]uint64, 5000)
		for i := range rows {
			rows[i].Text = strconv.Itoa(i % 4000)
			hashes[i] = contentHash(&rows[i])
		}
		places := newPlacer(hashes)
		for i := range rows {
			if err := s.add(places.place(&rows[i])); err != nil {
				t.Fatal(err)
			}
		}
		err := s.each(t.Context(), func(int, int) {}, func(block []datasets.Example) error {
			for _, example := range block {
				texts = append(texts, example.Text)
			}
			return nil
		})
		return must.Get(texts, err)
	}
	one, many := shuffle(1), shuffle(150)
	if len(one) != 5000 || !slices.Equal(one, many) || slices.Equal(one[:3], []string{"0", "1", "2"}) {
		t.Errorf("one pile gives %d rows from %q; many give %d from %q", len(one), one[:3], len(many), many[:3])
	}
}

package train

import (
	"slices"
	"strconv"
	"testing"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
)

func TestShuffleIsTheSameForAnyNumberOfBuckets(t *testing.T) {
	shuffle := func(buckets int64) (texts []string) {
		order := func(number int) uint64 { return snapshots.Mix(uint64(number + 1)) }
		s := must.Get(newShuffler(t.TempDir(), (buckets-1)*blockBytes, order))
		defer s.close()
		for i := range 5000 {
			must.Succeed(t, s.add(i, &datasets.Example{Text: strconv.Itoa(i)}))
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
		t.Errorf("one bucket gives %d rows from %q; many give %d from %q", len(one), one[:3], len(many), many[:3])
	}
}

package hashindex

import (
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"
	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
)

func TestIndexAgreesWithAList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var index Index
		var want []uint64
		for _, word := range rapid.SliceOfN(rapid.StringMatching(`[a-h]{0,2}`), 0, 200).Draw(t, "words") {
			switch word {
			case "a":
				want = want[:len(want)/2]
				index.Truncate(len(want))
			case "b":
				index = New(slices.Clone(want))
			}
			key := xxhash.Sum64String(word)
			at := slices.Index(want, key)
			if found := index.Find(key); int(found) != at {
				t.Fatalf("%q is found at %d, and not at %d", word, found, at)
			}
			if at < 0 {
				want = append(want, key)
			}
			if number, isNew := index.Add(key); want[number] != key || isNew != (at < 0) || !slices.Equal(index.Keys, want) {
				t.Fatalf("%q is added as %d, %v", word, number, isNew)
			}
		}
	})
}

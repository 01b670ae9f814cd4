package kernels

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
)

// Small whole numbers make every version exact, so a write out of range shows too.
func TestAddProduct64IsThePlainSum(t *testing.T) {
	const stride = 43
	rapid.Check(t, func(t *rapid.T) {
		rows, columns := rapid.IntRange(0, 20).Draw(t, "rows"), rapid.IntRange(0, 40).Draw(t, "columns")
		depth := rapid.IntRange(0, 9).Draw(t, "depth")
		values := make([]float64, 22*stride)
		for i := range values {
			values[i] = float64(i*i%17 - 8)
		}
		a, b, want := values[1:], values[5:], slices.Clone(values)
		for i := range rows {
			for j := range columns {
				for k := range depth {
					want[i*stride+j] += a[k*(stride-1)+i] * b[k*(stride+1)+j]
				}
			}
		}
		for _, v := range supported() {
			got := slices.Clone(values)
			using(v, func() { AddProduct64(rows, columns, depth, a, stride-1, b, stride+1, got, stride) })
			if !slices.Equal(got, want) {
				t.Fatalf("%s differs", v.name)
			}
		}
	})
}

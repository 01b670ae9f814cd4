package mixed

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/sluiceml/sluice/internal/usererr"
)

// rankTolerance decides when a column is collinear: the earlier columns leave less than this share of its sum of squares
// unexplained.
const rankTolerance = 1e-11

// alias is a column that is a linear combination of earlier ones.
type alias struct {
	column int
	null   []float64 // its product with every row is zero
	reason string    // completes a sentence about the column
}

// aliases finds the columns that add nothing to those before them, from their cross-product.
func aliases(gram []float64, names []string) []alias {
	n := len(names)
	r := slices.Clone(gram)
	var found []alias
	for i := range n {
		if r[i*n+i] > rankTolerance*gram[i*n+i] {
			eliminate(r, n, n, i)
			continue
		}
		null := make([]float64, n)
		null[i] = 1
		var repeated []string
		for j := i - 1; j >= 0; j-- {
			if r[j*n+j] == 0 {
				continue
			}
			null[j] = -floats.Dot(r[j*n+j+1:j*n+n], null[j+1:]) / r[j*n+j]
			if null[j]*null[j]*gram[j*n+j] <= rankTolerance*gram[i*n+i] {
				null[j] = 0
			} else if names[j] != interceptName {
				repeated = append(repeated, names[j])
			}
		}
		clear(r[i*n : i*n+n])
		found = append(found, alias{i, null, aliasReason(repeated)})
	}
	return found
}

func aliasReason(repeated []string) string {
	const named = 4
	slices.Reverse(repeated)
	switch {
	case len(repeated) == 0:
		return "is constant"
	case len(repeated) > named:
		return "is collinear with " + strings.Join(repeated[:named], ", ") + " and others"
	}
	return "is collinear with " + strings.Join(repeated, ", ")
}

// eliminate makes row i of a (rows, width) matrix a row of its upper Cholesky factor, and takes it out of the rows below.
func eliminate(a []float64, rows, width, i int) {
	pivot := a[i*width : (i+1)*width]
	floats.Scale(1/math.Sqrt(pivot[i]), pivot[i:])
	for j := i + 1; j < rows; j++ {
		if pivot[j] != 0 {
			floats.AddScaled(a[j*width+j:(j+1)*width], -pivot[j], pivot[j:])
		}
	}
}

// dropAliases detaches the redundant columns of X, as lme4 drops them: each then has the coefficient 0.
func (d *design) dropAliases(cross crossProducts) ([]alias, error) {
	width, gram := d.fixed.width(), cross.fixed().sums
	dropped := aliases(gram, d.fixed.names)
	if last := len(dropped) - 1; last >= 0 && dropped[last].column == width-1 {
		return nil, usererr.New("the response %s %s, so nothing is left to explain", d.fixed.names[width-1], dropped[last].reason).
			Then("check the column, and that the model has fewer terms than the data has rows")
	}
	for _, a := range dropped {
		for i := range cross {
			sums := cross.between(i, len(cross)-1).sums
			for at := a.column; at < len(sums); at += width {
				sums[at] = 0
			}
		}
		clear(gram[a.column*width:][:width])
		gram[a.column*width+a.column] = 1
	}
	return dropped, nil
}

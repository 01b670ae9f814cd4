package linear

import (
	"math"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

const (
	classOdds      = 30  // how much more a class's own rows are trusted than all rows together
	smoothingTotal = 0.1 // about what one more row with the feature would add
)

// bayes gives the weights of multinomial naive Bayes with Jelinek-Mercer smoothing (Zhai and Lafferty 2001, "A Study of
// Smoothing Methods for Language Models"). They are zero where a class never has a feature, so the model stays sparse.
type bayes struct {
	rows   []encodedRow
	totals []float32 // per feature
	total  float64   // of all features but the bias
	scale  float64
}

// newBayes scales the weights so that the mean row scores share times its features' mean weight, however long it is.
func newBayes(rows []encodedRow, features int, share float64) *bayes {
	b := &bayes{rows: rows, totals: make([]float32, features)}
	for i := range rows {
		b.total += rows[i].addTo(b.totals)
	}
	b.scale = share * float64(len(rows)) / b.total
	return b
}

// addTo adds a row to totals, and returns the sum of its values. Both leave out the bias.
func (r *encodedRow) addTo(totals []float32) (sum float64) {
	for i, feature := range r.indices {
		if feature != 0 {
			totals[feature] += r.values[i]
			sum += float64(r.values[i])
		}
	}
	return sum
}

// addWeights adds to weights, which are (features, width), those of the classes from first on.
func (b *bayes) addWeights(weights kernels.Matrix, first int) {
	var rowsOf [width][]*encodedRow
	for i := range b.rows {
		if lane := int(b.rows[i].labels[0]) - first; lane >= 0 && lane < width {
			rowsOf[lane] = append(rowsOf[lane], &b.rows[i])
		}
	}
	own := make([]float32, len(b.totals))
	for lane, rows := range rowsOf {
		ownTotal := 0.0
		for _, row := range rows {
			ownTotal += row.addTo(own)
		}
		for _, row := range rows {
			for _, feature := range row.indices {
				if own[feature] > 0 {
					lift := float64(own[feature]) / ownTotal * b.total / float64(b.totals[feature]+smoothingTotal)
					weights.Row(int(feature))[lane] += float32(b.scale * math.Log(1+classOdds*lift))
					own[feature] = 0
				}
			}
		}
	}
}

// evenness is 1 if all classes have as many rows, and falls towards 0 as a few have most. Naive Bayes ignores how
// common a class is, so it helps only so far as that does not matter.
func evenness(s sample) float64 {
	entropy := 0.0
	for _, rows := range s.classRows {
		if share := float64(rows) / float64(s.rows); rows > 0 {
			entropy -= share * math.Log(share)
		}
	}
	return math.Pow(math.Exp(entropy)/float64(len(s.classRows)), 2)
}

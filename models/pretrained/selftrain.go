package pretrained

import (
	"context"
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/family"
)

// addSelfLabelled labels the unlabelled rows by seeded k-means (Basu et al. 2002), and adds them to the examples. From
// little more than the classes' names, that gains several times as much as learning from the head's own sure answers.
func (l *trainingSet) addSelfLabelled(ctx context.Context, training family.Training) error {
	const seedWeight = 0.3 // of a class's own examples on its centre
	unlabelled, err := featuresOf(ctx, l.base, training.Unlabelled, training.Host)
	if err != nil {
		return err
	}
	centres, labelled := kernels.NewMatrix(l.Width(), l.base.Width()), l.lastVectors(l.features)
	for i, example := range l.examples {
		kernels.Axpy(1, labelled.Row(i), centres.Row(int(example.Labels[0])))
	}
	for class := range centres.Rows {
		normalize(centres.Row(class), 0)
	}
	for i, class := range moveCentres(centres, l.lastVectors(unlabelled), seedWeight) {
		l.examples = append(l.examples, family.Example{Row: family.Row{Text: training.Unlabelled[i]}, Labels: []int32{int32(class)}})
	}
	l.features = append(l.features, unlabelled...)
	return nil
}

// moveCentres runs a few rounds of spherical k-means, in which each centre is also drawn to where it started, and
// returns the nearest centre of each point. All are of unit length.
func moveCentres(centres, points kernels.Matrix, seedWeight float32) (nearest []int) {
	const rounds, blockRows, priorPoints = 5, 384, 2 // A centre with priorPoints points moves half as far as one with many.
	var multiplier kernels.Multiplier
	var packed kernels.Packed
	starts, cosines := slices.Clone(centres.Data), kernels.NewMatrix(min(blockRows, points.Rows), centres.Rows)
	for range rounds {
		packed.Pack(centres.T(), kernels.Fast)
		clear(centres.Data)
		nearest = nearest[:0]
		for top := 0; top < points.Rows; top += blockRows {
			block := points.RowRange(top, min(top+blockRows, points.Rows))
			multiplier.Mul(cosines.RowRange(0, block.Rows), block.N(), &packed, false)
			for i := range block.Rows {
				centre := max(slices.Index(cosines.Row(i), slices.Max(cosines.Row(i))), 0)
				kernels.Axpy(1, block.Row(i), centres.Row(centre))
				nearest = append(nearest, centre)
			}
		}
		for i := range centres.Rows {
			normalize(centres.Row(i), priorPoints)
			kernels.Axpy(seedWeight, starts[i*centres.Cols:][:centres.Cols], centres.Row(i))
			normalize(centres.Row(i), 0)
		}
	}
	return nearest
}

// normalize divides a vector by its length plus extra.
func normalize(vector []float32, extra float32) {
	kernels.Affine(vector, 1/(float32(math.Sqrt(float64(kernels.Dot(vector, vector))))+extra+1e-12), 0)
}

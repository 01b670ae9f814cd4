package calibrate

import (
	"math"
	"math/bits"
	"slices"

	"github.com/sluiceml/sluice/models/metrics"
	"gonum.org/v1/gonum/floats"
)

// Cuts are tried on a grid of log-odds.
const (
	gridLowest = -7.0
	gridStep   = 0.1
	gridSize   = 100
)

// TagCuts chooses, for macro-F1, the probability from which each tag is on.
//
// A rare tag has next to no positive tuning row, and its own best cut would be noise. So each tag's curve of F1
// against the cut is smoothed, and blended with the mean curve of tags about as rare, as if that were
// worth a few positives. Even those can be too few, so a normal prior pulls the cut towards half the log-odds of the
// tag's rate: the rarer a tag is, the more its probabilities err low.
func TagCuts(task Task, tuning []Judged) []float32 {
	const sharedWorth = 30
	curves, positives := f1Curves(task, tuning)
	shared := curvesByRarity(curves, positives)
	cuts := make([]float32, len(curves))
	for tag, curve := range curves {
		floats.Scale(float64(positives[tag]), curve)
		floats.AddScaled(curve, sharedWorth, shared[rarity(positives[tag])])
		prior := logit((float64(positives[tag])+0.5)/float64(len(tuning)+1)) / 2
		for i := range curve {
			distance := gridLowest + gridStep*float64(i) - prior
			curve[i] -= distance * distance
		}
		cuts[tag] = float32(sigmoid(gridLowest + gridStep*float64(floats.MaxIdx(curve))))
	}
	return cuts
}

// rarity is a tag's band: 0 positives, 1, 2 to 3, 4 to 7 and so on.
func rarity(positives int) int { return bits.Len(uint(positives)) }

// curvesByRarity returns for each band the mean curve of the tags, in which those of distant bands count little.
func curvesByRarity(curves [][]float64, positives []int) [][]float64 {
	const fading = 0.25 // for each band of distance
	means := make([][]float64, rarity(slices.Max(positives))+1)
	for band := range means {
		means[band] = make([]float64, gridSize)
		total := tiny
		for tag, curve := range curves {
			if positives[tag] > 0 {
				weight := math.Pow(fading, math.Abs(float64(rarity(positives[tag])-band)))
				floats.AddScaled(means[band], weight, curve)
				total += weight
			}
		}
		floats.Scale(1/total, means[band])
	}
	return means
}

// f1Curves returns each tag's smoothed F1 at each cut of the grid, and its number of positive rows.
func f1Curves(task Task, rows []Judged) (curves [][]float64, positives []int) {
	tags := len(task.Classes)
	positives = make([]int, tags)
	// These count the rows by the highest cut at which the tag is still on.
	on, right := make([][gridSize]int, tags), make([][gridSize]int, tags)
	for _, row := range rows {
		forced := task.forcedTag(row.Probabilities)
		for tag, probability := range row.Probabilities {
			positive := int(indicator(slices.Contains(row.Truth, int32(tag))))
			positives[tag] += positive
			highest := min(int(math.Floor((logit(float64(probability))-gridLowest)/gridStep)), gridSize-1)
			if int32(tag) == forced {
				highest = gridSize - 1
			}
			if highest >= 0 {
				on[tag][highest]++
				right[tag][highest] += positive
			}
		}
	}
	curves = make([][]float64, tags)
	for tag := range curves {
		curve := make([]float64, gridSize)
		predicted, hits := 0, 0
		for i := gridSize - 1; i >= 0; i-- {
			predicted, hits = predicted+on[tag][i], hits+right[tag][i]
			curve[i] = metrics.F1(hits, predicted, positives[tag])
		}
		curves[tag] = smooth(curve)
	}
	return curves, positives
}

// smooth averages neighbours under a triangular window.
func smooth(curve []float64) []float64 {
	const reach = 12
	smoothed := make([]float64, len(curve))
	for i := range curve {
		total := 0.0
		for j := max(i-reach, 0); j <= min(i+reach, len(curve)-1); j++ {
			weight := float64(reach + 1 - max(i-j, j-i))
			smoothed[i] += weight * curve[j]
			total += weight
		}
		smoothed[i] /= total
	}
	return smoothed
}

package ensemble

import (
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/metrics"
)

// Shape is what a row of scores means.
type Shape struct {
	Classes    int  `json:"classes"`
	MultiLabel bool `json:"multi_label,omitempty"`
}

func (s Shape) row(values []float32, i int) []float32 { return values[i*s.Classes : (i+1)*s.Classes] }

// Tuning is the truth about the rows that choose between models. There may be none.
type Tuning struct {
	Shape
	Truth [][]int32
}

// Quality is how well a model does on the tuning rows.
type Quality struct {
	Loss  float64 `json:"loss"`  // mean log loss, after scaling; it ranks models with less noise than Score
	Score float64 `json:"score"` // accuracy, or macro-F1 if the task is multi-label
}

// Judge returns the quality of one model from its raw scores, which are (len(Truth), Classes).
func (t Tuning) Judge(scores []float32) Quality {
	return t.quality(t.probabilities(scores, t.fitScaling(scores)))
}

func (t Tuning) probabilities(scores []float32, scaling Scaling) []float32 {
	probabilities := slices.Clone(scores)
	scaling.Apply(t.Shape, probabilities)
	return probabilities
}

// rareTags returns the tags that are on few tuning rows: under one in a hundred, within bounds. There are about eight fit
// rows to each of those.
func (t Tuning) rareTags() (rare []int32) {
	fewestRows := min(max(len(t.Truth)/100, 6), 30)
	rows := make([]int, t.Classes)
	for _, truth := range t.Truth {
		for _, tag := range truth {
			rows[tag]++
		}
	}
	for tag, count := range rows {
		if count < fewestRows {
			rare = append(rare, int32(tag))
		}
	}
	return rare
}

// leastLikely is added to every likelihood, so that one wrongly labelled row cannot decide between models.
const leastLikely = 1e-4

func (t Tuning) totalLoss(probabilities []float32) float64 {
	total := 0.0
	for i, truth := range t.Truth {
		row := t.row(probabilities, i)
		if !t.MultiLabel {
			total -= math.Log(float64(row[truth[0]]) + leastLikely)
			continue
		}
		likelihood := 1.0
		for _, p := range row {
			if likelihood *= 1 - float64(p) + leastLikely; likelihood < 1e-200 {
				total, likelihood = total-math.Log(likelihood), 1
			}
		}
		total -= math.Log(likelihood)
		for _, tag := range truth {
			total -= math.Log((float64(row[tag]) + leastLikely) / (1 - float64(row[tag]) + leastLikely))
		}
	}
	return total
}

// losses returns each row's part of totalLoss.
func (t Tuning) losses(probabilities []float32) []float64 {
	losses := make([]float64, len(t.Truth))
	for i := range losses {
		losses[i] = Tuning{t.Shape, t.Truth[i : i+1]}.totalLoss(t.row(probabilities, i))
	}
	return losses
}

func (t Tuning) quality(probabilities []float32) Quality {
	if len(t.Truth) == 0 {
		return Quality{}
	}
	task := calibrate.Task{Classes: make([]string, t.Classes), MultiLabel: t.MultiLabel}
	judged := make([]calibrate.Judged, len(t.Truth))
	for i, truth := range t.Truth {
		judged[i] = calibrate.Judged{Evidence: calibrate.Evidence{Probabilities: t.row(probabilities, i)}, Truth: truth}
	}
	var cuts []float32
	if t.MultiLabel {
		cuts = calibrate.TagCuts(task, judged)
	}
	tally := metrics.NewTally(task.Classes)
	for _, row := range judged {
		top := best(row.Probabilities)
		predicted := []int32{int32(top)}
		for tag, cut := range cuts {
			if row.Probabilities[tag] >= cut && tag != top {
				predicted = append(predicted, int32(tag))
			}
		}
		tally.Add(metrics.Row{Truth: row.Truth, Predicted: predicted})
	}
	quality := Quality{Loss: t.totalLoss(probabilities) / float64(len(t.Truth)), Score: tally.Summary().Accuracy}
	if t.MultiLabel {
		quality.Score = tally.Summary().MacroF1
	}
	return quality
}

// best returns the position of the first largest value.
func best(values []float32) int {
	top, largest := 0, values[0]
	for i, value := range values {
		if value > largest {
			top, largest = i, value
		}
	}
	return top
}

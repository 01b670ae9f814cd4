// Package bins lets every family use numbers, by turning each number into two options: the bins that it falls in.
//
// One set of bins is cut where the labels change, by recursive splitting on entropy (Fayyad and Irani, "Multi-interval
// discretization of continuous-valued attributes for classification learning", 1993). Their rule for stopping misses a
// cut that matters to two classes of many, so a likelihood-ratio test takes its place. The other set is cut at
// quantiles, for effects that are gradual or show only together with the text.
package bins

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/family"
)

// Format returns a number as a row's Options hold it. One that is not finite is blank.
func Format(number float64) string {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return ""
	}
	return strconv.FormatFloat(number+0, 'f', -1, 64) // Adding 0 makes -0 into 0.
}

// columnCuts are one number column's cuts, each list in rising order. A number that equals a cut lies above it.
type columnCuts struct {
	ByLabel    []float64 `json:"by_label"`
	ByQuantile []float64 `json:"by_quantile"`
}

// binning holds the cuts of each number column.
type binning []columnCuts

func learn(task family.Task, examples family.Examples) (binning, error) {
	const enoughRows = 200_000 // Examples are shuffled, so the first are a fair sample.
	points, untagged := make([][]point, task.Numbers), []int32{int32(len(task.Classes))}
	for i, rows := 0, 0; i < examples.Blocks() && rows < enoughRows; i++ {
		block, err := examples.Block(i)
		if err != nil {
			return nil, err
		}
		rows += len(block)
		for _, example := range block {
			if len(example.Labels) == 0 {
				example.Labels = untagged
			}
			for column, value := range example.Options[task.Options-task.Numbers:] {
				number, err := strconv.ParseFloat(value, 64)
				for i := 0; i < len(example.Labels) && err == nil; i++ {
					points[column] = append(points[column], point{number, example.Labels[i]})
				}
			}
		}
	}
	var b binning
	for _, own := range points {
		slices.SortFunc(own, func(a, b point) int { return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.label, b.label)) })
		b = append(b, columnCuts{ByLabel: labelCuts(own, len(task.Classes)+1, 0), ByQuantile: quantileCuts(own)})
	}
	return b, nil
}

// apply returns a row with the bins of its numbers in their place.
func (b binning) apply(row family.Row) family.Row {
	first := max(len(row.Options)-len(b), 0)
	options := append(make([]string, 0, first+2*len(b)), row.Options[:first]...)
	for column, value := range row.Options[first:] {
		options = append(options, binOf(value, b[column].ByLabel), binOf(value, b[column].ByQuantile))
	}
	return family.Row{Text: row.Text, Options: options}
}

// binOf gives a blank a bin of its own.
func binOf(value string, cuts []float64) string {
	if value == "" {
		return "blank"
	}
	number, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return family.Withheld
	}
	return strconv.Itoa(sort.Search(len(cuts), func(i int) bool { return cuts[i] > number }))
}

// Fit fits a config on the bins of the task's numbers. The cuts come from the same rows, so no held-out label shapes them.
func Fit(ctx context.Context, config family.Config, training family.Training) (family.Model, error) {
	if training.From = Unwrap(training.From); training.Task.Numbers == 0 {
		return config.Fit(ctx, training)
	}
	b, err := learn(training.Task, training.Examples)
	if err != nil {
		return nil, err
	}
	training.Examples = binnedExamples{training.Examples, b}
	training.Task.Options, training.Task.Numbers = training.Task.Options+len(b), 0
	fitted, err := config.Fit(ctx, training)
	if err != nil {
		return nil, err
	}
	return model{fitted, b}, nil
}

type binnedExamples struct {
	family.Examples
	binning binning
}

func (e binnedExamples) Block(i int) ([]family.Example, error) {
	block, err := e.Examples.Block(i)
	block = slices.Clone(block)
	for row := range block {
		block[row].Row = e.binning.apply(block[row].Row)
	}
	return block, err
}

// model is a family's model behind its binning.
type model struct {
	family.Model
	binning binning
}

// Unwrap returns a model as its family made it.
func Unwrap(m family.Model) family.Model {
	if binned, ok := m.(model); ok {
		return binned.Model
	}
	return m
}

const entry = "bins"

func (m model) Save(b *bundle.Bundle) error {
	return cmp.Or(bundle.PutJSON(b, entry, m.binning), m.Model.Save(b))
}

// Load puts a family's loaded model behind the binning that was saved with it, if there is one.
func Load(b *bundle.Bundle, loaded family.Model) (family.Model, error) {
	if !b.Has(entry) {
		return loaded, nil
	}
	stored, err := bundle.JSON[binning](b, entry)
	if err == nil && len(stored) == 0 {
		err = fmt.Errorf("%w: it has bins for no column", bundle.ErrCorrupt)
	}
	return model{loaded, stored}, err
}

func (m model) NewScorer() family.Scorer {
	return &scorer{Scorer: m.Model.NewScorer(), binning: m.binning}
}

type scorer struct {
	family.Scorer
	binning binning
	rows    []family.Row
}

func (s *scorer) Score(ctx context.Context, rows []family.Row, out []float32) error {
	s.rows = s.rows[:0]
	for _, row := range rows {
		s.rows = append(s.rows, s.binning.apply(row))
	}
	return s.Scorer.Score(ctx, s.rows, out)
}

package mixed

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/mixed/formula"
)

// logScale returns, if e is a logarithm, the natural logarithm of its base.
func logScale(e *formula.Expr) (scale float64, isLog bool) {
	if e.Kind != formula.Call {
		return 0, false
	}
	scale, isLog = map[string]float64{"log": 1, "log2": math.Ln2, "log10": math.Ln10}[e.Text]
	return scale, isLog
}

// CheckTreatments reports whether a formula can say what the treatments saved.
func CheckTreatments(f *formula.Formula, treatments []string) error {
	time := f.Response
	if _, isLog := logScale(time); isLog {
		time = time.Args[0]
	}
	if time.Kind != formula.Name {
		return usererr.New("savings and effects are in the unit of a column, which the response %s does not give", f.Response).
			Then("make the response a column or its log(), such as log(%s)", formula.Quote(time.Columns()[0]))
	}
	for _, treatment := range treatments {
		if f.Predictor(treatment) == nil {
			return usererr.New("the treatment %s is not a predictor in the formula", treatment).
				Then("add + %s to it", formula.Quote(treatment))
		}
		isTreatment := func(input formula.Input) bool { return formula.SameColumn(input.Column, treatment) }
		for _, random := range f.Random {
			if slices.ContainsFunc(random.Group.Inputs, isTreatment) {
				return usererr.New("the treatment %s is part of the group %s", treatment, random.Group.Name).
					Then("let its effect vary instead, as in (1 + %s | agent)", formula.Quote(treatment))
			}
		}
	}
	return nil
}

// exposure is how some treatments appear among a sample's columns.
type exposure struct {
	names []string
	uses  []treatmentUse
}

type treatmentUse struct {
	column     int
	off        float64 // the value that means no treatment
	isCategory bool
	repeat     bool // whether an earlier use is the same treatment in another role
}

func newExposure(sample *Sample, treatments []string) (exposure, error) {
	e := exposure{names: treatments}
	for _, name := range treatments {
		seen := false
		for c, column := range sample.columns {
			if !formula.SameColumn(column.Column, name) {
				continue
			}
			use := treatmentUse{column: c, isCategory: column.isCategory(), repeat: seen}
			if use.isCategory {
				if use.off = float64(slices.IndexFunc(column.Levels, meansOff)); use.off < 0 {
					return e, usererr.New("the treatment %s is a category, and none of its values means that it was not used", name).
						Then("write those rows as 0, no, false, none, off or control")
				}
			}
			e.uses, seen = append(e.uses, use), true
		}
	}
	return e, nil
}

func meansOff(level string) bool {
	return slices.Contains([]string{"0", "0.0", "no", "n", "false", "f", "none", "off", "control"}, strings.ToLower(level))
}

// usage returns each row's sum of the treatments. A category counts 1 unless it is off.
func (e exposure) usage(chunk Chunk) []float64 {
	usage := make([]float64, len(chunk.Rows))
	for _, use := range e.uses {
		switch {
		case use.repeat:
		case use.isCategory:
			for i, level := range chunk.Values[use.column] {
				if level != use.off {
					usage[i]++
				}
			}
		default:
			floats.Add(usage, chunk.Values[use.column])
		}
	}
	return usage
}

// withheld returns the chunk as it would be had nobody used the treatments.
func (e exposure) withheld(chunk Chunk) Chunk {
	chunk.Values = slices.Clone(chunk.Values)
	for _, use := range e.uses {
		chunk.Values[use.column] = slices.Repeat([]float64{use.off}, len(chunk.Rows))
	}
	return chunk
}

// VariesWithin reports whether every level of a category, such as each month, can have a treatment effect of its own:
// either the treatment is unused there, or it varies over enough rows.
func (s *Sample) VariesWithin(treatment string, category formula.Input) (bool, error) {
	const enoughRows = 30
	e, err := newExposure(s, []string{treatment})
	if err != nil {
		return false, err
	}
	type span struct {
		rows      int
		low, high float64
	}
	column := columnIndex(s.columns, category)
	spans := slices.Repeat([]span{{0, math.Inf(1), math.Inf(-1)}}, len(s.columns[column].Levels))
	err = s.Scan(func(chunk Chunk) error {
		for i, usage := range e.usage(chunk) {
			at := &spans[int(chunk.Values[column][i])]
			*at = span{at.rows + 1, min(at.low, usage), max(at.high, usage)}
		}
		return nil
	})
	return !slices.ContainsFunc(spans, func(at span) bool {
		unused := at.low == 0 && at.high == 0
		return !unused && (at.rows < enoughRows || at.low == at.high)
	}), err
}

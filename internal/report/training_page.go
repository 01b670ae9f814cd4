package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/models/metrics"
)

// Page lays the report out: first the answer, then the evidence for it, then how it was reached.
func (t Training) Page() Page {
	const heldOut = "held-out rows"
	lead := t.lead(heldOut, slices.Concat(t.Promise.Shortfalls, t.Notes))
	if t.Encoder != "" {
		lead = append(lead, Note(t.Encoder))
	}
	return Page{
		Kind: "Training report", Title: t.Model, Answer: Answer(t.Promise, t.Promised, t.Result.Summary, t.Test), Lead: lead,
		Input: t.Input, Written: t.Written, Status: Undecided,
		Sections: append(t.sections(heldOut),
			Section{"Against baselines", t.baselineBlocks()},
			Section{"Members and trials", t.sweepBlocks()},
			Section{"Data and settings", t.dataBlocks()},
		),
	}
}

func (t Training) baselineBlocks() []Block {
	if t.Result.Summary.Rows == 0 && t.Test == nil {
		return nil
	}
	figures := Numbers("Rows", "Accuracy", "Macro-F1", "Micro-F1", "Automatic", "Of which right")
	table := Table{Columns: slices.Concat(Texts("Model"), figures)}
	add := func(name string, s metrics.Summary) {
		if s.Rows == 0 {
			return
		}
		coverage, precision := "–", "–"
		if s.Coverage > 0 {
			coverage, precision = Percent(s.Coverage), Percent(s.AutoPrecision)
		}
		table.Rows = append(table.Rows, []string{
			name, Count(s.Rows), Percent(s.Accuracy), Percent(s.MacroF1), Percent(s.MicroF1), coverage, precision,
		})
	}
	add(t.Model, t.Result.Summary)
	for _, baseline := range t.Baselines {
		baseline.Metrics.Rows = t.Result.Summary.Rows
		add(baseline.Name, baseline.Metrics)
	}
	if t.Test != nil {
		add(t.Model+" on the test set", t.Test.Summary)
	}
	return []Block{table}
}

func (t Training) rowFacts() Facts {
	if t.Folds > 0 {
		return Facts{
			{"Fit rows", Count(t.FitRows+t.TuningRows+t.CalibrationRows) + ", which train the final model"},
			{"Held-out rows", fmt.Sprintf("%s in %d folds, each judged by models that were fitted without its fold. "+
				"They set the thresholds and give the figures here", Count(t.CalibrationRows), t.Folds)},
		}
	}
	return Facts{
		{"Fit rows", Count(t.FitRows) + ", which train"},
		{"Tuning rows", Count(t.TuningRows) + ", which choose"},
		{"Calibration rows", Count(t.CalibrationRows) + ", which no model has seen: they set the thresholds and give the figures here"},
	}
}

func (t Training) dataBlocks() []Block {
	facts := append(slices.Clone(t.Facts), t.rowFacts()...)
	var replaced []string
	for _, kind := range slices.Sorted(maps.Keys(t.Anonymized)) {
		replaced = append(replaced, Count(t.Anonymized[kind])+" × "+kind)
	}
	if len(replaced) > 0 {
		facts = append(facts, Fact{"Anonymized", strings.Join(replaced, ", ")})
	}
	if t.Job == "" {
		return []Block{facts}
	}
	return []Block{facts, Details{"The job file", []Block{Code(t.Job)}}}
}

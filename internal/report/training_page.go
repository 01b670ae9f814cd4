package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/metrics"
)

// Page lays the report out: first the answer, then the evidence for it, then how it was reached.
func (t Training) Page() Page {
	return Page{
		Kind: "Training report", Title: t.Model, Answer: Answer(t.Promise, t.Promised, t.Result.Summary, t.Test), Lead: t.lead(),
		Input: t.Input, Written: t.Written, Status: Undecided,
		Sections: []Section{
			{"Precision and coverage", t.promiseBlocks()},
			{"Classes", t.classBlocks()},
			{"Most confused", t.confusionBlocks()},
			{"Against baselines", t.baselineBlocks()},
			{"Members and trials", t.sweepBlocks()},
			{"Data and settings", t.dataBlocks()},
		},
	}
}

// shareOf is a dash where there are no rows to take a share of.
func shareOf(rows int, share float64) string {
	if rows == 0 {
		return "–"
	}
	return Percent(share)
}

// partOf is a count with its share of a whole.
func partOf(part, whole int, share float64) string {
	if whole == 0 {
		return "–"
	}
	return Count(part) + " (" + Percent(share) + ")"
}

func (t Training) lead() []Block {
	s, accuracy := t.Result.Summary, "Accuracy"
	if t.MultiLabel {
		accuracy = "Whole tag set right"
	}
	blocks := []Block{KeyFigures{
		keyShare("Automatic", s.Coverage, s.Intervals.Coverage, s.Rows, "held-out rows"),
		keyShare("Automatic and right", s.AutoPrecision, s.Intervals.AutoPrecision, s.AutoRows, "automatic rows"),
		keyShare(fmt.Sprintf("Answer in the top %d", t.Top), s.SuggestionHitRate, s.Intervals.SuggestionHitRate, s.Rows-s.AutoRows, "rows for review"),
		keyShare(accuracy, s.Accuracy, s.Intervals.Accuracy, s.Rows, "held-out rows"),
	}}
	for _, warning := range slices.Concat(t.Promise.Shortfalls, t.Notes) {
		blocks = append(blocks, Warning(warning))
	}
	blocks = append(blocks, Note(strings.TrimSpace(t.RestsOn+" Each range is a 95% interval.")))
	if t.Encoder != "" {
		blocks = append(blocks, Note(t.Encoder))
	}
	return blocks
}

func (t Training) promiseBlocks() []Block {
	if t.Result.Summary.Rows == 0 {
		return nil
	}
	recall := Table{Columns: slices.Concat(Texts("Recall target for"), Numbers("Target", "Kept at least", "Calibration rows"))}
	for _, r := range t.Promise.Recall {
		recall.Rows = append(recall.Rows, []string{r.Label, Percent(r.Target), AtLeast(r.LowerBound), Count(r.Rows)})
	}
	stages := Table{Columns: slices.Concat(Texts("Upper stage"), Numbers("Rows decided that far or further", "Right at least"))}
	for _, s := range t.Promise.Stages {
		certified := "–"
		if s.Coverage > 0 {
			certified = AtLeast(s.LowerBound)
		}
		stages.Rows = append(stages.Rows, []string{s.Stage, Percent(s.Coverage), certified})
	}
	return []Block{Figures{t.coverageFigure(), t.reliabilityFigure()}, recall, stages}
}

func (t Training) coverageFigure() Figure {
	const leastRows = 30 // fewer make the curve's start jump about
	summary, target := t.Result.Summary, t.Promise.Target
	curve, lowest := Series{Name: "held-out rows"}, target
	for _, point := range t.Result.Curve {
		if point.Coverage*float64(summary.Rows) >= min(leastRows, float64(summary.Rows)/4) {
			curve.X, curve.Y = append(curve.X, point.Coverage), append(curve.Y, point.Precision)
			lowest = min(lowest, point.Precision)
		}
	}
	series := []Series{curve, {Name: "target", X: []float64{0, 1}, Y: []float64{target, target}, Style: Dashed}}
	if summary.Coverage > 0 {
		series = append(series, Series{Name: "this model's cut", X: []float64{summary.Coverage}, Y: []float64{summary.AutoPrecision}, Style: Points})
	}
	return Figure{
		Title:   "Precision against coverage",
		Caption: "Rows are accepted from the surest down. The cut stops above the target, by the margin that this many rows call for.",
		Chart: XY{
			X:      Axis{Label: "rows accepted", Max: 1, Percent: true},
			Y:      Axis{Label: "of which right", Min: max(lowest-0.01, 0), Max: 1, Percent: true},
			Series: series,
		},
	}
}

func (t Training) reliabilityFigure() Figure {
	bins := Series{Name: "held-out rows, ± one standard error", Style: LinePoints}
	for _, bin := range pooled(t.Result.Reliability) {
		spread := math.Sqrt(bin.Confidence * (1 - bin.Confidence) / float64(bin.Rows))
		bins.X, bins.Y = append(bins.X, bin.Confidence), append(bins.Y, bin.Accuracy)
		bins.Low, bins.High = append(bins.Low, max(bin.Accuracy-spread, 0)), append(bins.High, min(bin.Accuracy+spread, 1))
	}
	return Figure{
		Title:   "Reliability",
		Caption: "On the dashed line, a confidence of 80% is right 80% of the time. The promise does not depend on this.",
		Chart: XY{
			X: Axis{Label: "confidence", Max: 1, Percent: true}, Y: Axis{Label: "right", Max: 1, Percent: true},
			Series: []Series{{Name: "honest", X: []float64{0, 1}, Y: []float64{0, 1}, Style: Dashed}, bins},
		},
	}
}

// pooled joins each bin of a few rows to the next, since such bins would show only chance.
func pooled(bins []metrics.Bin) (joined []metrics.Bin) {
	const leastRows = 15
	for _, bin := range bins {
		last := len(joined) - 1
		if last < 0 || joined[last].Rows >= leastRows {
			joined = append(joined, bin)
			continue
		}
		into := &joined[last]
		into.Rows += bin.Rows
		share := float64(bin.Rows) / float64(into.Rows)
		into.Confidence += share * (bin.Confidence - into.Confidence)
		into.Accuracy += share * (bin.Accuracy - into.Accuracy)
	}
	return joined
}

func (t Training) classBlocks() []Block {
	if t.Result.Summary.Rows == 0 {
		return nil
	}
	promises, standings := map[string]calibrate.ClassPromise{}, map[calibrate.Standing]int{}
	for _, promise := range t.Promise.Classes {
		promises[promise.Label] = promise
		standings[promise.Standing]++
	}
	weakestFirst := slices.SortedStableFunc(slices.Values(t.Result.Classes), func(a, b metrics.Class) int {
		return cmp.Or(cmp.Compare(min(b.Rows, 1), min(a.Rows, 1)), cmp.Compare(a.F1, b.F1), cmp.Compare(b.Rows, a.Rows))
	})
	table := Table{Columns: slices.Concat(
		Texts("Label"), Numbers("Rows", "Precision", "Recall", "F1", "Predicted", "Of which automatic", "Of which right", "Threshold"),
		Texts("Promise"))}
	reviewed, scope := "always reviewed", ""
	if t.BlankAuto > 0 {
		reviewed = "reviewed if it has text"
		scope = " These promises and thresholds are for rows with text; the other figures count all rows."
	}
	for _, class := range weakestFirst {
		threshold, standing := describeStanding(promises[class.Label], reviewed)
		table.Rows = append(table.Rows, []string{
			class.Label, Count(class.Rows), shareOf(class.Predicted, class.Precision), shareOf(class.Rows, class.Recall),
			shareOf(class.Rows, class.F1), Count(class.Predicted), partOf(class.Auto, class.Predicted, class.Coverage),
			shareOf(class.Auto, class.AutoPrecision), threshold, standing,
		})
	}
	return []Block{Paragraph(fmt.Sprintf("The weakest come first. Rows truly have the label; predicted ones were given it. "+
		"The promise covers the automatic rows as a pool; a label needs %s or more of them to be certified on its own. Certified on "+
		"their own: %s. In the pool only: %s. Reviewed: %s.%s",
		Count(calibrate.RowsNeeded(t.Promise.Target)), Count(standings[calibrate.Certified]),
		Count(standings[calibrate.Pooled]), Count(standings[calibrate.Review]), scope)), table}
}

func describeStanding(promise calibrate.ClassPromise, reviewed string) (threshold, standing string) {
	switch promise.Standing {
	case calibrate.Certified:
		return Decimal(promise.Threshold, 3), "on its own, ≥\u00a0" + AtLeast(promise.LowerBound)
	case calibrate.Pooled:
		return Decimal(promise.Threshold, 3), "in the pool"
	case calibrate.Review:
		return "–", reviewed
	default:
		return "–", "not in the model"
	}
}

func (t Training) confusionBlocks() []Block {
	if len(t.Result.Confusions) == 0 {
		return nil
	}
	table := Table{Columns: slices.Concat(Texts("Labelled", "Predicted"), Numbers("Rows"), Texts("Examples"))}
	for _, pair := range t.Result.Confusions {
		var examples []string
		for _, example := range pair.Examples {
			examples = append(examples, "“"+strings.Join(strings.Fields(example), " ")+"”")
		}
		table.Rows = append(table.Rows, []string{pair.Truth, pair.Predicted, Count(pair.Rows), strings.Join(examples, "\n")})
	}
	about := "Examples appear as the model saw them, after any anonymization. " +
		"Where a person could not tell a pair apart either, merge its labels with label_map."
	if t.Blank > 0 {
		about += fmt.Sprintf(" The %s rows with no text are left out here.", Count(t.Blank))
	}
	return []Block{Paragraph(about), table}
}

func (t Training) baselineBlocks() []Block {
	if t.Result.Summary.Rows == 0 && t.Test == nil {
		return nil
	}
	table := Table{Columns: slices.Concat(Texts("Model"), Numbers("Rows", "Accuracy", "Macro-F1", "Micro-F1", "Automatic", "Of which right"))}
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
			{"Held-out rows", fmt.Sprintf("%s, each judged by models that were fitted without its fold, of %d: they set the cut and give the figures here",
				Count(t.CalibrationRows), t.Folds)},
		}
	}
	return Facts{
		{"Fit rows", Count(t.FitRows) + ", which train"},
		{"Tuning rows", Count(t.TuningRows) + ", which choose"},
		{"Calibration rows", Count(t.CalibrationRows) + ", which no model has seen: they set the cut and give the figures here"},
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

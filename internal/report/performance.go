package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/metrics"
)

// Performance is how a classifier did on some labelled rows. The reports of training and of evaluation both show it.
type Performance struct {
	Model      string // name@version
	Input      string
	Written    time.Time
	MultiLabel bool
	Top        int // how many suggestions a row for review carries

	Promise calibrate.Promise
	// Promised is the certified precision of all automatic rows, those with blank texts too; 0 if there can be none.
	Promised  float64
	RestsOn   string         // a sentence: for which rows the promise holds
	Result    metrics.Result // with anonymized examples
	Blank     int            // of its rows, how many have no text
	BlankAuto int            // and how many of those are automatic
	Notes     []string       // what the reader should act on, beside the promise's shortfalls
}

// sections takes what the rows are called.
func (p Performance) sections(rows string) []Section {
	return []Section{
		{"Precision and coverage", p.promiseBlocks(rows)},
		{"Segments", p.segmentBlocks()},
		{"Classes", p.classBlocks()},
		{"Most confused", p.confusionBlocks()},
		{"Classes to merge", p.mergeBlocks()},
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

func (p Performance) lead(rows string, warnings []string) []Block {
	s, accuracy, suggested := p.Result.Summary, "Accuracy", fmt.Sprintf("Answer in the top %d", p.Top)
	if p.MultiLabel {
		accuracy = "Whole tag set right"
	}
	blocks := []Block{KeyFigures{
		keyShare("Automatic", s.Coverage, s.Intervals.Coverage, s.Rows, rows),
		keyShare("Automatic and right", s.AutoPrecision, s.Intervals.AutoPrecision, s.AutoRows, "automatic rows"),
		keyShare(suggested, s.SuggestionHitRate, s.Intervals.SuggestionHitRate, s.Rows-s.AutoRows, "rows for review"),
		keyShare(accuracy, s.Accuracy, s.Intervals.Accuracy, s.Rows, rows),
	}}
	for _, warning := range warnings {
		blocks = append(blocks, Warning(warning))
	}
	return append(blocks, Note(strings.TrimSpace(p.RestsOn+" Each range is a 95% interval.")))
}

func (p Performance) promiseBlocks(rows string) []Block {
	if p.Result.Summary.Rows == 0 {
		return nil
	}
	recall := Table{Columns: slices.Concat(Texts("Recall target for"), Numbers("Target", "Kept at least", "Calibration rows"))}
	for _, r := range p.Promise.Recall {
		recall.Rows = append(recall.Rows, []string{r.Label, Percent(r.Target), AtLeast(r.LowerBound), Count(r.Rows)})
	}
	stages := Table{Columns: slices.Concat(Texts("Upper stage"), Numbers("Rows decided that far or further", "Right at least"))}
	for _, s := range p.Promise.Stages {
		certified := "–"
		if s.Coverage > 0 {
			certified = AtLeast(s.LowerBound)
		}
		stages.Rows = append(stages.Rows, []string{s.Stage, Percent(s.Coverage), certified})
	}
	return []Block{Figures{p.coverageFigure(rows), p.reliabilityFigure(rows)}, recall, stages}
}

func (p Performance) coverageFigure(rows string) Figure {
	const leastRows = 30 // fewer make the curve's start jump about
	summary, target := p.Result.Summary, p.Promise.Target
	curve, lowest := Series{Name: rows}, target
	for _, point := range p.Result.Curve {
		if point.Coverage*float64(summary.Rows) >= min(leastRows, float64(summary.Rows)/4) {
			curve.X, curve.Y = append(curve.X, point.Coverage), append(curve.Y, point.Precision)
			lowest = min(lowest, point.Precision)
		}
	}
	series := []Series{curve, {Name: "target", X: []float64{0, 1}, Y: []float64{target, target}, Style: Dashed}}
	if summary.Coverage > 0 {
		chosen := Series{Name: "this model", X: []float64{summary.Coverage}, Y: []float64{summary.AutoPrecision}, Style: Points}
		series = append(series, chosen)
	}
	return Figure{
		Title:   "Precision against coverage",
		Caption: "Rows are accepted from the surest down. The model stops above the target, by a margin for chance.",
		Chart: XY{
			X:      Axis{Label: "rows accepted", Max: 1, Percent: true},
			Y:      Axis{Label: "of which right", Min: max(lowest-0.01, 0), Max: 1, Percent: true},
			Series: series,
		},
	}
}

func (p Performance) reliabilityFigure(rows string) Figure {
	bins := Series{Name: rows + ", ± one standard error", Style: LinePoints}
	for _, bin := range pooled(p.Result.Reliability) {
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

func (p Performance) classBlocks() []Block {
	if p.Result.Summary.Rows == 0 {
		return nil
	}
	promises, standings := map[string]calibrate.ClassPromise{}, map[calibrate.Standing]int{}
	for _, promise := range p.Promise.Classes {
		promises[promise.Label] = promise
		standings[promise.Standing]++
	}
	weakestFirst := slices.SortedStableFunc(slices.Values(p.Result.Classes), func(a, b metrics.Class) int {
		return cmp.Or(cmp.Compare(min(b.Rows, 1), min(a.Rows, 1)), cmp.Compare(a.F1, b.F1), cmp.Compare(b.Rows, a.Rows))
	})
	table := Table{Columns: slices.Concat(
		Texts("Label"), Numbers("Rows", "Precision", "Recall", "F1", "Predicted", "Of which automatic", "Of which right", "Threshold"),
		Texts("Promise"))}
	reviewed, scope := "always reviewed", ""
	if p.BlankAuto > 0 {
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
		Count(calibrate.RowsNeeded(p.Promise.Target)), Count(standings[calibrate.Certified]),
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

package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/metrics"
)

// largestFirst returns a column's values, those below the promise before the others.
func largestFirst(segments map[string]metrics.Segment) []string {
	return slices.SortedFunc(maps.Keys(segments), func(a, b string) int {
		below := cmp.Compare(metrics.Indicator(segments[b].BelowPromise), metrics.Indicator(segments[a].BelowPromise))
		return cmp.Or(below, cmp.Compare(segments[b].Rows, segments[a].Rows), cmp.Compare(a, b))
	})
}

func segmentName(value string) string { return cmp.Or(value, "(blank)") }

// shareWithin is a share with its interval, or a dash where there are no rows to take a share of.
func shareWithin(rows int, share float64, interval metrics.Interval) string {
	if rows == 0 {
		return "–"
	}
	return Percent(share) + " (" + Range(interval) + ")"
}

// SegmentTables returns a table for each column, with up to limit of its values.
func SegmentTables(by metrics.Segments, limit int) (tables []Table) {
	for _, column := range slices.Sorted(maps.Keys(by)) {
		values, heading := largestFirst(by[column]), column
		if len(values) > limit {
			values, heading = values[:limit], fmt.Sprintf("%s (%d of %d values)", column, limit, len(values))
		}
		table := Table{Columns: slices.Concat(Texts(heading), Numbers("Rows", "Accuracy", "Automatic", "Of which right"), Texts(""))}
		for _, value := range values {
			s, remark := by[column][value], ""
			if s.BelowPromise {
				remark = "below the promise"
			}
			table.Rows = append(table.Rows, []string{
				segmentName(value), Count(s.Rows), shareWithin(s.Rows, s.Accuracy, s.Intervals.Accuracy),
				shareWithin(s.Rows, s.Coverage, s.Intervals.Coverage),
				shareWithin(s.AutoRows, s.AutoPrecision, s.Intervals.AutoPrecision), remark,
			})
		}
		tables = append(tables, table)
	}
	return tables
}

// BelowPromise returns a warning for each of the largest segments whose precision is clearly below the promise.
func BelowPromise(rows string, by metrics.Segments, promised float64) (warnings []string) {
	const mostOfColumn = 3
	for _, column := range slices.Sorted(maps.Keys(by)) {
		for rank, value := range largestFirst(by[column]) {
			if s := by[column][value]; s.BelowPromise && rank < mostOfColumn {
				right := Measured(s.AutoPrecision, s.Intervals.AutoPrecision, s.AutoRows, "automatic rows")
				warnings = append(warnings, fmt.Sprintf("Among the %s where %s is %s, %s are right, clearly below the promise of %s.",
					rows, column, segmentName(value), right, AtLeast(promised)))
			}
		}
	}
	if len(warnings) > 0 {
		warnings[len(warnings)-1] += " The promise is about all rows together. To give a segment its own, " +
			"run sluice calibrate on its rows alone, with a new --name."
	}
	return warnings
}

func (p Performance) segmentBlocks() (blocks []Block) {
	for _, table := range SegmentTables(p.Result.By, math.MaxInt) {
		if blocks == nil {
			blocks = []Block{Paragraph("The promise is about all automatic rows together, so a segment can be below it. " +
				"A segment is marked if the whole interval of its precision is.")}
		}
		blocks = append(blocks, table)
	}
	return blocks
}

package train

import (
	"regexp"
	"slices"
	"time"

	"github.com/sluiceml/sluice/datasets"
)

// looksLikeDate matches the start of 2026-01-31, 31/01/2026 and the like. Bare numbers are too often something else.
var looksLikeDate = regexp.MustCompile(`^\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|\pL{3,9})[-/. ](19|20)\d\d|\d\d?/\d\d?/\d\d|\pL{3,9} \d\d?, \d{4})([ T]|$)`)

// dateColumns returns the columns in which a batch's first cells are all dates.
func dateColumns(table *datasets.Reader, batch *datasets.Batch) []string {
	const cellsLookedAt = 20
	var names []string
	for column, name := range table.Columns() {
		cells := slices.DeleteFunc(batch.Strings(datasets.Column(column)), func(cell string) bool { return cell == "" })
		cells = cells[:min(len(cells), cellsLookedAt)]
		if len(cells) > 0 && !slices.ContainsFunc(cells, func(cell string) bool { return !looksLikeDate.MatchString(cell) }) {
			names = append(names, name)
		}
	}
	return names
}

// findDates makes a table whose job names no time column read one all the same, to notice drift, and returns its name.
// Of several it takes the one with the latest dates, which is no date of birth or of signing up.
func (t *table) findDates(first *datasets.Batch) (name string) {
	if t.time != nil || t.answers == nil || t.fitOnly {
		return ""
	}
	var latest time.Time
	for _, candidate := range dateColumns(t.Reader, first) {
		column := datasets.Column(slices.Index(t.Columns(), candidate))
		times, err := first.Times(column)
		if err != nil {
			continue
		}
		slices.SortFunc(times, time.Time.Compare)
		if median := times[len(times)/2]; median.After(latest) {
			name, latest, t.time, t.timeIsGuess = candidate, median, &column, true
		}
	}
	return name
}

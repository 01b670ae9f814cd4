package train

import (
	"slices"
	"time"

	"github.com/sluiceml/sluice/datasets"
)

// findDates makes a table whose job names no time column read one all the same, to notice drift, and returns its name.
// Of several it takes the one with the latest dates, which is no date of birth or of signing up.
func (t *table) findDates(first *datasets.Batch) (name string) {
	if t.time != nil || t.answers == nil || t.fitOnly {
		return ""
	}
	var latest time.Time
	for _, column := range t.TimeColumns() {
		times, err := first.Times(column)
		if err != nil {
			continue
		}
		slices.SortFunc(times, time.Time.Compare)
		if median := times[len(times)/2]; median.After(latest) {
			name, latest, t.time, t.timeIsGuess = t.Columns()[column], median, &column, true
		}
	}
	return name
}

package snapshots

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/metrics"
)

// Repeats counts the labels of each text that a table has more than once.
type Repeats struct {
	units   *Units
	answers map[int32][]calibrate.Answer // by text
}

// NewRepeats has counted no row.
func NewRepeats(u *Units) Repeats { return Repeats{units: u, answers: map[int32][]calibrate.Answer{}} }

// Wants reports whether a row's text is repeated.
func (r Repeats) Wants(row *UnitRow) bool { return row.Text >= 0 && r.units.Texts[row.Text].copies > 1 }

// Add counts the labels of a row that Wants names. It sorts them.
func (r Repeats) Add(row *UnitRow, labels []int32) {
	slices.Sort(labels)
	answer := calibrate.Answer{Labels: labels, Rows: 1, Chosen: int(metrics.Indicator(row.Chosen))}
	r.answers[row.Text] = calibrate.AddAnswer(r.answers[row.Text], answer)
}

// Table describes a table with so many rows.
func (r Repeats) Table(rows int) calibrate.Table {
	table, alike := calibrate.Table{Rows: rows}, map[string]calibrate.Answer{}
	for number, answers := range r.answers {
		if text := r.units.Texts[number]; len(answers) > 1 || text.copies >= calibrate.ManyCopies {
			slices.SortFunc(answers, func(a, b calibrate.Answer) int { return slices.Compare(a.Labels, b.Labels) })
			table.Texts = append(table.Texts, calibrate.RepeatedText{
				Hash: text.Hash, Answers: answers, Frequent: text.copies >= r.units.frequentFrom,
			})
		} else {
			key := fmt.Sprint(answers[0].Labels)
			sum, more := alike[key], answers[0]
			alike[key] = calibrate.Answer{Labels: more.Labels, Rows: sum.Rows + more.Rows, Chosen: sum.Chosen + more.Chosen}
		}
	}
	slices.SortFunc(table.Texts, func(a, b calibrate.RepeatedText) int { return cmp.Compare(a.Hash, b.Hash) })
	for _, key := range slices.Sorted(maps.Keys(alike)) {
		table.Alike = append(table.Alike, alike[key])
	}
	return table
}

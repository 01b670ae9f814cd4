package train

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/sluiceml/sluice/models/calibrate"
)

// repeats counts the labels of each text that a table has more than once.
type repeats struct {
	units   *units
	answers map[int32][]calibrate.Answer // by text
}

func newRepeats(u *units) repeats { return repeats{units: u, answers: map[int32][]calibrate.Answer{}} }

func (r repeats) wants(row *unitRow) bool { return row.text >= 0 && r.units.texts[row.text].copies > 1 }

func (r repeats) add(row *unitRow, labels []int32) {
	slices.Sort(labels)
	answer := calibrate.Answer{Labels: labels, Rows: 1, Chosen: int(indicator(row.chosen))}
	r.answers[row.text] = calibrate.AddAnswer(r.answers[row.text], answer)
}

// table describes a table with so many rows.
func (r repeats) table(rows int) calibrate.Table {
	table, alike := calibrate.Table{Rows: rows}, map[string]calibrate.Answer{}
	for number, answers := range r.answers {
		if text := r.units.texts[number]; len(answers) > 1 || text.copies >= calibrate.ManyCopies {
			slices.SortFunc(answers, func(a, b calibrate.Answer) int { return slices.Compare(a.Labels, b.Labels) })
			table.Texts = append(table.Texts, calibrate.RepeatedText{Hash: text.hash, Answers: answers, Frequent: text.copies >= r.units.frequentFrom})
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

package classifier

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/sluiceml/sluice/models/calibrate"
)

// Cover records a row's option values, of which the last so many are numbers. Sort Covered before it is next read.
func (m *Memory) Cover(options []string, numbers int) {
	for column := range options {
		m.Covered.Add(optionHash(column, category(options, column, numbers)))
	}
}

// category returns what the promise must cover of one of a row's values. Of a number, that is only whether it is blank.
func category(options []string, column, numbers int) string {
	if column >= len(options)-numbers && options[column] != "" {
		return "a number"
	}
	return options[column]
}

func optionHash(column int, value string) uint64 { return xxh3.HashStringSeed(value, uint64(column)+1) }

// anyValue is the hash that covers every value of a column.
func anyValue(column int) uint64 { return xxh3.HashStringSeed("any value", ^uint64(column)) }

func (m *Memory) covers(column int, value string) bool {
	return len(m.Covered) == 0 || m.Covered.Has(optionHash(column, value)) || m.Covered.Has(anyValue(column))
}

// unseenColumn returns the first column for whose value the promise leaves out a row, or "" if there is none.
func (c *Classifier) unseenColumn(options []string) string {
	for column := range options {
		if !c.covers(column, category(options, column, len(c.Inputs.Numbers))) {
			return c.Inputs.BesideText()[column]
		}
	}
	return ""
}

// coverUnseenOptions extends the promise to each value that training never saw, if the calibration rows that have it
// keep the promise by themselves. The values that are in only one unit do so together for all values to come, as in a
// column of customers. Judged holds the evidence on each of the rows.
func (c *Classifier) coverUnseenOptions(rows []HeldOut, judged []calibrate.Judged) {
	for column := range c.Inputs.BesideText() {
		byValue := map[string][]calibrate.Judged{}
		for i, row := range rows {
			value := category(row.Options, column, len(c.Inputs.Numbers))
			byValue[value] = append(byValue[value], judged[i])
		}
		var proven []uint64
		var lone []calibrate.Judged
		for value, own := range byValue {
			unseen := !c.covers(column, value)
			if unseen && c.Text.Policy.Keeps(c.Text.Promise, own) {
				proven = append(proven, optionHash(column, value))
			}
			inOneUnit := !slices.ContainsFunc(own, func(row calibrate.Judged) bool { return row.Unit != own[0].Unit })
			// The model that judged a cross-fitted row had seen none of its unit.
			if inOneUnit && (unseen || own[0].CrossFitted) {
				lone = append(lone, own...)
			}
		}
		if c.Text.Policy.Keeps(c.Text.Promise, lone) {
			proven = append(proven, anyValue(column))
		}
		for _, hash := range proven {
			c.Covered.Add(hash)
		}
		c.Covered.Sort()
	}
}

package classifier

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/sluiceml/sluice/models/calibrate"
)

// Cover records a row's option values. Sort Covered before it is next read.
func (m *Memory) Cover(options []string) {
	for column, value := range options {
		m.Covered.Add(optionHash(column, value))
	}
}

func optionHash(column int, value string) uint64 { return xxh3.HashStringSeed(value, uint64(column)+1) }

// anyValue is the hash that covers every value of a column.
func anyValue(column int) uint64 { return xxh3.HashStringSeed("any value", ^uint64(column)) }

func (m *Memory) covers(column int, value string) bool {
	return len(m.Covered) == 0 || m.Covered.Has(optionHash(column, value)) || m.Covered.Has(anyValue(column))
}

// hasUnseenOption reports whether the promise leaves out a row with these options.
func (m *Memory) hasUnseenOption(options []string) bool {
	for column, value := range options {
		if !m.covers(column, value) {
			return true
		}
	}
	return false
}

// coverUnseenOptions extends the promise to each value that training never saw, if the calibration rows that have it
// keep the promise by themselves. The values that are in only one unit do so together for all values to come, as in a
// column of customers. Judged holds the evidence on each of the rows.
func (c *Classifier) coverUnseenOptions(rows []HeldOut, judged []calibrate.Judged) {
	for column := range c.Inputs.Options {
		byValue := map[string][]calibrate.Judged{}
		for i, row := range rows {
			byValue[row.Options[column]] = append(byValue[row.Options[column]], judged[i])
		}
		var proven []uint64
		var lone []calibrate.Judged
		for value, own := range byValue {
			unseen := !c.covers(column, value)
			if unseen && c.Text.Policy.Keeps(c.Text.Promise, own) {
				proven = append(proven, optionHash(column, value))
			}
			// The model that judged a cross-fitted row had seen none of its unit.
			if isLone := !slices.ContainsFunc(own, func(row calibrate.Judged) bool { return row.Unit != own[0].Unit }); isLone && (unseen || own[0].CrossFitted) {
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

package snapshots

import (
	"github.com/zeebo/xxh3"

	"github.com/sluiceml/sluice/internal/usererr"
)

// OptionValues holds the hashes of each option column's values, to refuse a column that is no category.
type OptionValues struct {
	columns []string
	seen    []map[uint64]struct{}
	shapes  []valueShapes
}

// NewOptionValues has seen no value of the columns.
func NewOptionValues(columns []string) OptionValues {
	o := OptionValues{columns: columns, shapes: make([]valueShapes, len(columns))}
	for range columns {
		o.seen = append(o.seen, map[uint64]struct{}{})
	}
	return o
}

func (o OptionValues) add(read readBatch) error {
	for i := range read.examples {
		if err := o.Add(read.numbers[i], read.examples[i].Options); err != nil {
			return err
		}
	}
	return nil
}

// Add takes the options of the row with that number, unless they pass a limit. It passes over the numbers that follow them.
func (o OptionValues) Add(row int, options []string) error {
	for column, value := range options[:len(o.columns)] {
		if len(value) > LongestLabel {
			return usererr.New("row %d has a value of more than %d bytes in the option column %q", row, LongestLabel, o.columns[column]).
				Then("name a column of free text with --text, and not with --option")
		}
		if o.seen[column][xxh3.HashString(value)] = struct{}{}; len(o.seen[column]) > o.shapes[column].values {
			o.shapes[column].add(value)
		}
		if len(o.seen[column]) > MostOptionValues {
			return usererr.New("the option column %q has more than %d different values by row %d",
				o.columns[column], MostOptionValues, row).
				Then("an option is a category: name free text with --text, a measurement with --number, and ids with --group or not at all")
		}
	}
	return nil
}

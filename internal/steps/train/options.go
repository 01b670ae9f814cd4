package train

import (
	"github.com/zeebo/xxh3"

	"github.com/sluiceml/sluice/internal/usererr"
)

// optionValues holds the hashes of each option column's values, to refuse a column that is no category.
type optionValues struct {
	columns []string
	seen    []map[uint64]struct{}
}

func newOptionValues(columns []string) optionValues {
	o := optionValues{columns: columns}
	for range columns {
		o.seen = append(o.seen, map[uint64]struct{}{})
	}
	return o
}

func (o optionValues) add(read readBatch) error {
	for i := range read.examples {
		for column, value := range read.examples[i].Options {
			if len(value) > LongestLabel {
				return usererr.New("row %d has a value of more than %d bytes in the option column %q", read.numbers[i], LongestLabel, o.columns[column]).
					Then("name a column of free text with --text, and not with --option")
			}
			if o.seen[column][xxh3.HashString(value)] = struct{}{}; len(o.seen[column]) > MostOptionValues {
				return usererr.New("the option column %q has more than %d different values by row %d", o.columns[column], MostOptionValues, read.numbers[i]).
					Then("an option is a category: name free text with --text, and ids with --group or not at all")
			}
		}
	}
	return nil
}

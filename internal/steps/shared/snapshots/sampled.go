package snapshots

import (
	"strconv"
	"strings"

	"github.com/sluiceml/sluice/datasets"
)

// The columns that together mark an export of a labelling project's labels.
const (
	StatusColumn  = "status"
	RoundColumn   = "round"
	SampledColumn = "sampled"
)

func (t *table) isExport() bool {
	return t.Has(StatusColumn) && t.Has(RoundColumn) && t.Has(SampledColumn)
}

// chosen tells the rows that an export marks as not sampled. A blank is a row that the user added, like any table's.
func (t *table) chosen(batch *datasets.Batch) []bool {
	chosen := make([]bool, batch.Len())
	if t.sampled == nil {
		return chosen
	}
	for i, cell := range batch.Strings(*t.sampled) {
		sampled, err := strconv.ParseBool(strings.TrimSpace(cell))
		chosen[i] = err == nil && !sampled
	}
	return chosen
}

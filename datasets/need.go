package datasets

import (
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/sluiceml/sluice/datasets/internal/tabular"
)

// Need tells Open which columns a job reads. The header of a CSV file or a sheet is the first line that holds the
// named ones, and no others are decoded. A name may be "", or that of a column which the table can do without.
type Need struct {
	names      []string
	all, times bool
}

// Named needs the columns of these names.
func Named(names ...string) Need { return Need{names: names} }

// All needs every column, as KeepAll does.
func All() Need { return Need{all: true} }

// Times needs the columns that Reader.TimeColumns lists.
func Times() Need { return Need{times: true} }

// needs is all that one Reader was opened for.
type needs struct {
	named map[string]bool // folded
	all   bool
	// mayBeTime is true while any column of text or times is wanted, until the first batch has shown which are times.
	mayBeTime bool
	times     map[string]bool // as the table spells them
}

func joinNeeds(list []Need) *needs {
	n := &needs{named: map[string]bool{}, times: map[string]bool{}}
	for _, need := range list {
		n.all, n.mayBeTime = n.all || need.all, n.mayBeTime || need.times
		for _, name := range need.names {
			if name != "" {
				n.named[tabular.FoldName(name)] = true
			}
		}
	}
	n.all = n.all || len(n.named) == 0
	return n
}

func (n *needs) wants(field arrow.Field) bool {
	return n.all || n.named[tabular.FoldName(field.Name)] || n.times[field.Name] || n.mayBeTime && mayHoldTimes(field)
}

func (n *needs) settleTimes(first *Batch) {
	if n.mayBeTime && !n.all {
		for _, column := range first.timeColumns() {
			n.times[first.fields[column].Name] = true
		}
	}
	n.mayBeTime = false
}

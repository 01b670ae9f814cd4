package tabular

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const exampleRows = 5

// Notes counts the rows that were passed over or mended, by kind. Its zero value is ready.
type Notes struct {
	kinds []note
	// Choice says which sheet was read, or as what, if there was a choice.
	Choice string
}

type note struct {
	table, what string
	count       int
	examples    []string
}

// Add records one row of the named table. what completes "3 rows ...".
func (n *Notes) Add(table, what string, row int) {
	at := slices.IndexFunc(n.kinds, func(kind note) bool { return kind.table == table && kind.what == what })
	if at < 0 {
		at, n.kinds = len(n.kinds), append(n.kinds, note{table: table, what: what})
	}
	kind := &n.kinds[at]
	if kind.count++; kind.count <= exampleRows {
		kind.examples = append(kind.examples, strconv.Itoa(row))
	}
}

// Lines returns one sentence for each kind.
func (n *Notes) Lines() []string {
	var lines []string
	if n.Choice != "" {
		lines = append(lines, n.Choice)
	}
	for _, kind := range n.kinds {
		rows, examples := "rows", strings.Join(kind.examples, ", ")
		if kind.count == 1 {
			rows = "row"
		} else if kind.count > exampleRows {
			examples += ", ..."
		}
		lines = append(lines, fmt.Sprintf("%s: %d %s %s (%s %s)", kind.table, kind.count, rows, kind.what, rows, examples))
	}
	return lines
}

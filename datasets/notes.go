package datasets

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const exampleRows = 5

// notes counts the rows that a reader passed over or mended, by kind.
type notes struct {
	kinds  []note
	choice string // which sheet was read, or as what, if there was a choice
}

type note struct {
	table, what string
	count       int
	examples    []string
}

// add records one row. what completes "3 rows ...".
func (n *notes) add(table, what string, row int) {
	at := slices.IndexFunc(n.kinds, func(kind note) bool { return kind.table == table && kind.what == what })
	if at < 0 {
		at, n.kinds = len(n.kinds), append(n.kinds, note{table: table, what: what})
	}
	kind := &n.kinds[at]
	if kind.count++; kind.count <= exampleRows {
		kind.examples = append(kind.examples, strconv.Itoa(row))
	}
}

func (n *notes) lines() []string {
	var lines []string
	if n.choice != "" {
		lines = append(lines, n.choice)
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

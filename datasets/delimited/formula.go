package delimited

import (
	"regexp"
	"strings"
	"sync"

	"github.com/sluiceml/sluice/datasets/internal/tabular"
)

// formulaGuard, in front of a cell, makes a spreadsheet take it as text.
const formulaGuard = '\''

// inertCell matches what starts like a formula but must come back unchanged: a signed number, or a lone sign.
var inertCell = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[+-](?:[0-9.,]*(?:[0-9][eE][+-]?[0-9]+)?%?|[iI]nf)$`)
})

// inertID matches an id that can call no function.
var inertID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[+@-][\w.@+/-]*=*$`) })

// looksLikeFormula reports whether a spreadsheet would evaluate the cell.
func looksLikeFormula(cell string) bool {
	for len(cell) > 0 && (cell[0] == '\t' || cell[0] == '\r') {
		cell = cell[1:]
	}
	if cell == "" {
		return false
	}
	switch cell[0] {
	case '=', '@':
		return true
	case '+', '-':
		return !inertCell().MatchString(cell)
	}
	return false
}

// needsGuard is looksLikeFormula, except for the harmless values of a column of ids.
func needsGuard(cell string, isID bool) bool {
	return looksLikeFormula(cell) && (!isID || !inertID().MatchString(cell))
}

// isGuarded reports whether a cell has a guard, which Sluice takes off to read its own output back as it was.
func isGuarded(cell []byte) bool {
	return len(cell) > 1 && cell[0] == formulaGuard && looksLikeFormula(string(cell[1:]))
}

// namesID reports whether a column is called id, ticket_id, "Ticket ID", ticketId or the like.
func namesID(name string) bool {
	folded := tabular.FoldName(name)
	return folded == "id" || strings.HasSuffix(folded, "_id") || strings.HasSuffix(folded, " id") ||
		strings.HasSuffix(name, "Id") || strings.HasSuffix(name, "ID")
}

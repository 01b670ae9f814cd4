package anonymize

import (
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/text/anonymize"
)

// personalColumn is replaced whole.
type personalColumn struct {
	column datasets.Column
	label  string // "" to go by each cell
}

// findPersonal reads entries of the form COLUMN or COLUMN=TYPE.
func findPersonal(table *datasets.Reader, entries []string, text []datasets.Column) ([]personalColumn, error) {
	personal := make([]personalColumn, len(entries))
	for i, name := range entries {
		var err error
		if sign := strings.LastIndexByte(name, '='); sign >= 0 && !slices.Contains(table.Columns(), name) {
			if personal[i].label, err = anonymize.CheckLabel(name[sign+1:]); err != nil {
				return nil, err
			}
			name = name[:sign]
		}
		if personal[i].column, err = table.Find(name, "--personal"); err != nil {
			return nil, err
		}
		if slices.Contains(text, personal[i].column) {
			return nil, usererr.New("column %q is named by both --text and --personal", name).
				Then("keep --text to replace parts of it, or --personal to replace all of it")
		}
	}
	return personal, nil
}

// replacePersonal returns the values that it replaced in each row.
func (r *rewriter) replacePersonal(batch *datasets.Batch, out *rewritten) [][]anonymize.Value {
	values := make([][]anonymize.Value, batch.Len())
	for _, p := range r.personal {
		cells := batch.Strings(p.column)
		for i, cell := range cells {
			whole := r.anonymizer.ReplaceWhole(cell, p.label)
			if cells[i], values[i] = whole.Text, append(values[i], whole.Values...); whole.Label != "" {
				out.counts[whole.Label]++
				out.changed[i] = true
			}
		}
		out.columns = datasets.Join(out.columns, datasets.Text("personal", cells))
	}
	return values
}

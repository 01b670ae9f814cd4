package datasets

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/usererr"
)

// Batch is a run of rows. It never changes, and is safe to keep and to share between goroutines.
type Batch struct {
	table  *table
	name   string // of the file that the rows came from
	fields []arrow.Field
	chunk  tabular.Chunk
}

// Len returns the number of rows.
func (b *Batch) Len() int { return b.chunk.Length }

// Slice returns the rows from start up to end, which keep their numbers and share the batch's memory.
func (b *Batch) Slice(start, end int) *Batch {
	part := *b
	part.chunk.Columns, part.chunk.Length = make([]arrow.Array, len(b.chunk.Columns)), end-start
	for i, column := range b.chunk.Columns {
		if column != nil {
			part.chunk.Columns[i] = tabular.Slice(column, start, end)
		}
	}
	if part.chunk.FirstRow += start; b.chunk.Rows != nil {
		part.chunk.Rows = b.chunk.Rows[start:end]
	}
	return &part
}

// Row returns the number under which a user finds row i: as a spreadsheet shows it for CSV, TSV and xlsx,
// where the header is row 1, and otherwise counted from 1. Each part of a folder counts afresh.
func (b *Batch) Row(i int) int {
	if b.chunk.Rows == nil {
		return b.chunk.FirstRow + i
	}
	return b.chunk.Rows[i]
}

// Where names a cell for a message: `tickets.csv, row 7, column "label"`.
func (b *Batch) Where(i int, column Column) string {
	return fmt.Sprintf("%s, row %d, column %q", b.name, b.Row(i), b.fields[column].Name)
}

// Strings returns a column of any type as text, with "" for null. Text stays as typed; lists and objects become JSON.
// The slice is the caller's. The strings share the batch's memory: clone the few that should outlive many batches.
func (b *Batch) Strings(column Column) []string {
	return cells.Texts(b.fields[column], b.values(column))
}

func (b *Batch) values(column Column) arrow.Array {
	if b.chunk.Columns[column] == nil {
		panic(fmt.Sprintf("datasets: the column %q is not among those that the table was opened for", b.fields[column].Name))
	}
	return b.chunk.Columns[column]
}

// Lists returns each row's items, trimmed and with no empty ones. It reads a list column, a list as JSON, Python or a database writes it,
// or text whose items are joined by separator ("" means "|").
func (b *Batch) Lists(column Column, separator string) [][]string {
	lists := make([][]string, b.Len())
	for i, text := range b.Strings(column) {
		lists[i] = SplitList(text, separator)
	}
	return lists
}

// SplitList is Batch.Lists for one cell.
func SplitList(text, separator string) []string { return cells.SplitList(text, separator) }

// JSONText returns the content of a JSON string, "" for null, and any other value as it is spelled.
func JSONText(raw string) string { return cells.JSONText(raw) }

func (b *Batch) checkCellSizes() error {
	for column, values := range b.chunk.Columns {
		if values == nil || values.Data().SizeInBytes() <= tabular.MaxCellBytes {
			continue
		}
		if text, ok := values.(array.StringLike); ok {
			for i := range b.Len() {
				if len(text.Value(i)) > tabular.MaxCellBytes {
					return usererr.New("%s is larger than the limit of %d MiB", b.Where(i, Column(column)), tabular.MaxCellBytes>>20).
						Then("shorten the cell, or leave the row out")
				}
			}
		}
	}
	return nil
}

// badValue describes a cell that is not what its column should hold. It quotes only a short value made of digits and
// their punctuation, which cannot be free text. Of any other it shows the shape.
func (b *Batch) badValue(i int, column Column, value, problem string) *usererr.Error {
	const longest = 24
	if slices.Contains(b.chunk.Totals, b.Row(i)) {
		problem += ", in what looks like a row of totals that should be deleted"
	}
	if utf8.RuneCountInString(value) <= longest && strings.Trim(value, "0123456789.,:/- ") == "" && strings.ContainsAny(value, ".,/") {
		return usererr.New("%s: %q %s", b.Where(i, column), value, problem)
	}
	return usererr.New("%s %s (its shape: %q)", b.Where(i, column), problem, cells.Shape(value))
}

package datasets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/sluiceml/sluice/internal/usererr"
)

// heap backs every array. Nothing that reaches a Batch is ever released, so the garbage collector owns it.
var heap = boundedAllocator{memory.NewGoAllocator()}

// stream is a table in one format.
type stream interface {
	fields() []arrow.Field
	// next returns at least one row, or io.EOF.
	next() (*Batch, error)
	progress() (done, total int64)
	close() error
}

// Column is the position of a column in Reader.Columns.
type Column int

// Reader streams a table in batches. Use it from one goroutine.
type Reader struct {
	ctx     context.Context
	stream  stream
	table   *table
	notes   *notes
	pending *Batch
}

// table is what the batches of one Reader share.
type table struct {
	source Source
	fields []arrow.Field
	// first settles how later batches spell their numbers and dates, in whatever order they are worked on.
	first *Batch
}

// Open starts to read a table, which must have at least one row. The context covers all later reads.
func Open(ctx context.Context, source Source) (*Reader, error) {
	reader, err := OpenMaybeEmpty(ctx, source)
	if err == nil && reader.pending.Len() == 0 {
		return nil, errors.Join(noRows(source.String()), reader.Close())
	}
	return reader, err
}

// OpenMaybeEmpty is Open for jobs to which a table with no rows is normal. Such a table yields one empty batch,
// so that the output still gets its header.
func OpenMaybeEmpty(ctx context.Context, source Source) (*Reader, error) {
	if err := source.Check(); err != nil {
		return nil, err
	}
	reader := &Reader{ctx: ctx, notes: &notes{}}
	var err error
	if source.IsClickHouse() {
		reader.stream, err = openClickHouse(ctx, source)
	} else {
		reader.stream, err = openParts(ctx, source, reader.notes)
	}
	if err != nil {
		return nil, err
	}
	reader.table = &table{source: source, fields: reader.stream.fields()}
	first, err := reader.Next()
	if err == io.EOF {
		first, err = reader.table.emptyBatch(), nil
	}
	if err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	reader.pending, reader.table.first = first, first
	return reader, nil
}

// Check refuses settings that no table could satisfy. It reads nothing.
func (s Source) Check() error {
	switch {
	case s.Path == "":
		return usererr.New("no table was named").Then("give a file, - for standard input, or clickhouse:TABLE")
	case !slices.Contains([]string{"", dayFirst, monthFirst}, s.DateOrder):
		return usererr.New("%q is not a date order", s.DateOrder).Then("set --date-order to dmy or mdy")
	case !slices.Contains([]string{"", ".", ","}, s.Decimal):
		return usererr.New("%q is not a decimal mark", s.Decimal).Then(`set --decimal to "." or ","`)
	}
	_, badFormat := formatOf(s.Path, s.Format)
	_, badDelimiter := parseDelimiter(s.Delimiter)
	_, badEncoding := decodeText(nil, s.Encoding)
	return errors.Join(badFormat, badDelimiter, badEncoding)
}

func (t *table) emptyBatch() *Batch {
	batch := &Batch{table: t, name: t.source.String(), fields: t.fields}
	for _, field := range t.fields {
		batch.columns = append(batch.columns, array.NewBuilder(heap, portableType(field.Type)).NewArray())
	}
	return batch
}

// Columns returns the columns' names as the table spells them.
func (r *Reader) Columns() []string { return fieldNames(r.table.fields) }

// Has reports whether Find would find the column.
func (r *Reader) Has(name string) bool { return len(r.matches(name)) > 0 }

// Find looks a column up, ignoring case and outer spaces, and taking a space for "_". flag is how the user names this column, such as
// "--label", or "" if its name is fixed.
func (r *Reader) Find(name, flag string) (Column, error) {
	matches := r.matches(name)
	if len(matches) == 1 {
		return matches[0], nil
	}
	if len(matches) > 1 {
		return 0, usererr.New("%s has %d columns named %q", r.table.source, len(matches), name).Then("rename all but one of them")
	}
	err := usererr.New("%s has no column %q (its columns: %s)", r.table.source, name, listNames(r.Columns()))
	next := "name one of them with --" + strings.TrimPrefix(flag, "--")
	if flag == "" {
		next = fmt.Sprintf("add a column %q, or rename the one that holds it", name)
	}
	if choice := r.notes.choice; choice != "" {
		next += " (" + choice + ")"
	}
	return 0, err.Then("%s", next)
}

// matches returns the columns spelled exactly so, or else those that differ only in case and spaces.
func (r *Reader) matches(name string) []Column {
	var exact, loose []Column
	for i, field := range r.table.fields {
		if field.Name == name {
			exact = append(exact, Column(i))
		} else if foldName(field.Name) == foldName(name) {
			loose = append(loose, Column(i))
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return loose
}

// Next returns the next batch, or io.EOF after the last.
func (r *Reader) Next() (*Batch, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	if batch := r.pending; batch != nil {
		r.pending = nil
		return batch, nil
	}
	batch, err := r.stream.next()
	if err != nil {
		return nil, err
	}
	batch.table = r.table
	return batch, batch.checkCellSizes()
}

// Each visits the remaining batches in order, and stops at the first error.
func (r *Reader) Each(visit func(*Batch) error) error {
	for {
		batch, err := r.Next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(batch); err != nil {
			return err
		}
	}
}

// Progress tells how far reading has come, in a unit of its own. total is 0 when it is unknown.
func (r *Reader) Progress() (done, total int64) { return r.stream.progress() }

// Notes describes the rows that were passed over or mended so far. Show them to the user after the last batch.
func (r *Reader) Notes() []string { return r.notes.lines() }

// Close frees the file or connection. Batches stay valid.
func (r *Reader) Close() error { return r.stream.close() }

func noRows(name string) error {
	return usererr.New("%s has no rows", name).Then("give a table with a header and at least one row")
}

func foldName(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(name)), "_")
}

func fieldNames(fields []arrow.Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

// listNames joins column names for a message. In a file with no header they are a row's text, which must not show.
func listNames(names []string) string {
	const mostNames, mostBytes, mostWords = 30, 48, 4
	var shown []string
	for _, name := range names[:min(len(names), mostNames)] {
		if len(name) > mostBytes || len(strings.Fields(name)) > mostWords || strings.Contains(name, "@") {
			name = "(a long name)"
		}
		shown = append(shown, strings.Join(strings.Fields(name), " "))
	}
	if len(names) > mostNames {
		shown = append(shown, "...")
	}
	return strings.Join(shown, ", ")
}

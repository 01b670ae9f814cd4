package datasets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/clickhouse"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/usererr"
)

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
	needs   *needs
	notes   tabular.Notes
	pending *Batch
}

// table is what the batches of one Reader share.
type table struct {
	source Source
	fields []arrow.Field
	// first settles how later batches spell their numbers and dates, in whatever order they are worked on.
	first     *Batch
	spellings spellings
}

// Open starts to read a table, which must have at least one row. The context covers all later reads.
// With no Need, every column is decoded, and the header is found with no help from its names.
func Open(ctx context.Context, source Source, needs ...Need) (*Reader, error) {
	reader, err := OpenMaybeEmpty(ctx, source, needs...)
	if err == nil && reader.pending.Len() == 0 {
		return nil, errors.Join(tabular.NoRows(source.String()), reader.Close())
	}
	return reader, err
}

// OpenMaybeEmpty is Open for jobs to which a table with no rows is normal. Such a table yields one empty batch,
// so that the output still gets its header.
func OpenMaybeEmpty(ctx context.Context, source Source, needs ...Need) (*Reader, error) {
	if err := source.Check(); err != nil {
		return nil, err
	}
	reader := &Reader{ctx: ctx, needs: joinNeeds(needs)}
	request := tabular.Request{Name: source.String(), Named: reader.needs.named, Wants: reader.needs.wants, Notes: &reader.notes}
	request.Header, _ = tabular.ParseHeaderRows(source.HeaderRow) // Check has passed it.
	var err error
	if source.IsClickHouse() {
		reader.stream, err = openQuery(ctx, source, request)
	} else {
		reader.stream, err = openParts(source, request)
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
	reader.needs.settleTimes(first)
	return reader, nil
}

func (t *table) emptyBatch() *Batch {
	batch := &Batch{table: t, name: t.source.String(), fields: t.fields}
	for _, field := range t.fields {
		batch.chunk.Columns = append(batch.chunk.Columns, array.NewBuilder(cells.Heap, cells.PortableType(field.Type)).NewArray())
	}
	return batch
}

// Columns returns the columns' names as the table spells them.
func (r *Reader) Columns() []string { return tabular.FieldNames(r.table.fields) }

// Has reports whether Find would find the column.
func (r *Reader) Has(name string) bool { return len(r.matches(name)) > 0 }

// Find looks a column up, ignoring case and outer spaces, and taking a space for "_". flag is how the user names this column, such as
// "--label", or "" if its name is fixed.
func (r *Reader) Find(name, flag string) (Column, error) {
	matches := r.matches(name)
	if len(matches) == 1 && !r.needs.wants(r.table.fields[matches[0]]) {
		return 0, fmt.Errorf("datasets: the column %q is not among those that the table was opened for", name)
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	if len(matches) > 1 {
		return 0, usererr.New("%s has %d columns named %q", r.table.source, len(matches), name).Then("rename all but one of them")
	}
	err := usererr.New("%s has no column %q (its columns: %s)", r.table.source, name, tabular.ListNames(r.Columns()))
	next := "name one of them with --" + strings.TrimPrefix(flag, "--")
	if flag == "" {
		next = fmt.Sprintf("add a column %q, or rename the one that holds it", name)
	}
	if r.table.first.chunk.Rows != nil && !cells.RawJSON.Of(r.table.fields[0]) { // CSV or a sheet
		next += "; if the header is in another row, set --header-row"
	}
	if choice := r.notes.Choice; choice != "" {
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
		} else if tabular.FoldName(field.Name) == tabular.FoldName(name) {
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
func (r *Reader) Notes() []string { return r.notes.Lines() }

// Close frees the file or connection. Batches stay valid.
func (r *Reader) Close() error { return r.stream.close() }

// queryStream reads from ClickHouse.
type queryStream struct {
	decoder *clickhouse.Decoder
	name    string
}

func openQuery(ctx context.Context, source Source, request tabular.Request) (stream, error) {
	decoder, err := clickhouse.Open(ctx, source.query(), request)
	return queryStream{decoder, request.Name}, err
}

func (s queryStream) fields() []arrow.Field { return s.decoder.Fields() }

func (s queryStream) next() (*Batch, error) {
	chunk, err := s.decoder.Next()
	if err != nil {
		return nil, err
	}
	return &Batch{name: s.name, fields: s.fields(), chunk: *chunk}, nil
}

func (s queryStream) progress() (done, total int64) { return int64(s.decoder.Done()), 0 }

func (s queryStream) close() error { return s.decoder.Close() }

// RowNotes counts the rows that a job could not use, by reason, with examples of their numbers. Its zero value is ready.
type RowNotes = tabular.Notes

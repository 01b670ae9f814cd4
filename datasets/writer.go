package datasets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Destination names where a table goes.
type Destination struct {
	// Path is a file, "-" for standard output, or "clickhouse:TABLE".
	Path string
	// Format is as in Source. By default it follows the extension; standard output is CSV.
	Format string
	// Input is what the rows were made from. It is never overwritten. In ClickHouse, its path and window
	// name the rows that a later run replaces.
	Input Source
	// ID names the column that identifies a row. ClickHouse needs one, unless Append is set.
	ID string
	// Append adds each Write's rows to a ClickHouse table at once and replaces none, as a log needs.
	Append bool
	// Stdout takes the place of os.Stdout.
	Stdout io.Writer
}

// IsClickHouse reports whether the destination is a ClickHouse table.
func (d Destination) IsClickHouse() bool { return strings.HasPrefix(d.Path, clickHousePrefix) }

// Check refuses a destination that cannot work, before any costly step. It writes nothing and opens no connection.
func (d Destination) Check() error {
	if d.IsClickHouse() {
		return d.checkTable()
	}
	_, err := d.checkFile()
	return err
}

// sink stores a table.
type sink interface {
	// write takes the same columns at each call.
	write(columns []outputColumn) error
	commit() error
	abort()
}

// Writer writes a table whole or not at all; only standard output shows rows before Commit. Use it from one goroutine.
type Writer struct {
	ctx   context.Context
	sink  sink
	log   bool
	given []string // the names at the first Write
	names []string // the names as written
	err   error
}

// Create starts a table. Defer Abort, write, then Commit.
func Create(ctx context.Context, destination Destination) (*Writer, error) {
	create := createFile
	if destination.IsClickHouse() {
		create = createClickHouse
	}
	sink, err := create(ctx, destination)
	if err != nil {
		return nil, err
	}
	return &Writer{ctx: ctx, sink: sink, log: destination.Append}, nil
}

// WriteTable writes a table that is all in memory.
func WriteTable(ctx context.Context, destination Destination, values ...Values) error {
	writer, err := Create(ctx, destination)
	if err != nil {
		return err
	}
	defer writer.Abort()
	if err := writer.Write(values...); err != nil {
		return err
	}
	return writer.Commit()
}

// Write adds rows. Every call has the same columns, all of one length; a length of 0 still gives the header.
// A kept column whose name is taken by a new one becomes input_NAME.
func (w *Writer) Write(values ...Values) error {
	if w.err != nil {
		return w.err
	}
	err := w.write(values)
	if !w.log { // A log outlives a failed write.
		w.err = err
	}
	return err
}

func (w *Writer) write(values []Values) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	var columns []outputColumn
	var given []string
	for _, group := range values {
		for _, column := range group.columns {
			columns, given = append(columns, column), append(given, column.field.Name)
			if have, want := column.values.Len(), columns[0].values.Len(); have != want {
				return fmt.Errorf("datasets: column %q has %d rows, not %d", column.field.Name, have, want)
			}
		}
	}
	if w.names == nil {
		w.given, w.names = given, outputNames(columns)
	}
	if len(given) == 0 || !slices.Equal(given, w.given) {
		return fmt.Errorf("datasets: the columns %q are not those of the first write, %q", given, w.given)
	}
	for i := range columns {
		columns[i].field.Name = w.names[i]
	}
	return w.sink.write(columns)
}

func outputNames(columns []outputColumn) []string {
	added, taken := map[string]bool{}, map[string]bool{}
	for _, column := range columns {
		name := foldName(column.field.Name)
		taken[name], added[name] = true, added[name] || !column.kept
	}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.field.Name
		if column.kept && added[foldName(names[i])] {
			for taken[foldName(names[i])] {
				names[i] = "input_" + strings.TrimSpace(names[i])
			}
			taken[foldName(names[i])] = true
		}
	}
	return names
}

// Commit makes the table visible, unless a Write has failed.
func (w *Writer) Commit() error {
	defer w.Abort()
	if w.err != nil {
		return w.err
	}
	if w.names == nil && !w.log {
		return errors.New("datasets: nothing was written, not even a header")
	}
	if err := w.ctx.Err(); err != nil {
		return err
	}
	return w.sink.commit()
}

// Abort throws away whatever is not committed.
func (w *Writer) Abort() {
	if w.sink != nil {
		w.sink.abort()
		w.sink = nil
	}
	if w.err == nil {
		w.err = errors.New("datasets: the writer is closed")
	}
}

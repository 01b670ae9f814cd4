package datasets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets/clickhouse"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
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
func (d Destination) IsClickHouse() bool { return strings.HasPrefix(d.Path, clickhouse.Prefix) }

// Check refuses a destination that cannot work, before any costly step. It writes nothing and opens no connection.
func (d Destination) Check() error {
	if d.IsClickHouse() {
		return d.table().Check()
	}
	if InMemory(d.Path) {
		return nil
	}
	_, err := d.checkFile()
	return err
}

func (d Destination) table() clickhouse.Destination {
	input := d.Input.Absolute().query()
	switch {
	case d.Input.IsClickHouse():
	case d.Input.IsStdin() || InMemory(input.Path) || isDevice(input.Path):
		input.Path = ""
	case d.Input.Sheet != "" && input.Path != "":
		input.Path += "\x00" + tabular.FoldName(d.Input.Sheet)
	}
	return clickhouse.Destination{Path: d.Path, ID: d.ID, Append: d.Append, Input: input}
}

// Writer writes a table whole or not at all; only standard output shows rows before Commit. Use it from one goroutine.
type Writer struct {
	ctx            context.Context
	sink           tabular.Sink
	mayRepeatNames bool
	log            bool
	given          []string // the names at the first Write
	names          []string // the names as written
	err            error
}

// Create starts a table. Defer Abort, write, then Commit.
func Create(ctx context.Context, destination Destination) (*Writer, error) {
	if destination.IsClickHouse() {
		sink, err := clickhouse.Create(ctx, destination.table())
		if err != nil {
			return nil, err
		}
		return &Writer{ctx: ctx, sink: sink, log: destination.Append}, nil
	}
	if memory := memoryOf(destination.Path); memory != nil {
		return &Writer{ctx: ctx, sink: memory.create(destination)}, nil
	}
	sink, err := createFile(destination)
	if err != nil {
		return nil, err
	}
	return &Writer{ctx: ctx, sink: sink, mayRepeatNames: sink.format.mayRepeatNames}, nil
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
	var columns []tabular.Column
	var given []string
	for _, group := range values {
		for _, column := range group.columns {
			columns, given = append(columns, column), append(given, column.Field.Name)
			if have, want := column.Values.Len(), columns[0].Values.Len(); have != want {
				return fmt.Errorf("datasets: column %q has %d rows, not %d", column.Field.Name, have, want)
			}
		}
	}
	if w.names == nil {
		w.given, w.names = given, outputNames(columns)
		if !w.mayRepeatNames {
			numberRepeats(w.names)
		}
	}
	if len(given) == 0 || !slices.Equal(given, w.given) {
		return fmt.Errorf("datasets: the columns %q are not those of the first write, %q", given, w.given)
	}
	for i := range columns {
		columns[i].Field.Name = w.names[i]
	}
	return w.sink.Write(columns)
}

func outputNames(columns []tabular.Column) []string {
	added, taken := map[string]bool{}, map[string]bool{}
	for _, column := range columns {
		name := tabular.FoldName(column.Field.Name)
		taken[name], added[name] = true, added[name] || !column.Kept
	}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Field.Name
		if column.Kept && added[tabular.FoldName(names[i])] {
			for taken[tabular.FoldName(names[i])] {
				names[i] = "input_" + strings.TrimSpace(names[i])
			}
			taken[tabular.FoldName(names[i])] = true
		}
	}
	return names
}

// numberRepeats renames the second "Labels" to "Labels_2", and so on.
func numberRepeats(names []string) {
	taken, last := map[string]bool{}, map[string]int{}
	for _, name := range names {
		taken[name] = true
	}
	for i, name := range names {
		for last[name]++; last[name] > 1; last[name]++ {
			if names[i] = fmt.Sprintf("%s_%d", name, last[name]); !taken[names[i]] {
				break
			}
		}
		taken[names[i]] = true
	}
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
	return w.sink.Commit()
}

// Abort throws away whatever is not committed.
func (w *Writer) Abort() {
	if w.sink != nil {
		w.sink.Abort()
		w.sink = nil
	}
	if w.err == nil {
		w.err = errors.New("datasets: the writer is closed")
	}
}

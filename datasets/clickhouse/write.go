package clickhouse

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	driver "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"golang.org/x/sync/errgroup"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/usererr"
)

// insertBytes is how much is gathered for one INSERT, since each makes a part that the server must merge.
const insertBytes = 16 << 20

// sink fills a staging table, and on commit swaps its one partition into the target. A log goes straight in.
type sink struct {
	ctx         context.Context
	server      *server
	destination Destination
	target      tableName
	staging     tableName // zero for a log, and before the first write
	slot        slot
	columns     []namedType
	rows        uint64

	pending      []arrow.Record
	pendingBytes int64
	sending      errgroup.Group // at most one insert, which runs while the next is gathered
}

// Destination names a table, and where its rows come from.
type Destination struct {
	Path string // starts with Prefix
	// ID names the column that identifies a row. It is needed unless Append is set.
	ID string
	// Append adds each Write's rows at once and replaces none.
	Append bool
	// Input names the rows that a later run replaces: a file's absolute path or a query, or "" for a pipe.
	Input Query
}

// Check refuses a destination that cannot work. It opens no connection.
func (d Destination) Check() error {
	target, err := parseTableName(d.Path)
	if err != nil {
		return err
	}
	if d.ID == "" && !d.Append {
		return usererr.New("writing to %s needs a column that identifies each row", d.Path).Then("name it with --id")
	}
	if input, err := parseTableName(d.Input.Path); err == nil && strings.HasPrefix(d.Input.Path, Prefix) && input == target {
		return usererr.New("writing %s would change the input", d.Path).Then("give --out another table")
	}
	return nil
}

// Create connects, and checks that the table is Sluice's to write.
func Create(ctx context.Context, destination Destination) (tabular.Sink, error) {
	if err := destination.Check(); err != nil {
		return nil, err
	}
	target, err := parseTableName(destination.Path)
	if err != nil {
		return nil, err
	}
	ctx = withoutDeadline{ctx}
	server, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	if server.modern && !server.readOnly { // A buffered insert could land after the swap.
		ctx = driver.Context(ctx, driver.WithSettings(driver.Settings{"async_insert": 0}))
	}
	s := &sink{ctx: ctx, server: server, destination: destination, target: target}
	if err := s.checkOwnership(); err != nil {
		s.Abort()
		return nil, s.explain(err)
	}
	return s, nil
}

func (s *sink) explain(err error) error {
	return s.server.explain("write "+s.destination.Path, err)
}

func (s *sink) Write(columns []tabular.Column) error {
	id := slices.IndexFunc(columns, func(c tabular.Column) bool {
		return tabular.FoldName(c.Field.Name) == tabular.FoldName(s.destination.ID)
	})
	if s.destination.Append {
		id = -1
	} else if id < 0 {
		return usererr.New("the output has no column %q to identify its rows", s.destination.ID).Then("name one of its columns with --id")
	} else if s.columns == nil {
		s.slot = slotOf(s.destination.Input, columns[id])
	}
	record, types, err := s.convert(columns, id)
	if err != nil {
		return err
	}
	if s.columns == nil {
		if err := s.prepareTables(types, id); err != nil {
			return s.explain(err)
		}
		s.columns = types
	}
	if record.NumRows() == 0 {
		return nil
	}
	if s.destination.Append {
		return s.explain(s.insert(s.target, []arrow.Record{record}))
	}
	s.pending, s.rows = append(s.pending, record), s.rows+uint64(record.NumRows())
	if s.pendingBytes += recordBytes(record); s.pendingBytes < insertBytes {
		return nil
	}
	return s.explain(s.flush())
}

// convert gives the columns the types of the table, and adds Sluice's own.
func (s *sink) convert(columns []tabular.Column, id int) (arrow.Record, []namedType, error) {
	var types []namedType
	for i, column := range columns {
		name := column.Field.Name
		// The driver cuts the column list out of an INSERT by pattern, and misreads these even inside quotes.
		misread := strings.ContainsAny(name, "`\"\\()") || strings.ContainsFunc(name, unicode.IsControl)
		if name == "" || strings.HasPrefix(name, ownPrefix) || misread {
			return nil, nil, usererr.New("%q cannot be a column's name in ClickHouse", tabular.ListNames([]string{name})).
				Then("rename it: no quotes, brackets or backslashes, and no %s in front", ownPrefix)
		}
		if i == id {
			if row := slices.Index(column.Texts(), ""); row >= 0 {
				return nil, nil, usererr.New("row %d of the output has no value in its id column, %q", s.rows+uint64(row)+1, name).
					Then("give every row an id, or name another column with --id")
			}
		}
		values, kind, err := s.server.writeAs(column)
		if err != nil {
			return nil, nil, err
		}
		if i != id && kind != "String" && !column.IsVectors() {
			kind = "Nullable(" + kind + ")"
		}
		columns[i], types = tabular.NewColumn(name, values), append(types, namedType{name, kind})
	}
	own, ownTypes := s.ownColumns(columns[0].Values.Len())
	return tabular.Record(append(columns, own...)), append(types, ownTypes...), nil
}

// ownColumns tell which run wrote a row, or when it was logged.
func (s *sink) ownColumns(rows int) ([]tabular.Column, []namedType) {
	constant := func(name string, kind arrow.DataType, value int64) tabular.Column {
		values := memory.NewBufferBytes(arrow.Int64Traits.CastToBytes(slices.Repeat([]int64{value}, rows)))
		return tabular.NewColumn(name, array.MakeFromData(array.NewData(kind, rows, []*memory.Buffer{nil, values}, nil, 0, 0)))
	}
	if s.destination.Append {
		return []tabular.Column{constant(loggedColumn, cells.TimeType, time.Now().UnixMicro())}, []namedType{{loggedColumn, "DateTime"}}
	}
	return []tabular.Column{
		constant(sourceColumn, arrow.PrimitiveTypes.Int64, s.slot.source),
		constant(startColumn, cells.TimeType, 1e6*s.slot.start), constant(endColumn, cells.TimeType, 1e6*s.slot.end),
	}, []namedType{{sourceColumn, "Int64"}, {startColumn, "DateTime"}, {endColumn, "DateTime"}}
}

func (s *sink) flush() error {
	if err := s.sending.Wait(); err != nil || len(s.pending) == 0 {
		return err
	}
	records := s.pending
	s.pending, s.pendingBytes = nil, 0
	s.sending.Go(func() error { return s.insert(s.staging, records) })
	return nil
}

func (s *sink) insert(table tableName, records []arrow.Record) (err error) {
	names := make([]string, len(s.columns))
	for i, column := range s.columns {
		names[i] = quoteName(column.name)
	}
	statement := fmt.Sprintf("INSERT INTO %s (%s)", table.sql(), strings.Join(names, ", "))
	if s.server.http {
		var body bytes.Buffer
		writer := ipc.NewWriter(&body, ipc.WithSchema(records[0].Schema()), ipc.WithAllocator(cells.Heap))
		for _, record := range records {
			err = errors.Join(err, writer.Write(record))
		}
		if err = errors.Join(err, writer.Close()); err != nil {
			return err
		}
		return s.server.conn.InsertFormat(s.ctx, "ArrowStream", statement, &body)
	}
	insert, err := s.server.conn.PrepareBatch(s.ctx, statement)
	if err != nil {
		return err
	}
	for _, record := range records {
		if err := appendNative(insert, record); err != nil {
			_ = insert.Abort() // The first error says more.
			return err
		}
	}
	return insert.Send()
}

func (s *sink) Commit() error {
	if s.destination.Append {
		return nil
	}
	if err := s.flush(); err != nil {
		return s.explain(err)
	}
	if err := s.sending.Wait(); err != nil {
		return s.explain(err)
	}
	return s.explain(s.swapIn())
}

func (s *sink) Abort() {
	_ = s.sending.Wait() // If it matters, Write or Commit has reported it.
	if s.staging != (tableName{}) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), 10*time.Second)
		defer cancel()
		_ = s.server.conn.Exec(withoutDeadline{ctx}, "DROP TABLE IF EXISTS "+s.staging.sql()) // Failing this, a later run sweeps it up.
	}
	_ = s.server.conn.Close() // Nothing is in flight.
}

// recordBytes is the size of a record whose columns are of the types that writeAs gives.
func recordBytes(record arrow.Record) (size int64) {
	for _, column := range record.Columns() {
		size += int64(arrow.Int64SizeBytes * column.Len())
		switch typed := column.(type) {
		case *array.String:
			size += int64(len(typed.ValueBytes()))
		case *array.List:
			size += int64(arrow.Float32SizeBytes * typed.ListValues().Len())
		}
	}
	return size
}

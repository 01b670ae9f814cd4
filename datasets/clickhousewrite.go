package datasets

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"golang.org/x/sync/errgroup"

	"github.com/sluiceml/sluice/internal/usererr"
)

// insertBytes is how much is gathered for one INSERT, since each makes a part that the server must merge.
const insertBytes = 16 << 20

// clickHouseSink fills a staging table, and on commit swaps its one partition into the target. A log goes straight in.
type clickHouseSink struct {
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

func (d Destination) checkTable() error {
	target, err := parseTableName(d.Path)
	if err != nil {
		return err
	}
	if d.ID == "" && !d.Append {
		return usererr.New("writing to %s needs a column that identifies each row", d.Path).Then("name it with --id")
	}
	if input, err := parseTableName(d.Input.Path); err == nil && d.Input.IsClickHouse() && input == target {
		return usererr.New("writing %s would change the input", d.Path).Then("give --out another table")
	}
	return nil
}

func createClickHouse(ctx context.Context, destination Destination) (sink, error) {
	if err := destination.checkTable(); err != nil {
		return nil, err
	}
	target, err := parseTableName(destination.Path)
	if err != nil {
		return nil, err
	}
	server, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	if server.modern && !server.readOnly { // A buffered insert could land after the swap.
		ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"async_insert": 0}))
	}
	s := &clickHouseSink{ctx: ctx, server: server, destination: destination, target: target}
	if err := s.checkOwnership(); err != nil {
		s.abort()
		return nil, s.explain(err)
	}
	return s, nil
}

func (s *clickHouseSink) explain(err error) error {
	return s.server.explain("write "+s.destination.Path, err)
}

func (s *clickHouseSink) write(columns []outputColumn) error {
	id := slices.IndexFunc(columns, func(c outputColumn) bool { return foldName(c.field.Name) == foldName(s.destination.ID) })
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
func (s *clickHouseSink) convert(columns []outputColumn, id int) (arrow.Record, []namedType, error) {
	var types []namedType
	for i, column := range columns {
		name := column.field.Name
		// The driver cuts the column list out of an INSERT by pattern, and misreads these even inside quotes.
		if name == "" || strings.HasPrefix(name, ownPrefix) || strings.ContainsAny(name, "`\"\\()") || strings.ContainsFunc(name, unicode.IsControl) {
			return nil, nil, usererr.New("%q cannot be a column's name in ClickHouse", listNames([]string{name})).
				Then("rename it: no quotes, brackets or backslashes, and no %s in front", ownPrefix)
		}
		if i == id {
			if row := slices.Index(texts(column.field, column.values), ""); row >= 0 {
				return nil, nil, usererr.New("row %d of the output has no value in its id column, %q", s.rows+uint64(row)+1, name).
					Then("give every row an id, or name another column with --id")
			}
		}
		values, kind, err := s.server.writeAs(column)
		if err != nil {
			return nil, nil, err
		}
		if i != id && kind != "String" {
			kind = "Nullable(" + kind + ")"
		}
		columns[i], types = newValues(name, values).columns[0], append(types, namedType{name, kind})
	}
	own, ownTypes := s.ownColumns(columns[0].values.Len())
	return recordOf(append(columns, own...)), append(types, ownTypes...), nil
}

// writeAs converts a column to one of a few types that every server has, and names that type.
func (s *server) writeAs(column outputColumn) (values arrow.Array, kind string, err error) {
	values = column.values
	switch id := values.DataType().ID(); {
	case id == arrow.UINT64:
		return values, "UInt64", nil
	case arrow.IsInteger(id):
		values, err = retype(values, arrow.PrimitiveTypes.Int64)
		return values, "Int64", err
	case arrow.IsFloating(id):
		values, err = retype(values, arrow.PrimitiveTypes.Float64)
		return values, "Float64", err
	case id == arrow.BOOL && s.modern:
		return values, "Bool", nil
	case id == arrow.BOOL:
		return bytesOfBools(values.(*array.Boolean)), "UInt8", nil
	case id == arrow.TIMESTAMP && s.modern:
		return values, "DateTime64(6, 'UTC')", nil
	case id == arrow.TIMESTAMP:
		return values, "DateTime", nil
	case column.field.Metadata.FindKey(uuidKey) >= 0 && values.NullN() == 0:
		return values, "UUID", nil
	default:
		return textArray(texts(column.field, values)), "String", nil
	}
}

func bytesOfBools(values *array.Boolean) arrow.Array {
	builder := array.NewUint8Builder(heap)
	for i := range values.Len() {
		var value uint8
		if values.Value(i) {
			value = 1
		}
		appendUnless(builder, value, values.IsNull(i))
	}
	return builder.NewArray()
}

// ownColumns tell which run wrote a row, or when it was logged.
func (s *clickHouseSink) ownColumns(rows int) ([]outputColumn, []namedType) {
	constant := func(name string, t time.Time) []outputColumn {
		return Time(name, slices.Repeat([]time.Time{t}, rows)).columns
	}
	if s.destination.Append {
		return constant(loggedColumn, time.Now()), []namedType{{loggedColumn, "DateTime"}}
	}
	return slices.Concat(
		Integer(sourceColumn, slices.Repeat([]int64{s.slot.source}, rows)).columns,
		constant(startColumn, time.Unix(s.slot.start, 0)), constant(endColumn, time.Unix(s.slot.end, 0)),
	), []namedType{{sourceColumn, "Int64"}, {startColumn, "DateTime"}, {endColumn, "DateTime"}}
}

func (s *clickHouseSink) flush() error {
	if err := s.sending.Wait(); err != nil || len(s.pending) == 0 {
		return err
	}
	records := s.pending
	s.pending, s.pendingBytes = nil, 0
	s.sending.Go(func() error { return s.insert(s.staging, records) })
	return nil
}

func (s *clickHouseSink) insert(table tableName, records []arrow.Record) (err error) {
	names := make([]string, len(s.columns))
	for i, column := range s.columns {
		names[i] = quoteName(column.name)
	}
	statement := fmt.Sprintf("INSERT INTO %s (%s)", table.sql(), strings.Join(names, ", "))
	if s.server.http {
		var body bytes.Buffer
		writer := ipc.NewWriter(&body, ipc.WithSchema(records[0].Schema()), ipc.WithAllocator(heap))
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

func (s *clickHouseSink) commit() error {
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

func (s *clickHouseSink) abort() {
	_ = s.sending.Wait() // If it matters, write or commit has reported it.
	if s.staging != (tableName{}) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), 10*time.Second)
		defer cancel()
		_ = s.server.conn.Exec(ctx, "DROP TABLE IF EXISTS "+s.staging.sql()) // Failing this, a later run sweeps it up.
	}
	_ = s.server.conn.Close() // Nothing is in flight.
}

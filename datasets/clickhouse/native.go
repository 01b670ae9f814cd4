package clickhouse

import (
	"cmp"
	"io"
	"strings"
	"time"

	protocol "github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
)

// nativeScanner turns the rows of the native protocol, which has no Arrow, into records.
type nativeScanner struct {
	rows    protocol.Rows
	builder *array.RecordBuilder
	targets []any
	keep    []func() // each appends its target to its column
	bytes   int
}

func newNativeScanner(rows protocol.Rows, schema *arrow.Schema) *nativeScanner {
	s := &nativeScanner{rows: rows, builder: array.NewRecordBuilder(cells.Heap, schema)}
	for _, column := range s.builder.Fields() {
		switch builder := column.(type) {
		case *array.Int64Builder:
			scanInto(s, builder, builder.Append)
		case *array.Uint64Builder:
			scanInto(s, builder, builder.Append)
		case *array.Float64Builder:
			scanInto(s, builder, builder.Append)
		case *array.BooleanBuilder:
			scanInto(s, builder, builder.Append)
		case *array.TimestampBuilder:
			scanInto(s, builder, func(t time.Time) { builder.Append(arrow.Timestamp(t.UnixMicro())) })
		case *array.StringBuilder:
			scanInto(s, builder, func(text string) { s.addText(builder, text) })
		case *array.ListBuilder:
			scanInto(s, builder, func(items []string) {
				builder.Append(true)
				for _, item := range items {
					s.addText(builder.ValueBuilder().(*array.StringBuilder), item)
				}
			})
		}
	}
	return s
}

// scanInto adds the target for the next column.
func scanInto[T any](s *nativeScanner, builder array.Builder, add func(T)) {
	// The driver's own Nullable is false inside LowCardinality, where a NULL leaves a plain target as it was.
	nullable := strings.Contains(s.rows.ColumnTypes()[len(s.targets)].DatabaseTypeName(), "Nullable(")
	if _, isList := builder.(*array.ListBuilder); isList || !nullable {
		var value T
		s.targets, s.keep = append(s.targets, &value), append(s.keep, func() { add(value) })
		return
	}
	var value *T
	s.targets, s.keep = append(s.targets, &value), append(s.keep, func() {
		if value == nil {
			builder.AppendNull()
		} else {
			add(*value)
		}
		value = nil
	})
}

func (s *nativeScanner) addText(builder *array.StringBuilder, text string) {
	builder.Append(text)
	s.bytes += len(text)
}

func (s *nativeScanner) read() (arrow.Record, error) {
	s.builder.Reserve(tabular.BatchRows)
	count := 0
	for s.bytes = 0; count < tabular.BatchRows && s.bytes < tabular.BatchBytes && s.rows.Next(); count++ {
		if err := s.rows.Scan(s.targets...); err != nil {
			return nil, err
		}
		for _, keep := range s.keep {
			keep()
		}
	}
	if err := s.rows.Err(); err != nil || count == 0 {
		return nil, cmp.Or(err, io.EOF)
	}
	return s.builder.NewRecord(), nil
}

// appendNative adds a record, whose columns are of the types that writeAs gives, to an insert.
func appendNative(insert protocol.Batch, record arrow.Record) error {
	for i, values := range record.Columns() {
		var column any
		switch typed := values.(type) {
		case *array.Int64:
			column = optional(typed, typed.Value)
		case *array.Uint64:
			column = optional(typed, typed.Value)
		case *array.Uint8:
			column = optional(typed, typed.Value)
		case *array.Float64:
			column = optional(typed, typed.Value)
		case *array.Boolean:
			column = optional(typed, typed.Value)
		case *array.Timestamp:
			column = optional(typed, func(row int) time.Time { return cells.TimeAt(typed, row) })
		case *array.List:
			items := typed.ListValues().(*array.Float32).Float32Values()
			column = optional(typed, func(row int) []float32 {
				start, end := typed.ValueOffsets(row)
				return items[start:end]
			})
		default:
			column = cells.Texts(arrow.Field{}, values)
		}
		if err := insert.Column(i).Append(column); err != nil {
			return err
		}
	}
	return nil
}

// optional returns a column as []T, or as []*T if it has nulls.
func optional[T any](values arrow.Array, at func(int) T) any {
	plain := make([]T, values.Len())
	for i := range plain {
		plain[i] = at(i)
	}
	if values.NullN() == 0 {
		return plain
	}
	pointers := make([]*T, len(plain))
	for i := range plain {
		if values.IsValid(i) {
			pointers[i] = &plain[i]
		}
	}
	return pointers
}

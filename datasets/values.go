package datasets

import (
	"math"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/models/text"
)

// Values is one or more columns for Writer.Write. Its constructors copy their slices, and are safe on any goroutine.
// The zero Values has no columns, which suits an optional one.
type Values struct{ columns []tabular.Column }

// Keep passes an input column on with its type, or its spelling if it came from text.
func Keep(batch *Batch, column Column) Values {
	return Values{[]tabular.Column{{Field: batch.fields[column], Values: batch.values(column), Kept: true, From: int(column)}}}
}

// KeepAll passes every input column on.
func KeepAll(batch *Batch) Values {
	var all Values
	for column := range batch.fields {
		all.columns = append(all.columns, Keep(batch, Column(column)).columns...)
	}
	return all
}

// Replace returns the same columns with other text in one of the kept ones.
func (v Values) Replace(column Column, values []string) Values {
	columns := slices.Clone(v.columns)
	for i, old := range columns {
		if old.Kept && old.From == int(column) {
			columns[i].Field, columns[i].Values = cells.TextField(old.Field.Name), cells.TextArray(values)
			columns[i].Edited = true
		}
	}
	return Values{columns}
}

// Take returns the same columns with only some of their rows.
func (v Values) Take(rows []int) (_ Values, err error) {
	columns := slices.Clone(v.columns)
	for i := 0; i < len(columns) && err == nil; i++ {
		columns[i].Subset = true
		parts := []arrow.Array{array.NewSlice(columns[i].Values, 0, 0)}
		for _, row := range rows {
			parts = append(parts, array.NewSlice(columns[i].Values, int64(row), int64(row)+1))
		}
		if columns[i].Values = parts[0]; len(rows) > 0 {
			columns[i].Values, err = array.Concatenate(parts[1:], cells.Heap)
		}
	}
	return Values{columns}, err
}

func newValues(name string, values arrow.Array) Values {
	return Values{[]tabular.Column{tabular.NewColumn(name, values)}}
}

// Text is a new column of strings.
func Text(name string, values []string) Values { return newValues(name, cells.TextArray(values)) }

// Number is a new column of numbers, in which NaN is missing. Round them first: every digit is written.
func Number(name string, values []float64) Values {
	builder := array.NewFloat64Builder(cells.Heap)
	builder.Reserve(len(values))
	for _, value := range values {
		cells.AppendUnless(builder, value, math.IsNaN(value))
	}
	return newValues(name, builder.NewArray())
}

// Integer is a new column of whole numbers.
func Integer[T int | int32 | int64](name string, values []T) Values {
	builder := array.NewInt64Builder(cells.Heap)
	builder.Reserve(len(values))
	for _, value := range values {
		builder.Append(int64(value))
	}
	return newValues(name, builder.NewArray())
}

// Bool is a new column of true and false.
func Bool(name string, values []bool) Values {
	builder := array.NewBooleanBuilder(cells.Heap)
	builder.AppendValues(values, nil)
	return newValues(name, builder.NewArray())
}

// Time is a new column of times, in which the zero Time is missing.
func Time(name string, values []time.Time) Values {
	builder := array.NewTimestampBuilder(cells.Heap, cells.TimeType)
	for _, value := range values {
		cells.AppendUnless(builder, arrow.Timestamp(value.UnixMicro()), value.IsZero())
	}
	return newValues(name, builder.NewArray())
}

// SpanList is a new column of spans: a list of structs in Parquet and Arrow, and JSON elsewhere.
func SpanList(name string, values [][]text.Span) Values {
	lists := array.NewListBuilder(cells.Heap, arrow.StructOf(
		arrow.Field{Name: "start", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
		arrow.Field{Name: "end", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
		cells.TextField("label"),
		arrow.Field{Name: "confidence", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
	))
	items := lists.ValueBuilder().(*array.StructBuilder)
	for _, spans := range values {
		lists.Append(true)
		for _, span := range spans {
			items.Append(true)
			items.FieldBuilder(0).(*array.Int64Builder).Append(int64(span.Start))
			items.FieldBuilder(1).(*array.Int64Builder).Append(int64(span.End))
			items.FieldBuilder(2).(*array.StringBuilder).Append(span.Label)
			cells.AppendUnless(items.FieldBuilder(3).(*array.Float64Builder), span.Confidence, span.Confidence == 0)
		}
	}
	return newValues(name, lists.NewArray())
}

// TextList is a new column of lists of strings.
func TextList(name string, values [][]string) Values {
	lists := array.NewListBuilder(cells.Heap, cells.TextField(name).Type)
	items := lists.ValueBuilder().(*array.StringBuilder)
	for _, list := range values {
		lists.Append(true)
		items.AppendValues(list, nil)
	}
	return newValues(name, lists.NewArray())
}

// Override returns the same columns, with those of others in place of the ones that have their names.
func (v Values) Override(others Values) Values {
	columns := slices.Clone(v.columns)
	for _, other := range others.columns {
		if i := slices.IndexFunc(columns, func(c tabular.Column) bool { return c.Field.Name == other.Field.Name }); i >= 0 {
			columns[i] = other
		}
	}
	return Values{columns}
}

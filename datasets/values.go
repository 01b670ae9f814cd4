package datasets

import (
	"math"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// Values is one or more columns for Writer.Write. Its constructors copy their slices, and are safe on any goroutine.
// The zero Values has no columns, which suits an optional one.
type Values struct{ columns []outputColumn }

type outputColumn struct {
	field  arrow.Field
	values arrow.Array
	kept   bool
	from   Column // if kept
}

// Keep passes an input column on with its type, or its spelling if it came from text.
func Keep(batch *Batch, column Column) Values {
	return Values{[]outputColumn{{field: batch.fields[column], values: batch.columns[column], kept: true, from: column}}}
}

// KeepAll passes every input column on.
func KeepAll(batch *Batch) Values {
	var all Values
	for column := range batch.columns {
		all.columns = append(all.columns, Keep(batch, Column(column)).columns...)
	}
	return all
}

// Replace returns the same columns with other text in one of the kept ones.
func (v Values) Replace(column Column, values []string) Values {
	columns := slices.Clone(v.columns)
	for i, old := range columns {
		if old.kept && old.from == column {
			columns[i].field, columns[i].values = textField(old.field.Name), textArray(values)
		}
	}
	return Values{columns}
}

func newValues(name string, values arrow.Array) Values {
	return Values{[]outputColumn{{field: arrow.Field{Name: name, Type: values.DataType(), Nullable: true}, values: values}}}
}

// Text is a new column of strings.
func Text(name string, values []string) Values { return newValues(name, textArray(values)) }

// Number is a new column of numbers, in which NaN is missing. Round them first: every digit is written.
func Number(name string, values []float64) Values {
	builder := array.NewFloat64Builder(heap)
	builder.Reserve(len(values))
	for _, value := range values {
		appendUnless(builder, value, math.IsNaN(value))
	}
	return newValues(name, builder.NewArray())
}

// Integer is a new column of whole numbers.
func Integer[T int | int32 | int64](name string, values []T) Values {
	builder := array.NewInt64Builder(heap)
	builder.Reserve(len(values))
	for _, value := range values {
		builder.Append(int64(value))
	}
	return newValues(name, builder.NewArray())
}

// Bool is a new column of true and false.
func Bool(name string, values []bool) Values {
	builder := array.NewBooleanBuilder(heap)
	builder.AppendValues(values, nil)
	return newValues(name, builder.NewArray())
}

var timestampType = &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}

// Time is a new column of times, in which the zero Time is missing.
func Time(name string, values []time.Time) Values {
	builder := array.NewTimestampBuilder(heap, timestampType)
	for _, value := range values {
		appendUnless(builder, arrow.Timestamp(value.UnixMicro()), value.IsZero())
	}
	return newValues(name, builder.NewArray())
}

// SpanList is a new column of spans: a list of structs in Parquet and Arrow, and JSON elsewhere.
func SpanList(name string, values [][]Span) Values {
	lists := array.NewListBuilder(heap, arrow.StructOf(
		arrow.Field{Name: "start", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
		arrow.Field{Name: "end", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
		textField("label"),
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
			appendUnless(items.FieldBuilder(3).(*array.Float64Builder), span.Confidence, span.Confidence == 0)
		}
	}
	return newValues(name, lists.NewArray())
}

func appendUnless[T any](builder interface {
	Append(T)
	AppendNull()
}, value T, missing bool) {
	if missing {
		builder.AppendNull()
	} else {
		builder.Append(value)
	}
}

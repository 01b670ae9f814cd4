package datasets

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// Lists gathers one list of numbers for each row. Its zero value has no rows.
type Lists[T int32 | float32] struct {
	items []T
	ends  []int32
}

// Vectors returns lists of one length. It takes over items, which is (rows, width).
func Vectors(items []float32, width int) Lists[float32] {
	ends := make([]int32, len(items)/width)
	for row := range ends {
		ends[row] = int32((row + 1) * width)
	}
	return Lists[float32]{items, ends}
}

// Add copies the next row's list.
func (l *Lists[T]) Add(list []T) {
	l.items = append(l.items, list...)
	l.ends = append(l.ends, int32(len(l.items)))
}

// Values is the lists as a new column: a list in Parquet and Arrow, and JSON in text. In ClickHouse, lists of float32
// are Array(Float32).
func (l Lists[T]) Values(name string) Values {
	kind, offsets := arrow.GetDataType[T](), append([]int32{0}, l.ends...)
	items := array.NewData(kind, len(l.items), []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(l.items))}, nil, 0, 0)
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(offsets))}
	return newValues(name, array.NewListData(array.NewData(arrow.ListOf(kind), len(l.ends), buffers, []arrow.ArrayData{items}, 0, 0)))
}

// ListsIn reads a column that Lists.Values made. The lists share the batch's memory.
func ListsIn[T int32 | float32](batch *Batch, column Column) func(row int) []T {
	lists := batch.values(column).(*array.List)
	items := arrow.GetValues[T](lists.ListValues().Data(), 1)
	return func(row int) []T {
		start, end := lists.ValueOffsets(row)
		return items[start:end]
	}
}

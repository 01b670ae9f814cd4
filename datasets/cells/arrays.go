// Package cells holds what every table format shares about single values: how a cell of any Arrow type is written as text (its
// spelling), and how text is read as a number, a time, a duration or a list.
package cells

import (
	"errors"
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// Heap backs every array. Nothing that reaches a batch is ever released, so the garbage collector owns it.
var Heap memory.Allocator = boundedAllocator{memory.NewGoAllocator()}

// MaxBlockBytes bounds one buffer.
const MaxBlockBytes = math.MaxInt32

// ErrBlockTooLarge is the panic of Heap, which Arrow's readers, or ours, turn into an error.
var ErrBlockTooLarge = errors.New("it has a single block of more than 2 GiB")

// boundedAllocator keeps a corrupt length in a file from exhausting memory, which no recover would catch.
type boundedAllocator struct{ memory.Allocator }

func (a boundedAllocator) Allocate(size int) []byte { return a.Allocator.Allocate(bounded(size)) }

func (a boundedAllocator) Reallocate(size int, old []byte) []byte {
	return a.Allocator.Reallocate(bounded(size), old)
}

func bounded(size int) int {
	if size > MaxBlockBytes {
		panic(ErrBlockTooLarge)
	}
	return size
}

// Origin says what a column of strings was in its source. It is kept in the field's metadata.
type Origin string

const (
	// RawJSON cells are JSON values as their file spelled them, or "" where absent.
	RawJSON Origin = "sluice.json"
	// Bytes cells need not be UTF-8.
	Bytes Origin = "sluice.bytes"
	// UUID cells go back into ClickHouse as UUIDs, so that an output table can be joined to its source with no cast.
	UUID Origin = "sluice.uuid"
)

// Field returns a text field of this origin.
func (o Origin) Field(name string) arrow.Field {
	field := TextField(name)
	field.Metadata = arrow.NewMetadata([]string{string(o)}, []string{"true"})
	return field
}

// Of reports whether a field has this origin.
func (o Origin) Of(field arrow.Field) bool { return field.Metadata.FindKey(string(o)) >= 0 }

// TextField returns the field of a column of strings.
func TextField(name string) arrow.Field {
	return arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
}

// TextBuilder builds an Arrow string array with no nulls, and none of the cost of a validity bitmap.
type TextBuilder struct {
	data    []byte
	offsets []int32
}

// NewTextBuilder returns a builder with room for so many rows and bytes.
func NewTextBuilder(rows, bytes int) TextBuilder {
	return TextBuilder{data: make([]byte, 0, bytes), offsets: make([]int32, 1, rows+1)}
}

// AddText copies a cell into a builder.
func AddText[T string | []byte](b *TextBuilder, cell T) {
	b.data = append(b.data, cell...)
	b.offsets = append(b.offsets, int32(len(b.data)))
}

// Bytes returns the size of the cells so far.
func (b *TextBuilder) Bytes() int { return len(b.data) }

// Array returns the cells, after which the builder must not be used.
func (b *TextBuilder) Array() arrow.Array {
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(b.offsets)), memory.NewBufferBytes(b.data)}
	return array.NewStringData(array.NewData(arrow.BinaryTypes.String, len(b.offsets)-1, buffers, nil, 0, 0))
}

// TextArray copies strings into an array.
func TextArray(values []string) arrow.Array {
	size := 0
	for _, value := range values {
		size += len(value)
	}
	builder := NewTextBuilder(len(values), size)
	for _, value := range values {
		AddText(&builder, value)
	}
	return builder.Array()
}

// Builder is an Arrow builder of T.
type Builder[T any] interface {
	Append(T)
	AppendNull()
	NewArray() arrow.Array
}

// AppendUnless appends a value, or a null if it is missing.
func AppendUnless[T any](builder Builder[T], value T, missing bool) {
	if missing {
		builder.AppendNull()
	} else {
		builder.Append(value)
	}
}

// Convert builds an array with the length and the nulls of another, and the values that at gives.
func Convert[T any](from arrow.Array, builder Builder[T], at func(i int) T) arrow.Array {
	for i := range from.Len() {
		if from.IsNull(i) {
			builder.AppendNull()
		} else {
			builder.Append(at(i))
		}
	}
	return builder.NewArray()
}

// TimeType is that of the times that Sluice makes.
var TimeType = &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}

// Package tabular is the interface between package datasets and its formats: what a decoder is asked and yields, what an encoder
// is given, and the limits and messages that they share.
package tabular

import (
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/sluiceml/sluice/datasets/cells"
)

// Request is what a job asks of a decoder.
type Request struct {
	// Name is the table's, for messages.
	Name string
	// Named has the folded names of the columns that the job names.
	Named map[string]bool
	// Wants reports whether a column is to be decoded. Once it has said no, it never says yes again.
	Wants  func(arrow.Field) bool
	Header HeaderRows
	Notes  *Notes
}

// Decoder reads one table of one format. One that holds resources is also an io.Closer.
type Decoder interface {
	Fields() []arrow.Field
	// Next returns at least one row, or io.EOF.
	Next() (*Chunk, error)
}

// Indexed is a Decoder that does not read its file from start to end.
type Indexed interface {
	// Share is how much of the table has been read, from 0 to 1.
	Share() float64
}

// Input is the bytes of a file or pipe.
type Input interface {
	io.Reader
	// Head returns up to n of the next bytes, and leaves them to be read.
	Head(n int) []byte
	// Whole returns all the bytes for random access.
	Whole() (*io.SectionReader, error)
}

// Chunk is a run of decoded rows.
type Chunk struct {
	Columns  []arrow.Array // nil for one that was not wanted
	Length   int
	Rows     []int // the rows' numbers, or nil if they count up from FirstRow
	FirstRow int
	Totals   []int // the numbers of those that look like rows of totals
	// Fractions has the cells of text that were stored as numbers, and so have a point whatever the text around them has.
	Fractions map[Place]bool
}

// Place is a cell's row number and its column's name.
type Place struct {
	Row    int
	Column string
}

// Encoder writes one table of one format. One that holds resources is also an io.Closer.
type Encoder interface {
	// Write takes the same columns at each call, and may change the slice.
	Write(columns []Column) error
	Finish() error
}

// Sink stores one table, whole or not at all.
type Sink interface {
	// Write is as in Encoder.
	Write(columns []Column) error
	Commit() error
	// Abort frees the sink, and throws away what is not committed.
	Abort()
}

// Column is a batch's part of an output column.
type Column struct {
	Field  arrow.Field
	Values arrow.Array
	Kept   bool // it comes from the input
	From   int  // its place there, if it is kept
}

// NewColumn returns a column that is not kept.
func NewColumn(name string, values arrow.Array) Column {
	return Column{Field: arrow.Field{Name: name, Type: values.DataType(), Nullable: true}, Values: values}
}

// IsVectors reports whether a job has made the column, as lists of float32.
func (c Column) IsVectors() bool {
	lists, ok := c.Field.Type.(*arrow.ListType)
	return ok && !c.Kept && lists.Elem().ID() == arrow.FLOAT32
}

// Texts spells the column's cells.
func (c Column) Texts() []string { return cells.Texts(c.Field, c.Values) }

// Record joins columns.
func Record(columns []Column) arrow.Record {
	fields, arrays := make([]arrow.Field, len(columns)), make([]arrow.Array, len(columns))
	for i, column := range columns {
		fields[i], arrays[i] = NewColumn(column.Field.Name, column.Values).Field, column.Values
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), arrays, int64(arrays[0].Len()))
}

package datasets

import (
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// textColumn builds an Arrow string array with no nulls, and none of the cost of a validity bitmap.
type textColumn struct {
	data    []byte
	offsets []int32
}

func newTextColumn(rows, bytes int) textColumn {
	return textColumn{data: make([]byte, 0, bytes), offsets: make([]int32, 1, rows+1)}
}

func addCell[T string | []byte](c *textColumn, cell T) {
	c.data = append(c.data, cell...)
	c.offsets = append(c.offsets, int32(len(c.data)))
}

func (c *textColumn) array() arrow.Array {
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(c.offsets)), memory.NewBufferBytes(c.data)}
	return array.NewStringData(array.NewData(arrow.BinaryTypes.String, len(c.offsets)-1, buffers, nil, 0, 0))
}

func textArray(values []string) arrow.Array {
	size := 0
	for _, value := range values {
		size += len(value)
	}
	column := newTextColumn(len(values), size)
	for _, value := range values {
		addCell(&column, value)
	}
	return column.array()
}

func textField(name string) arrow.Field {
	return arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
}

// textBatcher gathers rows of text cells into batches.
type textBatcher struct {
	schema  []arrow.Field
	columns []textColumn
	rows    []int
	bytes   int
}

func newTextBatcher(schema []arrow.Field) *textBatcher {
	b := &textBatcher{schema: schema, columns: make([]textColumn, len(schema))}
	for i := range b.columns {
		b.columns[i] = newTextColumn(0, 0)
	}
	return b
}

func (b *textBatcher) fields() []arrow.Field { return b.schema }

// add copies a row. Missing cells are empty, and cells past the last column are left out.
func (b *textBatcher) add(row int, cells [][]byte) {
	const offsetBytes = 4
	for i := range b.columns {
		var cell []byte
		if i < len(cells) {
			cell = cells[i]
		}
		addCell(&b.columns[i], cell)
		b.bytes += len(cell) + offsetBytes
	}
	b.rows = append(b.rows, row)
}

// fill calls readRow, which adds a row or none, until the batch is full or readRow returns io.EOF.
func (b *textBatcher) fill(readRow func() error) (*Batch, error) {
	for len(b.rows) < batchRows && b.bytes < batchBytes {
		if err := readRow(); err == io.EOF && len(b.rows) > 0 {
			break
		} else if err != nil {
			return nil, err
		}
	}
	batch := &Batch{length: len(b.rows), rows: b.rows}
	for i, column := range b.columns {
		batch.columns = append(batch.columns, column.array())
		b.columns[i] = newTextColumn(len(b.rows), len(column.data)+len(column.data)/8) // The next batch will be much like this one.
	}
	b.rows, b.bytes = make([]int, 0, len(b.rows)), 0
	return batch, nil
}

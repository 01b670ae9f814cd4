package tabular

import (
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/sluiceml/sluice/datasets/cells"
)

// Batcher gathers rows of text into chunks.
type Batcher struct {
	fields  []arrow.Field
	wants   func(arrow.Field) bool
	columns []batchedColumn // the wanted ones
	rows    []int
	totals  []int
	bytes   int
}

type batchedColumn struct {
	place int
	cells.TextBuilder
}

// NewBatcher returns a batcher for those of the fields that are wanted.
func (r Request) NewBatcher(fields []arrow.Field) *Batcher {
	b := &Batcher{fields: fields, wants: r.Wants}
	for i, field := range fields {
		if r.Wants(field) {
			b.columns = append(b.columns, batchedColumn{i, cells.NewTextBuilder(0, 0)})
		}
	}
	return b
}

// Fields returns all the fields, wanted or not.
func (b *Batcher) Fields() []arrow.Field { return b.fields }

// Add copies a row. Missing cells are empty, and cells past the last column are left out.
func (b *Batcher) Add(row int, texts [][]byte) {
	for i := range b.columns {
		var cell []byte
		if place := b.columns[i].place; place < len(texts) {
			cell = texts[place]
		}
		cells.AddText(&b.columns[i].TextBuilder, cell)
		b.bytes += len(cell) + arrow.Int32SizeBytes
	}
	b.rows = append(b.rows, row)
}

// Fill calls readRow, which adds a row or none, until the chunk is full or readRow returns io.EOF.
func (b *Batcher) Fill(readRow func() error) (*Chunk, error) {
	b.columns = slices.DeleteFunc(b.columns, func(column batchedColumn) bool { return !b.wants(b.fields[column.place]) })
	for len(b.rows) < BatchRows && b.bytes < BatchBytes {
		if err := readRow(); err == io.EOF && len(b.rows) > 0 {
			break
		} else if err != nil {
			return nil, err
		}
	}
	chunk := &Chunk{Columns: make([]arrow.Array, len(b.fields)), Length: len(b.rows), Rows: b.rows, Totals: b.totals}
	for i, column := range b.columns {
		chunk.Columns[column.place] = column.Array()
		expected := column.Bytes() + column.Bytes()/8 // The next chunk will be much like this one.
		b.columns[i].TextBuilder = cells.NewTextBuilder(len(b.rows), expected)
	}
	b.rows, b.totals, b.bytes = make([]int, 0, len(b.rows)), nil, 0
	return chunk, nil
}

package datasets

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
)

// byteStreamSplit stores the first bytes of all values, then their second bytes, and so on. Arrow v17 lacks it.
const byteStreamSplit = parquet.Encoding(9)

func isFloats(field pqarrow.SchemaField) bool {
	return field.Field.Type.ID() == arrow.FLOAT32 || field.Field.Type.ID() == arrow.FLOAT64
}

// splitColumn reads a column of floats in that encoding, by handing Arrow its pages as plain ones.
type splitColumn struct {
	pages     *file.Reader
	field     pqarrow.SchemaField
	values    file.RecordReader
	nextGroup int
	left      int64 // rows of the open group
}

func newSplitColumn(pages *file.Reader, field pqarrow.SchemaField) *splitColumn {
	column := pages.MetaData().Schema.Column(field.ColIndex)
	return &splitColumn{pages: pages, field: field, values: file.NewRecordReader(column, field.LevelInfo, field.Field.Type, heap, pages.BufferPool())}
}

func (c *splitColumn) NextBatch(rows int64) (*arrow.Chunked, error) {
	kind := c.field.Field.Type
	c.values.Reset()
	for rows > 0 {
		if c.left == 0 {
			if err := c.openNextGroup(); err != nil {
				return nil, err
			}
			continue
		}
		read, err := c.values.ReadRecords(min(rows, c.left))
		if err != nil || read == 0 {
			return nil, cmp.Or(err, errFalseSize)
		}
		rows, c.left = rows-read, c.left-read
	}
	buffers := []*memory.Buffer{c.values.ReleaseValidBits(), c.values.ReleaseValues()}
	data := array.NewData(kind, c.values.ValuesWritten(), buffers, nil, int(c.values.NullCount()), 0)
	return arrow.NewChunked(kind, []arrow.Array{array.MakeFromData(data)}), nil
}

func (c *splitColumn) openNextGroup() error {
	group := c.pages.RowGroup(c.nextGroup)
	c.nextGroup, c.left = c.nextGroup+1, group.NumRows()
	pages, err := group.GetColumnPageReader(c.field.ColIndex)
	c.values.SetPageReader(joinedPages{pages, c.field.Field.Type.(arrow.FixedWidthDataType).Bytes(), c.field.LevelInfo.DefLevel > 0})
	return err
}

// joinedPages turns split pages into plain ones.
type joinedPages struct {
	file.PageReader
	width    int
	nullable bool
}

func (p joinedPages) Page() file.Page {
	page := p.PageReader.Page()
	if page == nil || parquet.Encoding(page.Encoding()) != byteStreamSplit {
		return page
	}
	switch page := page.(type) {
	case *file.DataPageV1:
		levels := 0
		if p.nullable {
			levels = 4 + int(binary.LittleEndian.Uint32(page.Data()))
		}
		return file.NewDataPageV1(p.join(page.Data(), levels), page.NumValues(), parquet.Encodings.Plain,
			page.DefinitionLevelEncoding(), page.RepetitionLevelEncoding(), page.UncompressedSize())
	case *file.DataPageV2:
		definitions, repetitions := page.DefinitionLevelByteLen(), page.RepetitionLevelByteLen()
		return file.NewDataPageV2(p.join(page.Data(), int(definitions+repetitions)), page.NumValues(), page.NumNulls(), page.NumRows(),
			parquet.Encodings.Plain, definitions, repetitions, page.UncompressedSize(), false)
	}
	return page
}

// join puts together the values that follow so many bytes of levels.
func (p joinedPages) join(page []byte, levels int) *memory.Buffer {
	joined, count := bytes.Clone(page), (len(page)-levels)/p.width
	for stream := range p.width {
		for i, part := range page[levels+stream*count:][:count] {
			joined[levels+i*p.width+stream] = part
		}
	}
	return memory.NewBufferBytes(joined)
}

package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"

	"github.com/sluiceml/sluice/internal/usererr"
)

const parquetMagic = "PAR1"

func openParquet(ctx context.Context, in *input) (_ decoder, err error) {
	d := &columnarDecoder{name: in.name, kind: "Parquet"}
	defer recoverDamaged(d.name, d.kind, &err)
	content, err := in.seekable()
	if err != nil {
		return nil, err
	}
	if err := d.startParquet(ctx, content); err != nil {
		return nil, damaged(d.name, d.kind, err)
	}
	return d, nil
}

func (d *columnarDecoder) startParquet(ctx context.Context, content *io.SectionReader) error {
	pages, err := openPages(content)
	if err != nil {
		return err
	}
	opener, err := pqarrow.NewFileReader(pages, pqarrow.ArrowReadProperties{}, heap)
	if err != nil {
		return err
	}
	dropDictionaries(opener.Manifest.Fields)
	if err := checkDecodable(d.name, opener); err != nil {
		return err
	}
	records, err := newParquetRecords(ctx, opener)
	if err != nil {
		return err
	}
	d.schema, d.read = records.schema, records.read
	d.done = func() float64 { return float64(d.row) / float64(max(1, pages.NumRows())) }
	return nil
}

// parquetColumn yields the next rows of one column.
type parquetColumn interface {
	NextBatch(rows int64) (*arrow.Chunked, error)
}

// parquetRecords joins the columns of a file into records.
type parquetRecords struct {
	schema  *arrow.Schema
	columns []parquetColumn
	scouts  []*pqarrow.ColumnReader
	runs    []int64 // numbers of rows still to read; no record spans two runs
	step    int64
}

func newParquetRecords(ctx context.Context, opener *pqarrow.FileReader) (*parquetRecords, error) {
	pages, r := opener.ParquetReader(), &parquetRecords{}
	readers, err := r.open(ctx, *opener, opener.Manifest.Fields, false)
	if err != nil {
		return nil, err
	}
	var fields []arrow.Field
	for i, field := range opener.Manifest.Fields {
		fields, r.columns = append(fields, *readers[i].Field()), append(r.columns, readers[i])
		if isFloats(field) && usesEncoding(pages, field.ColIndex, byteStreamSplit) {
			r.columns[i] = newSplitColumn(pages, field)
		}
	}
	if len(fields) == 0 {
		return nil, errors.New("it has no columns")
	}
	r.schema = arrow.NewSchema(fields, nil)
	r.plan(pages)
	return r, nil
}

// open returns a reader for each field. Arrow opens and decodes the members of structs on goroutines of its own, where
// a panic would end the process. So members are opened here first, and each leaf inside a struct gets a second reader,
// a scout, which meets any damage a step ahead of the real one.
func (r *parquetRecords) open(ctx context.Context, opener pqarrow.FileReader, fields []pqarrow.SchemaField, inStruct bool) (readers []*pqarrow.ColumnReader, err error) {
	opener.Manifest = &pqarrow.SchemaManifest{Fields: fields}
	for i, field := range fields {
		if _, err := r.open(ctx, opener, field.Children, inStruct || field.Field.Type.ID() == arrow.STRUCT); err != nil {
			return nil, err
		}
		reader, err := opener.GetColumn(ctx, i)
		if err != nil {
			return nil, err
		}
		if reader == nil {
			return nil, fmt.Errorf("a column has the unknown type %s", field.Field.Type)
		}
		if readers = append(readers, reader); inStruct && len(field.Children) == 0 {
			r.scouts = append(r.scouts, reader)
		}
	}
	return readers, nil
}

// plan settles how many rows each record gets.
func (r *parquetRecords) plan(pages *file.Reader) {
	var size int64
	var groups []int64
	for _, group := range pages.MetaData().RowGroups {
		size, groups = size+group.TotalByteSize, append(groups, group.NumRows)
	}
	r.runs, r.step = []int64{pages.NumRows()}, rowsPerBatch(pages.NumRows(), size)
	for i := range pages.MetaData().Schema.NumColumns() {
		// Arrow v17 loses its place in such a page if it stops half way, so it must read whole row groups.
		if pages.MetaData().Schema.Column(i).PhysicalType() == parquet.Types.Int64 && usesEncoding(pages, i, parquet.Encodings.DeltaBinaryPacked) {
			r.runs, r.step = groups, pages.NumRows()
		}
	}
}

func (r *parquetRecords) read() (arrow.Record, error) {
	for len(r.runs) > 0 && r.runs[0] == 0 {
		r.runs = r.runs[1:]
	}
	if len(r.runs) == 0 {
		return nil, io.EOF
	}
	rows := min(r.runs[0], r.step)
	r.runs[0] -= rows
	for _, scout := range r.scouts {
		if err := scout.LoadBatch(rows); err != nil {
			return nil, fmt.Errorf("reading a struct: %w", err)
		}
	}
	arrays := make([]arrow.Array, len(r.columns))
	for i, column := range r.columns {
		values, err := column.NextBatch(rows)
		if err != nil || len(values.Chunks()) != 1 || int64(values.Len()) != rows {
			return nil, fmt.Errorf("reading a column: %w", cmp.Or(err, io.ErrUnexpectedEOF))
		}
		arrays[i] = values.Chunk(0)
	}
	return array.NewRecord(r.schema, arrays, rows), nil
}

func usesEncoding(pages *file.Reader, column int, encoding parquet.Encoding) bool {
	for _, group := range pages.MetaData().RowGroups {
		for _, used := range group.Columns[column].MetaData.Encodings {
			if parquet.Encoding(used) == encoding {
				return true
			}
		}
	}
	return false
}

func openPages(content *io.SectionReader) (*file.Reader, error) {
	if err := checkParquetFooter(content); err != nil {
		return nil, err
	}
	properties := parquet.NewReaderProperties(heap)
	properties.BufferedStreamEnabled, properties.BufferSize = true, 1<<16 // or a whole row group sits in memory
	pages, err := file.NewParquetReader(content, file.WithReadProps(properties))
	if err != nil {
		return nil, err
	}
	return pages, checkParquet(content, pages.MetaData())
}

// dropDictionaries has categorical columns read as plain values: Arrow fails on a batch that spans two row groups, each
// with a dictionary of its own.
func dropDictionaries(fields []pqarrow.SchemaField) (found bool) {
	for _, field := range fields {
		if dropDictionaries(field.Children) || field.Field.Type.ID() == arrow.DICTIONARY {
			field.Field.Type, found = portableType(field.Field.Type), true
		}
	}
	return found
}

// checkDecodable names the options of Parquet that Arrow v17 lacks, which would otherwise look like damage.
func checkDecodable(name string, opener *pqarrow.FileReader) error {
	pages := opener.ParquetReader()
	for _, group := range pages.MetaData().RowGroups {
		for _, column := range group.Columns {
			if _, err := compress.GetCodec(compress.Compression(column.MetaData.Codec)); err != nil {
				return usererr.New("%s uses %s compression, which Sluice cannot read", name, column.MetaData.Codec).
					Then("write it again with snappy, zstd, gzip, brotli or LZ4_RAW")
			}
		}
	}
	for i := range pages.MetaData().Schema.NumColumns() {
		isThis := func(field pqarrow.SchemaField) bool { return isFloats(field) && field.ColIndex == i }
		if usesEncoding(pages, i, byteStreamSplit) && !slices.ContainsFunc(opener.Manifest.Fields, isThis) {
			return usererr.New("%s stores %q as BYTE_STREAM_SPLIT, which Sluice reads only in plain columns of floats", name, pages.MetaData().Schema.Column(i).Path()).
				Then("write it again with PARQUET_VERSION V1 in DuckDB, or without use_byte_stream_split in pandas")
		}
	}
	return nil
}

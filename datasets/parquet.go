package datasets

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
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
	if err := checkDecodable(d.name, pages); err != nil {
		return err
	}
	var size int64
	for _, group := range pages.MetaData().RowGroups {
		size += group.TotalByteSize
	}
	columns, err := pqarrow.NewFileReader(pages, pqarrow.ArrowReadProperties{BatchSize: rowsPerBatch(pages.NumRows(), size)}, heap)
	if err != nil {
		return err
	}
	dropDictionaries(columns.Manifest.Fields)
	scouts, err := newScouts(ctx, *columns, columns.Manifest.Fields, false)
	if err != nil {
		return err
	}
	records, err := columns.GetRecordReader(ctx, nil, nil)
	if err != nil {
		return err
	}
	d.schema = records.Schema()
	d.done = func() float64 { return float64(d.row) / float64(max(1, pages.NumRows())) }
	d.read = func() (arrow.Record, error) {
		for _, scout := range scouts {
			if err := scout.LoadBatch(columns.Props.BatchSize); err != nil {
				return nil, err
			}
		}
		record, err := records.Read()
		if err == io.EOF && int64(d.row) < pages.NumRows() {
			err = io.ErrUnexpectedEOF
		}
		return record, err
	}
	return nil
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

// newScouts serves to meet Arrow's panics on the caller's goroutine, since it opens all columns, and decodes the members
// of structs, on goroutines of its own. It opens every field, innermost first, and returns a second reader for each
// leaf inside a struct, to be kept a step ahead of the real one.
func newScouts(ctx context.Context, columns pqarrow.FileReader, fields []pqarrow.SchemaField, inStruct bool) (scouts []*pqarrow.ColumnReader, err error) {
	columns.Manifest = &pqarrow.SchemaManifest{Fields: fields}
	for i, field := range fields {
		inner, err := newScouts(ctx, columns, field.Children, inStruct || field.Field.Type.ID() == arrow.STRUCT)
		if err != nil {
			return nil, err
		}
		reader, err := columns.GetColumn(ctx, i)
		if err != nil {
			return nil, err
		}
		if reader == nil {
			return nil, fmt.Errorf("a column has the unknown type %s", field.Field.Type)
		}
		if scouts = append(scouts, inner...); inStruct && len(field.Children) == 0 {
			scouts = append(scouts, reader)
		}
	}
	return scouts, nil
}

// checkDecodable names the options of Parquet that Arrow v17 lacks, which would otherwise look like damage.
func checkDecodable(name string, pages *file.Reader) error {
	for _, group := range pages.MetaData().RowGroups {
		for _, column := range group.Columns {
			chunk := column.MetaData
			if _, err := compress.GetCodec(compress.Compression(chunk.Codec)); err != nil {
				return usererr.New("%s uses %s compression, which Sluice cannot read", name, chunk.Codec).
					Then("write it again with snappy, zstd, gzip, brotli or LZ4_RAW")
			}
			for _, encoding := range chunk.Encodings {
				if encoding.String() == "BYTE_STREAM_SPLIT" {
					return usererr.New("%s stores the column %q as BYTE_STREAM_SPLIT, which Sluice cannot read", name, strings.Join(chunk.PathInSchema, ".")).
						Then("write it again with PARQUET_VERSION V1 in DuckDB, or without use_byte_stream_split in pandas")
				}
			}
		}
	}
	return nil
}

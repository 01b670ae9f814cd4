package columnar

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/usererr"
)

// rowGroupBytes bounds what a Parquet writer holds in memory.
const rowGroupBytes = 32 << 20

// encoder writes Parquet and Arrow files.
type encoder struct {
	out     PositionWriter
	parquet bool
	schema  *arrow.Schema
	put     func(arrow.Record) error
	end     func() error
}

// NewArrowEncoder returns a writer of an Arrow file.
func NewArrowEncoder(out io.Writer) tabular.Encoder { return &encoder{out: PositionWriter{Out: out}} }

// NewParquetEncoder returns a writer of a Parquet file.
func NewParquetEncoder(out io.Writer) tabular.Encoder {
	return &encoder{out: PositionWriter{Out: out}, parquet: true}
}

func (e *encoder) Write(columns []tabular.Column) (err error) {
	defer e.recoverError(&err)
	for i, column := range columns {
		if columns[i].Values, err = cells.Portable(column.Field, column.Values); err != nil {
			return err
		}
	}
	record := tabular.Record(columns)
	if e.schema == nil {
		if err := e.start(record.Schema(), columns); err != nil {
			return err
		}
	}
	for i, field := range record.Schema().Fields() {
		if first := e.schema.Field(i).Type; !arrow.TypeEqual(field.Type, first) {
			return usererr.New("the column %q is %s in one part of the input and %s in another", field.Name, first, field.Type).
				Then("export the parts with one type, or write CSV or JSON Lines")
		}
	}
	if record.NumRows() == 0 {
		return nil
	}
	return e.put(record)
}

func (e *encoder) start(schema *arrow.Schema, columns []tabular.Column) error {
	e.schema = schema
	out := &e.out
	if !e.parquet {
		writer, err := ipc.NewFileWriter(out, ipc.WithSchema(schema), ipc.WithAllocator(cells.Heap))
		e.put, e.end = writer.Write, writer.Close
		return err
	}
	properties := parquetProperties(columns)
	writer, err := pqarrow.NewFileWriter(schema, out, properties, pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
	if err != nil {
		return err
	}
	e.put = func(record arrow.Record) error {
		if writer.RowGroupTotalBytesWritten()+writer.RowGroupTotalCompressedBytes() > rowGroupBytes {
			writer.NewBufferedRowGroup()
		}
		return writer.WriteBuffered(record)
	}
	e.end = writer.Close
	return nil
}

func parquetProperties(columns []tabular.Column) *parquet.WriterProperties {
	properties := []parquet.WriterProperty{parquet.WithCompression(compress.Codecs.Snappy), parquet.WithAllocator(cells.Heap)}
	for _, column := range columns {
		if column.IsVectors() { // Their items do not repeat, and nobody filters on them.
			items := column.Field.Name + ".list.element"
			properties = append(properties, parquet.WithDictionaryFor(items, false), parquet.WithStatsFor(items, false),
				parquet.WithCompressionFor(items, compress.Codecs.Uncompressed))
		}
	}
	return parquet.NewWriterProperties(properties...)
}

func (e *encoder) Finish() (err error) {
	defer e.recoverError(&err)
	return e.end()
}

// recoverError, when deferred, reports a failed write, which the Parquet writer may drop or meet with a panic.
func (e *encoder) recoverError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	*err = cmp.Or(e.out.err, *err)
}

// PositionWriter answers the Arrow file writer's only Seek, which asks for the position. It also keeps the first
// error, and hides Close from the Parquet writer.
type PositionWriter struct {
	Out      io.Writer
	position int64
	err      error
}

func (w *PositionWriter) Write(p []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.Out.Write(p)
		w.position += int64(n)
	}
	return n, w.err
}

// Seek only tells the position.
func (w *PositionWriter) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekCurrent {
		return 0, errors.ErrUnsupported
	}
	return w.position, nil
}

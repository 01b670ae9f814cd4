package datasets

import (
	"context"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"

	"github.com/sluiceml/sluice/internal/usererr"
)

const arrowFileMagic = "ARROW1"

// recordSlicer cuts Arrow records of any size into batches.
type recordSlicer struct {
	schema *arrow.Schema
	read   func() (arrow.Record, error)
	record arrow.Record
	at     int // in record
	step   int // rows of record that make a batch
	row    int // rows handed out
	ended  bool
}

func (s *recordSlicer) fields() []arrow.Field { return s.schema.Fields() }

func (s *recordSlicer) next() (*Batch, error) {
	for s.record == nil || s.at == int(s.record.NumRows()) {
		if s.ended {
			return nil, io.EOF
		}
		record, err := s.read()
		if s.ended = err == io.EOF; err != nil {
			return nil, err
		}
		record.Retain() // Its reader releases it at the next read.
		s.record, s.at, s.step = record, 0, int(rowsPerBatch(record.NumRows(), recordBytes(record)))
	}
	end := min(s.at+s.step, int(s.record.NumRows()))
	batch := &Batch{length: end - s.at, firstRow: s.row + 1}
	for _, column := range s.record.Columns() {
		slice := array.NewSlice(column, int64(s.at), int64(end))
		slice.NullN() // It counts on first use and stores the count, which must not happen on two goroutines.
		batch.columns = append(batch.columns, slice)
	}
	s.at, s.row = end, s.row+batch.length
	return batch, nil
}

func recordBytes(record arrow.Record) (size int64) {
	for _, column := range record.Columns() {
		switch typed := column.(type) { // SizeInBytes counts the whole of a buffer that a slice shares.
		case *array.String:
			size += int64(len(typed.ValueBytes()) + arrow.Int32SizeBytes*typed.Len())
		case *array.Int64, *array.Uint64, *array.Float64, *array.Timestamp:
			size += int64(arrow.Int64SizeBytes * typed.Len())
		default:
			size += int64(column.Data().SizeInBytes())
		}
	}
	return size
}

// rowsPerBatch is how many rows fit a batch, if so many rows take so many bytes.
func rowsPerBatch(rows, bytes int64) int64 {
	return max(1, min(batchRows, rows*batchBytes/max(1, bytes)))
}

// unendedReader feeds an Arrow stream, which ends in a marker. Arrow's reader would also take io.EOF for the end,
// and so a cut stream for a short table.
type unendedReader struct{ io.Reader }

func (r unendedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// columnarDecoder reads a Parquet or Arrow file.
type columnarDecoder struct {
	recordSlicer
	name, kind string
	done       func() float64
}

func (d *columnarDecoder) share() float64 { return d.done() }

func (d *columnarDecoder) next() (batch *Batch, err error) {
	defer recoverDamaged(d.name, d.kind, &err)
	batch, err = d.recordSlicer.next()
	if err == io.EOF {
		return nil, err
	}
	if err != nil {
		return nil, damaged(d.name, d.kind, err)
	}
	for _, column := range batch.columns {
		touch(column)
	}
	return batch, nil
}

// touch visits every cell that is found by an offset or index. Arrow checks none of them on reading, and a corrupt
// one should panic here, where that becomes an error, and not in a job.
func touch(values arrow.Array) {
	first := 0
	if arrow.IsPrimitive(values.DataType().ID()) { // If its last cell is there, all are.
		first = values.Len() - 1
	}
	for i := first; i < values.Len(); i++ {
		cellText(values, i)
	}
}

func openParquet(ctx context.Context, in *input) (_ decoder, err error) {
	d := &columnarDecoder{name: in.name, kind: "Parquet"}
	defer recoverDamaged(d.name, d.kind, &err)
	content, err := in.seekable()
	if err != nil {
		return nil, err
	}
	properties := parquet.NewReaderProperties(heap)
	properties.BufferedStreamEnabled, properties.BufferSize = true, 1<<16 // or a whole row group sits in memory
	pages, err := file.NewParquetReader(content, file.WithReadProps(properties))
	if err != nil {
		return nil, damaged(d.name, d.kind, err)
	}
	if err := checkDecodable(d.name, pages); err != nil {
		return nil, err
	}
	var size int64
	for _, group := range pages.MetaData().RowGroups {
		size += group.TotalByteSize
	}
	columns, err := pqarrow.NewFileReader(pages, pqarrow.ArrowReadProperties{BatchSize: rowsPerBatch(pages.NumRows(), size)}, heap)
	if err != nil {
		return nil, damaged(d.name, d.kind, err)
	}
	records, err := columns.GetRecordReader(ctx, nil, nil)
	if err != nil {
		return nil, damaged(d.name, d.kind, err)
	}
	d.schema = records.Schema()
	d.done = func() float64 { return float64(d.row) / float64(max(1, pages.NumRows())) }
	d.read = func() (arrow.Record, error) {
		record, err := records.Read()
		if err == io.EOF && int64(d.row) < pages.NumRows() {
			err = io.ErrUnexpectedEOF
		}
		return record, err
	}
	return d, nil
}

// checkDecodable names the options of Parquet that Arrow v17 lacks, which would otherwise look like damage.
func checkDecodable(name string, pages *file.Reader) error {
	for _, group := range pages.MetaData().RowGroups {
		for _, column := range group.Columns {
			lacking := ""
			if _, err := compress.GetCodec(compress.Compression(column.MetaData.Codec)); err != nil {
				lacking = column.MetaData.Codec.String() + " compression"
			}
			for _, encoding := range column.MetaData.Encodings {
				if encoding.String() == "BYTE_STREAM_SPLIT" {
					lacking = "the BYTE_STREAM_SPLIT encoding"
				}
			}
			if lacking != "" {
				return usererr.New("%s uses %s, which Sluice cannot read", name, lacking).
					Then("write it again with the writer's default encodings, and snappy, zstd, gzip or brotli")
			}
		}
	}
	return nil
}

func openArrow(in *input) (_ decoder, err error) {
	d := &columnarDecoder{name: in.name, kind: "Arrow"}
	defer recoverDamaged(d.name, d.kind, &err)
	if string(in.head(len(arrowFileMagic))) != arrowFileMagic {
		records, err := ipc.NewReader(unendedReader{in}, ipc.WithAllocator(heap))
		if err != nil {
			return nil, damaged(d.name, d.kind, err)
		}
		d.schema, d.read = records.Schema(), records.Read
		d.done = func() float64 { return float64(in.consumed.Load()) / float64(max(1, in.size)) }
		return d, nil
	}
	content, err := in.seekable()
	if err != nil {
		return nil, err
	}
	records, err := ipc.NewFileReader(content, ipc.WithAllocator(heap))
	if err != nil {
		return nil, damaged(d.name, d.kind, err)
	}
	count := 0
	d.schema = records.Schema()
	d.done = func() float64 { return float64(count) / float64(max(1, records.NumRecords())) }
	d.read = func() (arrow.Record, error) {
		record, err := records.Read()
		if err == nil {
			count++
		}
		return record, err
	}
	return d, nil
}

package datasets

import (
	"context"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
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
		size := max(1, recordBytes(record))
		s.record, s.at, s.step = record, 0, int(max(1, min(batchRows, uint64(record.NumRows())*batchBytes/size)))
	}
	end := min(s.at+s.step, int(s.record.NumRows()))
	batch := &Batch{length: end - s.at, firstRow: s.row + 1}
	for _, column := range s.record.Columns() {
		batch.columns = append(batch.columns, array.NewSlice(column, int64(s.at), int64(end)))
	}
	s.at, s.row = end, s.row+batch.length
	return batch, nil
}

func recordBytes(record arrow.Record) (size uint64) {
	for _, column := range record.Columns() {
		size += column.Data().SizeInBytes()
	}
	return size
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
	if err != nil && err != io.EOF {
		err = damaged(d.name, d.kind, err)
	}
	return batch, err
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
	columns, err := pqarrow.NewFileReader(pages, pqarrow.ArrowReadProperties{BatchSize: batchRows}, heap)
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

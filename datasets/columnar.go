package datasets

import (
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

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

package tabular

import (
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/sluiceml/sluice/datasets/cells"
)

// Slicer cuts runs of typed rows, of any size, into batches.
type Slicer struct {
	request Request
	fields  []arrow.Field
	read    func() (*Chunk, error)
	run     *Chunk
	at      int // in run
	done    int
	ended   bool
	sizes   [BatchRows]int // scratch
}

// NewSlicer returns a Decoder of the runs that read yields. Arrow checks no offset or index on reading, so Next visits
// each, and a corrupt one panics there and not in a job.
func (r Request) NewSlicer(fields []arrow.Field, read func() (*Chunk, error)) *Slicer {
	return &Slicer{request: r, fields: fields, read: read, run: &Chunk{}}
}

// ChunkOf takes over a record's columns.
func ChunkOf(record arrow.Record, err error) (*Chunk, error) {
	if err != nil {
		return nil, err
	}
	record.Retain() // Its reader releases it at the next read.
	return &Chunk{Columns: record.Columns(), Length: int(record.NumRows())}, nil
}

// Fields implements Decoder.
func (s *Slicer) Fields() []arrow.Field { return s.fields }

// Done counts the rows that were handed out.
func (s *Slicer) Done() int { return s.done }

// Next implements Decoder.
func (s *Slicer) Next() (*Chunk, error) {
	for s.at == s.run.Length {
		if s.ended {
			return nil, io.EOF
		}
		run, err := s.read()
		if s.ended = err == io.EOF; err != nil {
			return nil, err
		}
		s.run, s.at = run, 0
	}
	chunk := &Chunk{Columns: make([]arrow.Array, len(s.fields)), FirstRow: s.done + 1}
	sizes := s.sizes[:min(BatchRows, s.run.Length-s.at)]
	clear(sizes)
	for i, field := range s.fields {
		if s.request.Wants(field) {
			chunk.Columns[i] = s.run.Columns[i]
			sizes = addSizes(sizes, chunk.Columns[i], s.at)
		}
	}
	for bytes := 0; chunk.Length < len(sizes) && bytes < BatchBytes; chunk.Length++ {
		if bytes += sizes[chunk.Length]; sizes[chunk.Length] > MaxRowBytes {
			return nil, RowTooLong(s.request.Name, chunk.FirstRow+chunk.Length)
		}
	}
	for i, column := range chunk.Columns {
		if column != nil {
			chunk.Columns[i] = Slice(column, s.at, s.at+chunk.Length)
		}
	}
	s.at, s.done = s.at+chunk.Length, s.done+chunk.Length
	return chunk, nil
}

// Slice returns a column's cells from start up to end, in a form that goroutines can share.
func Slice(values arrow.Array, start, end int) arrow.Array {
	part := array.NewSlice(values, int64(start), int64(end))
	part.NullN() // It counts on first use and stores the count, which must not happen on two goroutines.
	return part
}

// addSizes adds a column's cells to the sizes of the rows that start at from. It drops the rows that cannot fit a batch.
func addSizes(sizes []int, values arrow.Array, from int) []int {
	if kind, ok := values.DataType().(arrow.FixedWidthDataType); ok && kind.ID() != arrow.DICTIONARY {
		cells.Text(values, from+len(sizes)-1) // If its last cell is there, all are.
		for i := range sizes {
			sizes[i] += kind.Bytes()
		}
		return sizes
	}
	if texts, ok := values.(*array.String); ok {
		offsets := texts.ValueOffsets()[from : from+len(sizes)+1]
		for i := range sizes {
			if offsets[i+1] < offsets[i] {
				panic("a string ends before it starts")
			}
			sizes[i] += arrow.Int32SizeBytes + int(offsets[i+1]-offsets[i])
		}
		_, _ = texts.Value(from), texts.Value(from+len(sizes)-1) // If the first and the last are there, all are.
		return sizes
	}
	total := 0
	for i := range sizes {
		size := decodedSize(values, from+i)
		if sizes[i], total = sizes[i]+size, total+size; total > BatchBytes {
			return sizes[:i+1]
		}
	}
	return sizes
}

// decodedSize is about the length of a cell's spelling, in which a value that is stored once may come many times.
// It stops counting past MaxRowBytes.
func decodedSize(values arrow.Array, i int) int {
	size := arrow.Int32SizeBytes
	if values.IsNull(i) {
		return size
	}
	switch typed := values.(type) {
	case array.StringLike:
		return size + len(typed.Value(i))
	case *array.Dictionary:
		return decodedSize(typed.Dictionary(), typed.GetValueIndex(i))
	case array.ExtensionArray:
		return decodedSize(typed.Storage(), i)
	case array.ListLike:
		for item, end := typed.ValueOffsets(i); item < end && size <= MaxRowBytes; item++ {
			size += decodedSize(typed.ListValues(), int(item))
		}
	case *array.Struct:
		for member := 0; member < typed.NumField() && size <= MaxRowBytes; member++ {
			size += len(typed.DataType().(*arrow.StructType).Field(member).Name) + decodedSize(typed.Field(member), i)
		}
	default:
		size += len(cells.Text(values, i))
	}
	return size
}

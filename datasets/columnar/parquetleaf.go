package columnar

import (
	"encoding/binary"
	"fmt"
	"math/big"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/decimal256"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/internal/usererr"
)

// leaf reads one column of plain values with Arrow's record reader.
type leaf struct {
	file   *parquetFile
	field  pqarrow.SchemaField
	kind   arrow.DataType
	values file.RecordReader // nil until the column is wanted
	pages  pageReader

	storedBytes, valuesPerRow float64 // means over the rows of the open group
}

func newLeaf(f *parquetFile, column *schema.Column, field pqarrow.SchemaField, origin arrow.DataType) *leaf {
	kind := cells.PortableType(field.Field.Type) // Each row group has a dictionary of its own.
	switch {
	case column.PhysicalType() == parquet.Types.Int96:
		kind = cells.TimeType // Nanoseconds end in 2262, and warehouses write 9999-12-31 for "never".
	case column.ConvertedType() == schema.ConvertedTypes.Interval:
		kind = arrow.FixedWidthTypes.MonthDayNanoInterval
	case kind.ID() == arrow.INT64 && origin != nil && origin.ID() == arrow.DURATION:
		kind = origin
	}
	return &leaf{file: f, field: field, kind: kind, pages: pageReader{content: f.content, column: column, budget: &f.budget}}
}

// reset starts a batch, with room for so many rows.
func (l *leaf) reset(rows int) error {
	if l.values == nil {
		l.values = file.NewRecordReader(l.pages.column, l.field.LevelInfo, l.kind, &l.file.budget, &scratch)
	}
	l.values.Reset()
	return l.values.Reserve(int64(rows))
}

func (l *leaf) open(group rowGroup) error {
	chunk := group.chunks[l.field.ColIndex]
	if chunk.values < group.rows || chunk.values > group.rows && l.pages.column.MaxRepetitionLevel() == 0 {
		return l.explain(errFalseSize)
	}
	if codecs[chunk.codec] == nil {
		return usererr.New("%s uses %s compression, which Sluice cannot read", l.file.request.Name, chunk.codec).
			Then("write it again with snappy, zstd, gzip, brotli or LZ4_RAW")
	}
	l.storedBytes, l.valuesPerRow = float64(chunk.unpackedBytes)/float64(group.rows), float64(chunk.values)/float64(group.rows)
	l.values.SetPageReader(&l.pages)
	return l.explain(l.pages.open(chunk))
}

// rowBytes is about the most that a row takes once it is decoded.
func (l *leaf) rowBytes() float64 {
	return max(0, l.storedBytes) + l.valuesPerRow*float64(arrow.Int64SizeBytes+max(l.pages.longest, l.pages.column.TypeLength()))
}

func (l *leaf) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("column %q: %w", l.pages.column.Path(), err)
}

// levels returns those of the batch's values. Either is nil if the column has none.
func (l *leaf) levels() (definitions, repetitions []int16) {
	if l.pages.column.MaxDefinitionLevel() > 0 {
		definitions = l.values.DefLevels()[:l.values.LevelsPos()]
	}
	if l.pages.column.MaxRepetitionLevel() > 0 {
		repetitions = l.values.RepLevels()[:l.values.LevelsPos()]
	}
	return definitions, repetitions
}

// storedTypes holds each of Parquet's types of fixed width as the record reader lays it out.
var storedTypes = map[parquet.Type]arrow.DataType{
	parquet.Types.Boolean: arrow.PrimitiveTypes.Uint8,
	parquet.Types.Int32:   arrow.PrimitiveTypes.Int32,
	parquet.Types.Int64:   arrow.PrimitiveTypes.Int64,
	parquet.Types.Int96:   &arrow.FixedSizeBinaryType{ByteWidth: parquet.Int96SizeBytes},
	parquet.Types.Float:   arrow.PrimitiveTypes.Float32,
	parquet.Types.Double:  arrow.PrimitiveTypes.Float64,
}

// take returns the batch's values.
func (l *leaf) take() arrow.Array {
	var stored arrow.Array
	if kind, fixed := storedTypes[l.values.Type()]; fixed {
		buffers := []*memory.Buffer{l.values.ReleaseValidBits(), l.values.ReleaseValues()}
		stored = array.MakeFromData(array.NewData(kind, l.values.ValuesWritten(), buffers, nil, int(l.values.NullCount()), 0))
	} else {
		stored = l.values.(file.BinaryRecordReader).GetBuilderChunks()[0]
	}
	switch builder := array.NewBuilder(cells.Heap, l.kind).(type) {
	case *array.NullBuilder:
		return array.NewNull(stored.Len())
	case *array.BooleanBuilder:
		return cells.Convert(stored, builder, func(i int) bool { return stored.(*array.Uint8).Value(i) != 0 })
	case *array.Int8Builder:
		return narrow[int8](stored, builder)
	case *array.Uint8Builder:
		return narrow[uint8](stored, builder)
	case *array.Int16Builder:
		return narrow[int16](stored, builder)
	case *array.Uint16Builder:
		return narrow[uint16](stored, builder)
	case *array.Decimal128Builder:
		return cells.Convert(stored, builder, func(i int) decimal128.Num { return decimal128.FromBigInt(unscaled(stored, i)) })
	case *array.Decimal256Builder:
		return cells.Convert(stored, builder, func(i int) decimal256.Num { return decimal256.FromBigInt(unscaled(stored, i)) })
	case *array.MonthDayNanoIntervalBuilder:
		return cells.Convert(stored, builder, func(i int) arrow.MonthDayNanoInterval { return interval(bytesAt(stored, i)) })
	case *array.TimestampBuilder:
		if l.values.Type() == parquet.Types.Int96 {
			return cells.Convert(stored, builder, func(i int) arrow.Timestamp { return julianTime(bytesAt(stored, i)) })
		}
	}
	return array.MakeFromData(array.NewData(l.kind, stored.Len(), stored.Data().Buffers(), nil, stored.NullN(), 0))
}

func narrow[T int8 | uint8 | int16 | uint16](stored arrow.Array, builder cells.Builder[T]) arrow.Array {
	return cells.Convert(stored, builder, func(i int) T { return T(stored.(*array.Int32).Value(i)) })
}

func bytesAt(stored arrow.Array, i int) []byte {
	return stored.(interface{ Value(int) []byte }).Value(i)
}

// unscaled reads a decimal's digits, which as bytes are in two's complement, the highest first.
func unscaled(stored arrow.Array, i int) *big.Int {
	switch typed := stored.(type) {
	case *array.Int32:
		return big.NewInt(int64(typed.Value(i)))
	case *array.Int64:
		return big.NewInt(typed.Value(i))
	}
	bytes := bytesAt(stored, i)
	number := new(big.Int).SetBytes(bytes)
	if len(bytes) > 0 && bytes[0] >= 0x80 {
		number.Sub(number, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
	}
	return number
}

// interval reads months, days and milliseconds.
func interval(stored []byte) arrow.MonthDayNanoInterval {
	part := func(i int) uint32 { return binary.LittleEndian.Uint32(stored[4*i:]) }
	return arrow.MonthDayNanoInterval{Months: int32(part(0)), Days: int32(part(1)), Nanoseconds: 1e6 * int64(part(2))}
}

// julianTime reads nanoseconds of the day and a Julian day, as microseconds of Unix time.
func julianTime(stored []byte) arrow.Timestamp {
	const unixEpoch, dayMicros = 2440588, 24 * 60 * 60 * 1e6
	nanos, day := int64(binary.LittleEndian.Uint64(stored)), int32(binary.LittleEndian.Uint32(stored[8:]))
	return arrow.Timestamp((int64(day)-unixEpoch)*dayMicros + nanos/1e3)
}

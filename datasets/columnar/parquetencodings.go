package columnar

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/parquet"
)

// byteStreamSplit stores the first bytes of all values, then their second bytes, and so on.
const byteStreamSplit = parquet.Encoding(9)

var errBadDeltas = errors.New("a page of deltas is damaged")

// simplify rewrites a page's values, which follow so many bytes of levels, as plain ones where Arrow v17 fails them:
// it lacks BYTE_STREAM_SPLIT, loses its place in a page of 64-bit deltas, and never returns from a damaged one.
// The encodings are described in parquet-format's Encodings.md.
func (p *pageReader) simplify(page []byte, levels int, encoding parquet.Encoding, count int) ([]byte, parquet.Encoding, error) {
	values, width := page[levels:len(page):len(page)], p.column.PhysicalType().ByteSize()
	if p.column.PhysicalType() == parquet.Types.FixedLenByteArray {
		width = p.column.TypeLength()
	}
	plain := func(size int) []byte {
		p.plain = p.budget.resize(p.plain, levels+size)
		return p.plain[copy(p.plain, page[:levels]):]
	}
	switch encoding {
	case byteStreamSplit:
		joined, length := plain(len(values)), len(values)/width
		for stream := range width {
			for i, part := range values[stream*length:][:length] {
				joined[i*width+stream] = part
			}
		}
	case parquet.Encodings.DeltaBinaryPacked:
		numbers, _ := p.readDeltas(values, count)
		joined := plain(width * len(numbers))
		for i, number := range numbers {
			if width == arrow.Int32SizeBytes {
				binary.LittleEndian.PutUint32(joined[width*i:], uint32(number))
			} else {
				binary.LittleEndian.PutUint64(joined[width*i:], uint64(number))
			}
		}
	case parquet.Encodings.DeltaLengthByteArray, parquet.Encodings.DeltaByteArray:
		p.joinStrings(values, count, encoding == parquet.Encodings.DeltaByteArray, plain)
	case parquet.Encodings.RLEDict, parquet.Encodings.PlainDict:
		if len(values) > 0 && !fitsDictionary(int(values[0]), p.entries) {
			return nil, 0, errFalseSize
		}
		return page, encoding, nil
	default:
		return page, encoding, nil
	}
	return p.plain, parquet.Encodings.Plain, nil
}

// fitsDictionary reports whether indexes of so many bits suit a dictionary. Arrow allocates up to the highest before it
// checks it. fastparquet rounds the width up to that of a signed integer.
func fitsDictionary(width, entries int) bool {
	return width <= max(16, bits.Len(uint(entries))+1) || width == 32 && entries >= 1<<15-1
}

// joinStrings writes strings that are stored as all their lengths and then all their bytes. With prefixes, each
// starts with so many bytes of the one before.
func (p *pageReader) joinStrings(data []byte, count int, hasPrefixes bool, plain func(size int) []byte) {
	var prefixes []int64
	if hasPrefixes {
		prefixes, data = p.readDeltas(data, count)
	}
	lengths, data := p.readDeltas(data, count)
	if !hasPrefixes {
		prefixes = make([]int64, len(lengths))
	}
	size, last, left, lengthBytes := 0, 0, len(data), arrow.Int32SizeBytes
	if p.column.PhysicalType() == parquet.Types.FixedLenByteArray {
		lengthBytes = 0
	}
	for i := range lengths {
		prefix, length := int(uint32(prefixes[i])), int(uint32(lengths[i]))
		if left -= length; left < 0 || prefix > last {
			panic(errBadDeltas)
		}
		last = prefix + length
		if size += lengthBytes + last; prefix > 0 {
			p.longest = max(p.longest, last)
		}
	}
	var previous []byte
	joined := plain(size)[:0]
	for i := range lengths {
		prefix, length := uint32(prefixes[i]), uint32(lengths[i])
		if lengthBytes > 0 {
			joined = binary.LittleEndian.AppendUint32(joined, prefix+length)
		}
		start := len(joined)
		joined = append(append(joined, previous[:prefix]...), data[:length]...)
		previous, data = joined[start:], data[length:]
	}
}

// readDeltas decodes at most count numbers, and returns the bytes after them. Of 32-bit ones only the low half is right.
func (p *pageReader) readDeltas(data []byte, count int) (numbers []int64, rest []byte) {
	if len(data) == 0 { // All the page's values are null.
		return nil, nil
	}
	varint := func() uint64 {
		value, size := binary.Uvarint(data)
		if size <= 0 {
			panic(errBadDeltas)
		}
		data = data[size:]
		return value
	}
	zigzag := func() int64 {
		value := varint()
		return int64(value>>1) ^ -int64(value&1)
	}
	block, parts, total, number := varint(), varint(), varint(), zigzag()
	if block == 0 || block > harmlessSize || parts == 0 || parts > block || block%(8*parts) != 0 || total > uint64(count) {
		panic(errBadDeltas)
	}
	p.budget.spend(new(p.budget.pages), 2*arrow.Int64SizeBytes*int(total))
	numbers = append(make([]int64, 0, total+1), number)
	for perPart := int(block / parts); len(numbers) < int(total); {
		least := zigzag()
		widths := data[:parts]
		data = data[parts:]
		for part := 0; part < len(widths) && len(numbers) < int(total); part++ {
			width, wanted := int(widths[part]), min(perPart, int(total)-len(numbers))
			if width > 64 || wanted*width > 8*len(data) {
				panic(errBadDeltas)
			}
			for i := range wanted {
				number += least + int64(bitsAt(data, i*width, width))
				numbers = append(numbers, number)
			}
			data = data[min(len(data), perPart*width/8):]
		}
	}
	return numbers[:total], data
}

// bitsAt returns up to 64 bits, counted from the lowest of the first byte.
func bitsAt(data []byte, at, width int) uint64 {
	if data = data[at/8:]; len(data) < 9 {
		var padded [9]byte
		copy(padded[:], data)
		data = padded[:]
	}
	return (binary.LittleEndian.Uint64(data)>>(at%8) | uint64(data[8])<<(64-at%8)) & (1<<width - 1)
}

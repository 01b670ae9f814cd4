package columnar

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"

	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"
	"github.com/apache/thrift/lib/go/thrift"
)

// pageReader hands Arrow a column's pages, checked and in the encodings that it reads well. Arrow's own verifies no
// checksum, and allocates whatever a header claims.
type pageReader struct {
	file.PageReader // nil: a record reader calls only the methods below
	content         *io.SectionReader
	column          *schema.Column
	budget          *budget

	chunk   columnChunk // with the start and the count of the values that are left
	page    file.Page
	ahead   bool // page has been read, and not yet asked for
	err     error
	entries int // of the dictionary
	longest int // of the values that are stored once and decoded many times

	headers                             *bufio.Reader
	packed, unpacked, plain, dictionary []byte
}

// open reads a chunk's first page at once, since its dictionary tells how large a row can be.
func (p *pageReader) open(chunk columnChunk) error {
	p.chunk, p.ahead, p.entries, p.longest = chunk, false, 0, 0
	p.ahead = p.Next()
	return p.err
}

func (p *pageReader) Page() file.Page { return p.page }

func (p *pageReader) Err() error { return p.err }

func (p *pageReader) Next() bool {
	if p.ahead {
		p.ahead = false
		return true
	}
	for p.page = nil; p.page == nil && p.err == nil && p.chunk.values > 0; {
		p.page, p.err = p.read()
	}
	return p.page != nil
}

// The kinds of page, the structs of a PageHeader, and their fields, as parquet.thrift numbers them.
const (
	dataPage, dictionaryPage, dataPageV2 = 0, 2, 3

	ofPage, ofData, ofDictionary, ofDataV2 = 0, 5, 7, 8

	pageKind, unpackedSize, packedSize, checksum                      = 1, 2, 3, 4
	valueCount, encodingV1, definitionCoding, repetitionCoding        = 1, 2, 3, 4
	nullCount, rowCount, encodingV2, definitionBytes, repetitionBytes = 2, 3, 4, 5, 6
)

// pageHeader has the 32-bit fields of a PageHeader, by struct and field. Arrow keeps its own type internal.
type pageHeader struct {
	fields                [ofDataV2 + 1][repetitionBytes + 1]int32
	hasChecksum, isPacked bool
}

func (h *pageHeader) read(ctx context.Context, from thrift.TProtocol, of int16) error {
	_, err := from.ReadStructBegin(ctx)
	for err == nil {
		var kind thrift.TType
		var id int16
		switch _, kind, id, err = from.ReadFieldBegin(ctx); {
		case err != nil:
		case kind == thrift.STOP:
			return from.ReadStructEnd(ctx)
		case kind == thrift.STRUCT && of == ofPage && (id == ofData || id == ofDictionary || id == ofDataV2):
			err = h.read(ctx, from, id)
		case kind == thrift.BOOL && of == ofDataV2:
			h.isPacked, err = from.ReadBool(ctx)
		case kind == thrift.I32 && id > 0 && id <= repetitionBytes:
			isChecksum := of == ofPage && id == checksum
			if h.fields[of][id], err = from.ReadI32(ctx); h.fields[of][id] < 0 && !isChecksum {
				return errFalseSize
			}
			h.hasChecksum = h.hasChecksum || isChecksum
		default:
			err = from.Skip(ctx, kind)
		}
	}
	return err
}

// readStored reads the next page's header, and its bytes into p.packed.
func (p *pageReader) readStored() (pageHeader, error) {
	const usualHeader = 256
	header, rest := pageHeader{isPacked: true}, io.NewSectionReader(p.content, p.chunk.start, p.content.Size()-p.chunk.start)
	if p.headers == nil {
		p.headers = bufio.NewReaderSize(nil, usualHeader)
	}
	p.headers.Reset(rest)
	protocol := thrift.NewTCompactProtocolConf(&thrift.StreamTransport{Reader: p.headers}, nil)
	if err := header.read(context.Background(), protocol, ofPage); err != nil {
		return header, err
	}
	read, _ := rest.Seek(0, io.SeekCurrent) // Asking cannot fail.
	start, sizes := p.chunk.start+read-int64(p.headers.Buffered()), header.fields[ofPage]
	if !holds(p.content, start, int64(sizes[packedSize])) || int64(sizes[unpackedSize]) > max(p.chunk.unpackedBytes, harmlessSize) {
		return header, errFalseSize
	}
	p.packed, p.chunk.start = p.budget.resize(p.packed, int(sizes[packedSize])), start+int64(sizes[packedSize])
	if _, err := p.content.ReadAt(p.packed, start); err != nil {
		return header, err
	}
	if header.hasChecksum && crc32.ChecksumIEEE(p.packed) != uint32(sizes[checksum]) {
		return header, errors.New("a page fails its checksum")
	}
	return header, nil
}

// read returns the next page, or nil for one that holds no values.
func (p *pageReader) read() (file.Page, error) {
	header, err := p.readStored()
	if err != nil {
		return nil, err
	}
	v1, v2 := header.fields[ofData], header.fields[ofDataV2]
	kind, count := header.fields[ofPage][pageKind], max(v1[valueCount], v2[valueCount])
	if kind == dictionaryPage {
		return p.readDictionary(header)
	}
	if p.chunk.values -= int64(count); p.chunk.values < 0 {
		return nil, errFalseSize
	} else if count == 0 {
		return nil, nil
	}
	levels := int(v2[definitionBytes]) + int(v2[repetitionBytes])
	if p.unpacked, err = p.unpack(p.unpacked, header, levels); err != nil {
		return nil, err
	}
	if kind == dataPage {
		levels = skipLevels(p.unpacked, p.column.MaxRepetitionLevel(), v1[repetitionCoding], count)
		levels += skipLevels(p.unpacked[levels:], p.column.MaxDefinitionLevel(), v1[definitionCoding], count)
	}
	data, encoding, err := p.simplify(p.unpacked, levels, parquet.Encoding(max(v1[encodingV1], v2[encodingV2])), int(count))
	switch {
	case err != nil:
		return nil, err
	case kind == dataPage:
		definitions, repetitions := parquet.Encoding(v1[definitionCoding]), parquet.Encoding(v1[repetitionCoding])
		return file.NewDataPageV1(memory.NewBufferBytes(data), count, encoding, definitions, repetitions, 0), nil
	case kind == dataPageV2:
		nulls, rows, definitions, repetitions := v2[nullCount], v2[rowCount], v2[definitionBytes], v2[repetitionBytes]
		return file.NewDataPageV2(memory.NewBufferBytes(data), count, nulls, rows, encoding, definitions, repetitions, 0, false), nil
	}
	return nil, errors.New("a page is of an unknown kind")
}

func (p *pageReader) readDictionary(header pageHeader) (_ file.Page, err error) {
	fields := header.fields[ofDictionary]
	if p.dictionary, err = p.unpack(p.dictionary, header, 0); err != nil {
		return nil, err
	}
	if p.entries = int(fields[valueCount]); p.entries > 8*len(p.dictionary) {
		return nil, errFalseSize
	}
	for rest, i := p.dictionary, 0; i < p.entries && p.column.PhysicalType() == parquet.Types.ByteArray; i++ {
		length := int(binary.LittleEndian.Uint32(rest))
		rest, p.longest = rest[4+length:], max(p.longest, length)
	}
	return file.NewDictionaryPage(memory.NewBufferBytes(p.dictionary), fields[valueCount], parquet.Encoding(fields[encodingV1])), nil
}

// unpack returns the stored page, of which so many bytes at the start are never compressed.
func (p *pageReader) unpack(into []byte, header pageHeader, levels int) ([]byte, error) {
	decode := codecs[p.chunk.codec]
	if !header.isPacked || len(p.packed) == levels {
		decode = copyPage
	}
	into = p.budget.resize(into, int(header.fields[ofPage][unpackedSize]))
	copy(into, p.packed[:levels])
	unpacked, err := decode(into[levels:len(into):len(into)], p.packed[levels:])
	if err == nil && len(unpacked) != len(into)-levels {
		err = errFalseSize
	}
	return into, err
}

// skipLevels returns the length of the levels with which a page of the first version starts.
func skipLevels(page []byte, highest int16, encoding, count int32) int {
	switch {
	case highest == 0:
		return 0
	case parquet.Encoding(encoding) == parquet.Encodings.BitPacked:
		return (int(count)*bits.Len16(uint16(highest)) + 7) / 8
	default:
		return 4 + int(binary.LittleEndian.Uint32(page))
	}
}

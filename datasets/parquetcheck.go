package datasets

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"strings"

	"github.com/apache/arrow/go/v17/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"
)

// As with Arrow files (see arrowCheck), the sizes by which the library allocates are checked before it sees them.

// thriftPath names a field in parquet.thrift by its id and those of the structs around it, one byte each.
type thriftPath string

const (
	schemaTypeLength   thriftPath = "\x02\x02"
	schemaChildren     thriftPath = "\x02\x05"
	pageUnpackedSize   thriftPath = "\x02"
	pagePackedSize     thriftPath = "\x03"
	pageValues         thriftPath = "\x05\x01"
	pageDictionarySize thriftPath = "\x07\x01"
	pageValuesV2       thriftPath = "\x08\x01"
)

// largestIntegers reads a Thrift struct, and returns the largest value of each of its 32-bit fields. It allocates
// nothing by a list's length, and fails if there are fewer items.
func largestIntegers(from io.Reader) (map[thriftPath]int64, error) {
	walk := thriftWalk{thrift.NewTCompactProtocolConf(&thrift.StreamTransport{Reader: from}, nil), map[thriftPath]int64{}}
	return walk.largest, walk.value(context.Background(), thrift.STRUCT, "", 0)
}

type thriftWalk struct {
	protocol thrift.TProtocol
	largest  map[thriftPath]int64
}

func (w thriftWalk) value(ctx context.Context, kind thrift.TType, path thriftPath, depth int) error {
	if depth > deepestNesting {
		return errFalseSize
	}
	switch kind {
	case thrift.I32:
		value, err := w.protocol.ReadI32(ctx)
		w.largest[path] = max(w.largest[path], int64(value))
		return err
	case thrift.LIST:
		item, length, err := w.protocol.ReadListBegin(ctx)
		for ; err == nil && length > 0; length-- {
			err = w.value(ctx, item, path, depth+1)
		}
		return err
	case thrift.STRUCT:
		_, err := w.protocol.ReadStructBegin(ctx)
		for err == nil {
			var id int16
			if _, kind, id, err = w.protocol.ReadFieldBegin(ctx); err == nil && kind == thrift.STOP {
				return w.protocol.ReadStructEnd(ctx)
			} else if err == nil {
				err = w.value(ctx, kind, path+thriftPath(rune(id)), depth+1)
			}
		}
		return err
	default:
		return w.protocol.Skip(ctx, kind)
	}
}

func checkParquetFooter(content *io.SectionReader) error {
	footer, err := readFooter(content, parquetMagic)
	if err != nil {
		return err
	}
	largest, err := largestIntegers(bytes.NewReader(footer))
	if err == nil && (largest[schemaChildren] > int64(len(footer)) || largest[schemaTypeLength] > harmlessCount) {
		return errFalseSize
	}
	return err
}

// checkParquet checks the Arrow schema that the footer may hold, and that the footer and the pages' headers agree.
func checkParquet(content *io.SectionReader, footer *metadata.FileMetaData) error {
	if stored := footer.KeyValueMetadata().FindValue("ARROW:schema"); stored != nil {
		schema, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(*stored, "="))
		if err != nil {
			return err
		}
		if _, err := openArrowStream(bytes.NewReader(schema)); err != nil {
			return err
		}
	}
	var rows int64
	for i, group := range footer.RowGroups {
		rows += group.NumRows
		for column := range footer.Schema.NumColumns() {
			chunk, err := footer.RowGroup(i).ColumnChunk(column)
			if err != nil {
				return err
			}
			if group.NumRows < 0 || group.NumRows > chunk.NumValues() {
				return errFalseSize
			}
			if err := checkPages(content, chunk); err != nil {
				return err
			}
		}
	}
	if rows != footer.NumRows {
		return errors.New("its counts of rows differ")
	}
	return nil
}

func checkPages(content *io.SectionReader, chunk *metadata.ColumnChunkMetaData) error {
	at := chunk.DataPageOffset()
	if dictionary := chunk.DictionaryPageOffset(); dictionary > 0 {
		at = min(at, dictionary)
	}
	const usualHeader = 256
	header := bufio.NewReaderSize(nil, usualHeader)
	for left := chunk.NumValues(); left > 0; {
		rest := io.NewSectionReader(content, at, content.Size()-at)
		header.Reset(rest)
		page, err := largestIntegers(header)
		if err != nil {
			return err
		}
		read, err := rest.Seek(0, io.SeekCurrent)
		if err != nil {
			return err
		}
		at += read - int64(header.Buffered()) + page[pagePackedSize]
		left -= max(page[pageValues], page[pageValuesV2])
		if at > content.Size() || left < 0 || page[pageUnpackedSize] > max(chunk.TotalUncompressedSize(), harmlessSize) ||
			page[pageDictionarySize] > max(page[pageUnpackedSize], harmlessCount) {
			return errFalseSize
		}
	}
	return nil
}

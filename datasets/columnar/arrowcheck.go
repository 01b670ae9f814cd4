package columnar

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
)

// Slots of the tables in Arrow's File.fbs, Message.fbs and Schema.fbs.
const (
	footerSchema, footerDictionaries, footerRecords          = 1, 2, 3
	messageHeader                                            = 2
	schemaFields, schemaMetadata                             = 1, 2
	fieldType, fieldDictionary, fieldChildren, fieldMetadata = 2, 4, 5, 6
	dictionaryID, dictionaryRecord                           = 0, 1
	recordBuffers, recordCompression, recordViews            = 2, 3, 4

	typeBinaryView, typeStringView = 23, 24
)

// bestCompression is the most that zstd or LZ4 can make of a byte.
const bestCompression = 1 << 15

// deepestNesting bounds the recursion through a schema.
const deepestNesting = 64

// noDictionary stands for the table's own records, among the ids of its dictionaries.
const noDictionary = -1

// arrowCheck looks at the metadata of a file or stream before the Arrow library does.
// It is also the reader's allocator, and gives no block larger than all that it has checked.
type arrowCheck struct {
	memory.Allocator
	checked int64
	views   map[int64]int // columns of string views, by dictionary
}

func newArrowCheck() *arrowCheck {
	return &arrowCheck{Allocator: cells.Heap, checked: harmlessSize, views: map[int64]int{}}
}

func (c *arrowCheck) Allocate(size int) []byte {
	if int64(size) > c.checked {
		panic(errFalseSize)
	}
	return c.Allocator.Allocate(size)
}

func (c *arrowCheck) file(content *io.SectionReader) error {
	encoded, err := readFooter(content, ArrowFileMagic)
	if err != nil {
		return err
	}
	footer := flatRoot(encoded)
	if err := c.schema(footer.child(footerSchema)); err != nil {
		return err
	}
	c.checked += content.Size()
	return cmp.Or(
		c.blocks(content, footer, footerDictionaries, ipc.MessageDictionaryBatch),
		c.blocks(content, footer, footerRecords, ipc.MessageRecordBatch),
	)
}

func (c *arrowCheck) blocks(content *io.SectionReader, footer flatTable, slot int, kind ipc.MessageType) error {
	for i := range footer.length(slot) {
		offset, metaLength, bodyLength := footer.word(slot, 3*i), int64(int32(footer.word(slot, 3*i+1))), footer.word(slot, 3*i+2)
		meta, err := readAt(content, offset, metaLength)
		if err != nil || !holds(content, offset+metaLength, bodyLength) {
			return cmp.Or(err, errFalseSize)
		}
		meta = bytes.TrimPrefix(meta, []byte(ArrowMarker))[4:]
		if err := c.message(kind, meta, io.NewSectionReader(content, offset+metaLength, bodyLength)); err != nil {
			return err
		}
	}
	return nil
}

func (c *arrowCheck) message(kind ipc.MessageType, meta []byte, body *io.SectionReader) error {
	switch header := flatRoot(meta).child(messageHeader); kind {
	case ipc.MessageSchema:
		return c.schema(header)
	case ipc.MessageDictionaryBatch:
		return c.record(header.child(dictionaryRecord), header.GetInt64Slot(vtableOffset(dictionaryID), 0), body)
	case ipc.MessageRecordBatch:
		return c.record(header, noDictionary, body)
	default:
		return errors.New("it has a message that is no part of a table")
	}
}

// schema makes sure that there are no more fields and metadata than the bytes could describe, and counts the views.
func (c *arrowCheck) schema(schema flatTable) error {
	room := len(schema.Bytes) / 4 // Each takes a reference at least.
	var fits func(parent flatTable, fields, metadata int, dictionary int64, depth int) bool
	fits = func(parent flatTable, fields, metadata int, dictionary int64, depth int) bool {
		if room -= parent.length(fields) + parent.length(metadata); room < 0 || depth > deepestNesting {
			return false
		}
		for i := range parent.length(fields) {
			field, holder := parent.item(fields, i), dictionary
			if field.slot(fieldDictionary) != 0 {
				holder = field.child(fieldDictionary).GetInt64Slot(vtableOffset(dictionaryID), 0)
				c.views[holder] = 0 // Columns may share it.
			}
			if kind := field.GetByteSlot(vtableOffset(fieldType), 0); kind == typeBinaryView || kind == typeStringView {
				c.views[holder]++
			}
			if !fits(field, fieldChildren, fieldMetadata, holder, depth+1) {
				return false
			}
		}
		return true
	}
	if !fits(schema, schemaFields, schemaMetadata, noDictionary, 0) {
		return errFalseSize
	}
	return nil
}

func (c *arrowCheck) record(record flatTable, dictionary int64, body *io.SectionReader) error {
	buffers, before := record.length(recordBuffers), c.checked
	for i := range buffers {
		offset, length := record.word(recordBuffers, 2*i), record.word(recordBuffers, 2*i+1)
		if !holds(body, offset, length) {
			return errFalseSize
		}
		if length > 0 && record.slot(recordCompression) != 0 {
			prefix, err := readAt(body, offset, 8)
			if err != nil {
				return err
			}
			unpacked := int64(binary.LittleEndian.Uint64(prefix)) // -1 if it is not packed
			if unpacked > bestCompression*length {
				return errFalseSize
			}
			length = max(length, unpacked)
		}
		c.checked += length
	}
	if c.checked-before > tabular.Allowance(body.Size()) {
		return tabular.ErrUnpacksTooFar
	}
	for i := range c.views[dictionary] {
		if i >= record.length(recordViews) || record.word(recordViews, i) > int64(buffers) {
			return errFalseSize
		}
	}
	return nil
}

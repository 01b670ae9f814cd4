package datasets

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

const (
	arrowFileMagic = "ARROW1"
	// arrowMarker stands before the length of each message, since Arrow 0.15.
	arrowMarker = "\xff\xff\xff\xff"
)

func openArrow(in *input) (_ decoder, err error) {
	d := &columnarDecoder{name: in.name, kind: "Arrow"}
	defer recoverDamaged(d.name, d.kind, &err)
	if string(in.head(len(arrowFileMagic))) != arrowFileMagic {
		records, err := openArrowStream(in)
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
	check := newArrowCheck()
	if err := check.file(content); err != nil {
		return nil, damaged(d.name, d.kind, err)
	}
	records, err := ipc.NewFileReader(content, ipc.WithAllocator(check))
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

func openArrowStream(stream io.Reader) (*ipc.Reader, error) {
	check := newArrowCheck()
	return ipc.NewReaderFromMessageReader(&messageReader{stream: stream, check: check}, ipc.WithAllocator(check))
}

// messageReader cuts an Arrow stream into checked messages. Arrow's own would allocate whatever length it reads, and
// would take a cut stream for a short table.
type messageReader struct {
	stream     io.Reader
	check      *arrowCheck
	meta, body bytes.Buffer
}

// Message returns the next message, which is valid until the next call, or io.EOF at the stream's end marker.
func (r *messageReader) Message() (*ipc.Message, error) {
	err := r.fill(&r.meta, 4)
	if err == nil && r.meta.String() == arrowMarker {
		err = r.fill(&r.meta, 4)
	}
	if err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint32(r.meta.Bytes())
	if length == 0 {
		return nil, io.EOF
	}
	if err := r.fill(&r.meta, int64(length)); err != nil {
		return nil, err
	}
	meta := memory.NewBufferBytes(r.meta.Bytes())
	head := ipc.NewMessage(meta, memory.NewBufferBytes(nil))
	if err := r.fill(&r.body, head.BodyLen()); err != nil {
		return nil, err
	}
	if err := r.check.message(head.Type(), meta.Bytes(), inMemory(r.body.Bytes())); err != nil {
		return nil, err
	}
	return ipc.NewMessage(meta, memory.NewBufferBytes(r.body.Bytes())), nil
}

// fill grows the buffer only as bytes arrive.
func (r *messageReader) fill(buffer *bytes.Buffer, length int64) error {
	if length < 0 || length > maxBufferBytes {
		return errBlockTooLarge
	}
	buffer.Reset()
	_, err := io.CopyN(buffer, r.stream, length)
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("reading a message: %w", err)
	}
	return nil
}

// Retain and Release have nothing to count: the garbage collector owns the buffers.
func (*messageReader) Retain()  {}
func (*messageReader) Release() {}

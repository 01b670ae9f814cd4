package columnar

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
)

const (
	// ArrowFileMagic starts and ends an Arrow file.
	ArrowFileMagic = "ARROW1"
	// ArrowMarker stands before the length of each message, since Arrow 0.15, and so starts a stream.
	ArrowMarker = "\xff\xff\xff\xff"
)

// OpenArrow reads the schema of an Arrow file or stream.
func OpenArrow(in tabular.Input, request tabular.Request) (_ tabular.Decoder, err error) {
	const kind = "Arrow"
	defer tabular.RecoverDamaged(request.Name, kind, &err)
	if string(in.Head(len(ArrowFileMagic))) != ArrowFileMagic {
		records, err := OpenArrowStream(in)
		if err != nil {
			return nil, tabular.Damaged(request.Name, kind, err)
		}
		read := func() (*tabular.Chunk, error) { return tabular.ChunkOf(records.Read()) }
		return decoder{request.NewSlicer(records.Schema().Fields(), read), request.Name, kind}, nil
	}
	content, err := in.Whole()
	if err != nil {
		return nil, err
	}
	check := newArrowCheck()
	if err := check.file(content); err != nil {
		return nil, tabular.Damaged(request.Name, kind, err)
	}
	records, err := ipc.NewFileReader(content, ipc.WithAllocator(check))
	if err != nil {
		return nil, tabular.Damaged(request.Name, kind, err)
	}
	count := 0
	slicer := request.NewSlicer(records.Schema().Fields(), func() (*tabular.Chunk, error) {
		count++
		return tabular.ChunkOf(records.Read())
	})
	share := func() float64 { return min(1, float64(count)/float64(max(1, records.NumRecords()))) }
	return indexedDecoder{decoder{slicer, request.Name, kind}, share}, nil
}

// OpenArrowStream reads a stream's schema. A stream that ends without its marker is an error.
func OpenArrowStream(stream io.Reader) (*ipc.Reader, error) {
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
	if err == nil && r.meta.String() == ArrowMarker {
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
	body := io.NewSectionReader(bytes.NewReader(r.body.Bytes()), 0, int64(r.body.Len()))
	if err := r.check.message(head.Type(), meta.Bytes(), body); err != nil {
		return nil, err
	}
	return ipc.NewMessage(meta, memory.NewBufferBytes(r.body.Bytes())), nil
}

// fill grows the buffer only as bytes arrive.
func (r *messageReader) fill(buffer *bytes.Buffer, length int64) error {
	if length < 0 || length > cells.MaxBlockBytes {
		return cells.ErrBlockTooLarge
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

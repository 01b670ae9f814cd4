package columnar

import (
	"encoding/binary"
	"errors"
	"io"
)

var errFalseSize = errors.New("its metadata gives a size that the file cannot hold")

// readFooter returns the footer of a Parquet or Arrow file, which its length and the magic follow.
func readFooter(content *io.SectionReader, magic string) ([]byte, error) {
	tail, err := readAt(content, content.Size()-int64(4+len(magic)), int64(4+len(magic)))
	if err != nil || string(tail[4:]) != magic {
		return nil, errors.New("it does not end in " + magic)
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	return readAt(content, content.Size()-int64(len(tail))-length, length)
}

func holds(content *io.SectionReader, offset, length int64) bool {
	return offset >= 0 && length >= 0 && length <= content.Size()-offset
}

// readAt allocates only what the content can fill.
func readAt(content *io.SectionReader, offset, length int64) ([]byte, error) {
	if !holds(content, offset, length) {
		return nil, errFalseSize
	}
	part := make([]byte, length)
	_, err := io.ReadFull(io.NewSectionReader(content, offset, length), part)
	return part, err
}

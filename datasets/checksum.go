package datasets

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"

	"github.com/zeebo/xxh3"

	"github.com/sluiceml/sluice/models/bundle"
)

// The Arrow files that Sluice keeps for itself end in a checksum, which is verified before Arrow sees a byte.
// Arrow has none, and a flipped bit in its metadata can make it allocate without bound.
const checksumBytes = 8

type summingWriter struct {
	to   io.Writer
	hash *xxh3.Hasher
}

func newSummingWriter(to io.Writer) summingWriter { return summingWriter{to, xxh3.New()} }

func (w summingWriter) Write(data []byte) (int, error) {
	_, _ = w.hash.Write(data) // A hash cannot fail.
	return w.to.Write(data)
}

func (w summingWriter) finish() error {
	return binary.Write(w.to, binary.LittleEndian, w.hash.Sum64())
}

// verified returns what was written to a summingWriter, or bundle.ErrCorrupt.
func verified(file *os.File) (*io.SectionReader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	size, hash := max(info.Size()-checksumBytes, 0), xxh3.New()
	if _, err := io.CopyBuffer(hash, io.NewSectionReader(file, 0, size), make([]byte, min(size+1, 1<<18))); err != nil {
		return nil, err
	}
	var stored uint64
	trailer := io.NewSectionReader(file, size, checksumBytes)
	if err := binary.Read(trailer, binary.LittleEndian, &stored); err != nil || stored != hash.Sum64() {
		return nil, fmt.Errorf("%w: it fails its checksum", bundle.ErrCorrupt)
	}
	return io.NewSectionReader(file, 0, size), nil
}

package bundle

import (
	"archive/zip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"slices"
	"unsafe"

	"github.com/edsrzf/mmap-go"
)

// Format is the version of the container that this build writes, and the newest that it reads.
const Format = 1

const manifestName = "manifest.json"

// Reasons for which a stored bundle is refused. Callers add the file's name.
var (
	ErrCorrupt = errors.New("it is truncated, corrupt or not a Sluice file")
	ErrNewer   = errors.New("it was written by a newer version of Sluice")
)

// CheckFormat returns ErrNewer if a stored format is newer than the newest that the caller reads.
func CheckFormat(stored, newest int) error {
	switch {
	case stored < 1:
		return fmt.Errorf("%w: it has no format version", ErrCorrupt)
	case stored > newest:
		return fmt.Errorf("%w (format %d; this version reads up to %d)", ErrNewer, stored, newest)
	}
	return nil
}

type manifest struct {
	Format  int              `json:"format"`
	Entries map[string]entry `json:"entries"`
}

// Write stores the whole bundle. Equal bundles give equal bytes.
func (b *Bundle) Write(w io.Writer) error {
	index, err := json.Marshal(manifest{Format: Format, Entries: b.entries})
	if err != nil {
		return err
	}
	archive := archiveWriter{Writer: zip.NewWriter(w)}
	if err := archive.add(manifestName, index); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(b.entries)) {
		if err := archive.add(name, b.entries[name].data); err != nil {
			return err
		}
	}
	return archive.Close()
}

// alignment is the multiple of bytes at which entries start, so that a mapped file can be viewed as tensors.
const alignment = 64

type archiveWriter struct {
	*zip.Writer
	written int
}

// add pads the entry's header with an extra field, as Android's zipalign does.
func (a *archiveWriter) add(name string, data []byte) error {
	const headerSize, fieldSize, paddingField = 30, 4, 0xd935
	a.written += headerSize + len(name) + fieldSize
	extra := make([]byte, fieldSize+-a.written&(alignment-1))
	binary.LittleEndian.PutUint32(extra, uint32(len(extra)-fieldSize)<<16|paddingField)
	a.written += len(extra) - fieldSize + len(data)
	size := uint64(len(data))
	w, err := a.CreateRaw(&zip.FileHeader{
		Name: name, Method: zip.Store, Extra: extra, CRC32: crc32.ChecksumIEEE(data), CompressedSize64: size, UncompressedSize64: size,
	})
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

// Read loads a bundle of size bytes. Its entries never take more memory than that, whatever the file claims.
func Read(r io.ReaderAt, size int64) (*Bundle, error) { return read(r, size, readEntry) }

// Map is Read for a file that never changes. Its entries are read-only, and take memory only where they are touched.
// The mapping lasts as long as the process; the file may be closed.
func Map(file *os.File) (*Bundle, error) {
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		return nil, ErrCorrupt
	}
	mapped, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, err
	}
	buffer := make([]byte, 256<<10)
	b, err := read(file, int64(len(mapped)), func(entry *zip.File) ([]byte, error) {
		start, err := entry.DataOffset()
		if err != nil || start%alignment != 0 || entry.Method != zip.Store {
			return readEntry(entry)
		}
		r, err := entry.Open()
		if err != nil {
			return nil, err
		}
		defer r.Close()
		// The checksum is verified by reading the file, which leaves the mapping untouched.
		size, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, r, buffer)
		return mapped[start:][:size:size], err
	})
	if err != nil {
		return nil, errors.Join(err, mapped.Unmap())
	}
	return b, nil
}

type entryReader func(*zip.File) ([]byte, error)

func read(r io.ReaderAt, size int64, readEntry entryReader) (*Bundle, error) {
	contents, err := readEntries(r, size, readEntry)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	var index manifest
	if err := json.Unmarshal(contents[manifestName], &index); err != nil {
		return nil, fmt.Errorf("%w: its manifest is missing or unreadable", ErrCorrupt)
	}
	if err := CheckFormat(index.Format, Format); err != nil {
		return nil, err
	}
	b := New()
	for name, e := range index.Entries {
		var found bool
		if e.data, found = contents[name]; !found {
			return nil, fmt.Errorf("%w: %s is missing", ErrCorrupt, name)
		}
		b.entries[name] = e
	}
	return b, nil
}

func readEntries(r io.ReaderAt, size int64, readEntry entryReader) (map[string][]byte, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, err
	}
	contents, left := map[string][]byte{}, uint64(size)
	for _, file := range archive.File {
		if file.UncompressedSize64 > left {
			return nil, fmt.Errorf("%s claims more bytes than the file has", file.Name)
		}
		left -= file.UncompressedSize64
		if contents[file.Name], err = readEntry(file); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	return contents, nil
}

func readEntry(file *zip.File) ([]byte, error) {
	r, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	// Allocated as words, so that the bytes can be viewed as any element type.
	words := make([]uint64, file.UncompressedSize64/8+1)
	data := unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), file.UncompressedSize64)
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, err
	}
	_, err = io.Copy(io.Discard, r) // The checksum is verified at the end of the entry.
	return data, err
}

// Size is a close upper bound on the bytes that Write produces.
func (b *Bundle) Size() int {
	const perArchive, perEntry = 1024, 512
	size := perArchive
	for name, e := range b.entries {
		size += perEntry + 3*len(name) + len(e.data)
	}
	return size
}

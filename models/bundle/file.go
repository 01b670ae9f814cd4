package bundle

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"unsafe"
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
	archive := zip.NewWriter(w)
	if err := writeEntry(archive, manifestName, index); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(b.entries)) {
		if err := writeEntry(archive, name, b.entries[name].data); err != nil {
			return err
		}
	}
	return archive.Close()
}

func writeEntry(archive *zip.Writer, name string, data []byte) error {
	w, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	return err
}

// Read loads a bundle of size bytes. Its entries never take more memory than that, whatever the file claims.
func Read(r io.ReaderAt, size int64) (*Bundle, error) {
	contents, err := readEntries(r, size)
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

func readEntries(r io.ReaderAt, size int64) (map[string][]byte, error) {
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

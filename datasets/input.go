package datasets

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"

	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/usererr"
)

// randomAccess is what the formats with a footer need.
type randomAccess interface {
	io.ReadSeeker
	io.ReaderAt
}

// input is the bytes of one file or pipe, unzipped.
type input struct {
	*bufio.Reader
	name     string
	random   randomAccess // nil for a pipe or a zipped file
	file     *os.File     // nil unless we opened it
	opened   fs.FileInfo  // nil unless the file is regular
	size     int64        // 0 if unknown
	consumed atomic.Int64
}

// replays holds, by path, the pipes that Fingerprint has drained.
var replays struct {
	sync.Mutex
	content map[string][]byte
}

func openInput(path string) (*input, error) {
	in := &input{name: Source{Path: path}.String()}
	raw, err := in.openRaw(path)
	if err != nil {
		return nil, err
	}
	in.Reader = bufio.NewReaderSize(countingReader{raw, &in.consumed}, 1<<16)
	if string(in.Head(2)) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(in.Reader)
		if err != nil {
			return nil, errors.Join(tabular.Damaged(in.name, "gzip", err), in.Close())
		}
		in.Reader, in.random = bufio.NewReaderSize(gzipErrors{unzipped, in.name}, 1<<16), nil
	}
	return in, nil
}

func (in *input) openRaw(path string) (io.Reader, error) {
	replays.Lock()
	content, drained := replays.content[path]
	replays.Unlock()
	if drained {
		in.random, in.size = bytes.NewReader(content), int64(len(content))
		return in.random, nil
	}
	if path == standardStream {
		return os.Stdin, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, cannotRead(path, err)
	}
	in.file = file
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		in.random, in.opened, in.size = file, info, info.Size()
	}
	return file, nil
}

// Head returns up to n of the next bytes. An error in reading them comes up again at the next read.
func (in *input) Head(n int) []byte {
	head, _ := in.Peek(n)
	return head
}

// Whole returns the whole input for random access, from memory if it is a pipe or zipped.
func (in *input) Whole() (*io.SectionReader, error) {
	if in.random != nil {
		return io.NewSectionReader(in.random, 0, in.size), nil
	}
	content, err := io.ReadAll(in)
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), err
}

// checkUnchanged fails if the file was written to while we read it: the rows would be a mix of two tables.
func (in *input) checkUnchanged() error {
	if in.opened == nil {
		return nil
	}
	now, err := in.file.Stat()
	if err != nil {
		return err
	}
	if now.Size() != in.opened.Size() || !now.ModTime().Equal(in.opened.ModTime()) {
		return usererr.New("%s changed while it was being read", in.name).Then("run the command again once the file is complete")
	}
	return nil
}

func (in *input) Close() error {
	if in.file == nil {
		return nil
	}
	return in.file.Close()
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count.Add(int64(n))
	return n, err
}

// gzipErrors keeps a truncated archive from passing for the end of the text.
type gzipErrors struct {
	io.Reader
	name string
}

func (r gzipErrors) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && err != io.EOF {
		err = tabular.Damaged(r.name, "gzip", err)
	}
	return n, err
}

func cannotRead(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return usererr.New("%s does not exist", path).Then("check the path")
	}
	return usererr.New("cannot read %s: %v", path, withoutPath(err)).Then("check the path and its permissions")
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

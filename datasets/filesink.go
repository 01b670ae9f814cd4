package datasets

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"

	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/disk"
	"github.com/sluiceml/sluice/internal/usererr"
)

// encoder writes one format.
type encoder interface {
	write(columns []outputColumn) error
	finish() error
}

// fileSink writes to a file or to standard output.
type fileSink struct {
	name    string
	encoder encoder
	zip     *gzip.Writer     // nil unless the name ends in .gz
	file    *atomicfile.File // nil for a stream
	device  *os.File         // nil unless the path is a pipe or a device
}

func (d Destination) checkFile() (format, error) {
	kind, err := formatOf(d.Path, d.Format)
	switch {
	case err != nil:
		return "", err
	case d.Path == "":
		return "", usererr.New("no output was named").Then("give --out a file, - for standard output, or clickhouse:TABLE")
	case d.Append:
		return "", usererr.New("rows cannot be appended to %s", d.Path).Then("name a table as clickhouse:TABLE")
	case d.Path == standardStream || isDevice(d.Path):
		return cmp.Or(kind, formatCSV), nil
	case isFolder(d.Path):
		return "", usererr.New("the output %s is a folder", d.Path).Then("give --out the name of a file")
	case kind == "":
		return "", usererr.New("the name %s does not tell a format", d.Path).Then("end it in one of %s", formatNames)
	case !isFolder(filepath.Dir(d.Path)):
		return "", usererr.New("the folder of %s does not exist", d.Path).Then("create it, or give --out another path")
	case d.overwritesInput():
		return "", usererr.New("writing %s would change the input, %s", d.Path, d.Input).Then("give --out another path")
	}
	return kind, nil
}

// overwritesInput is also true of a new file in a folder of parts, which would become a part.
func (d Destination) overwritesInput() bool {
	if d.Input.IsStdin() {
		return sameFile(d.Path, os.Stdin.Name())
	}
	for path := AbsolutePath(d.Path); path != filepath.Dir(path); path = filepath.Dir(path) {
		if sameFile(path, d.Input.Path) {
			return true
		}
	}
	return false
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// isDevice is true of /dev/null and of pipes, which must be written to and not replaced.
func isDevice(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

func createFile(_ context.Context, d Destination) (sink, error) {
	kind, err := d.checkFile()
	if err != nil {
		return nil, err
	}
	s := &fileSink{name: d.Path}
	out := cmp.Or(d.Stdout, io.Writer(os.Stdout))
	switch {
	case d.Path == standardStream:
		s.name = "standard output"
	case isDevice(d.Path):
		s.device, err = os.OpenFile(d.Path, os.O_WRONLY, 0)
		out = s.device
	default:
		s.file, err = atomicfile.Create(d.Path, atomicfile.Shared)
		out = s.file
	}
	if err := disk.Explain(err, d.Path); disk.IsFull(err) {
		return nil, err
	}
	if err != nil {
		return nil, usererr.New("cannot write %s: %v", d.Path, withoutPath(err)).Then("check the folder's permissions")
	}
	if isGzipName(d.Path) {
		s.zip = gzip.NewWriter(out)
		out = s.zip
	}
	s.encoder = newEncoder(kind, out, d.ID)
	return s, nil
}

func newEncoder(kind format, out io.Writer, id string) encoder {
	switch kind {
	case formatJSONL:
		return &jsonEncoder{out: out}
	case formatParquet, formatArrow:
		return &columnarEncoder{out: positionWriter{out: out}, kind: kind}
	case formatExcel:
		return &excelEncoder{out: out}
	case formatLines:
		return &linesEncoder{out: out}
	default:
		return &delimitedEncoder{out: out, delimiter: kind.delimiter(), id: id}
	}
}

func (s *fileSink) write(columns []outputColumn) error { return s.explain(s.encoder.write(columns)) }

func (s *fileSink) commit() error {
	err := s.encoder.finish()
	if err == nil && s.zip != nil {
		err = s.zip.Close()
	}
	if err == nil && s.file != nil {
		err = s.file.Commit()
	}
	return s.explain(err)
}

func (s *fileSink) abort() {
	if closer, ok := s.encoder.(io.Closer); ok {
		_ = closer.Close() // It only removes scratch files.
	}
	if s.file != nil {
		s.file.Abort()
	}
	if s.device != nil {
		_ = s.device.Close() // Its writes were not buffered.
	}
}

func (s *fileSink) explain(err error) error {
	if err == nil || usererr.Is(err) {
		return err
	}
	if err := disk.Explain(err, s.name); disk.IsFull(err) {
		return err
	}
	return fmt.Errorf("cannot write %s: %w", s.name, withoutPath(err))
}

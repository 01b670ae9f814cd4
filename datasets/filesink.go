package datasets

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/disk"
	"github.com/sluiceml/sluice/internal/usererr"
)

// fileSink writes to a file or to standard output.
type fileSink struct {
	name    string
	format  *format
	encoder tabular.Encoder
	out     io.Writer
	zip     *gzip.Writer     // nil unless the name ends in .gz
	file    *atomicfile.File // nil for a stream
	device  *os.File         // nil unless the path is a pipe or a device
}

func (d Destination) checkFile() (*format, error) {
	kind, err := formatOf(d.Path, d.Format)
	switch {
	case err != nil:
		return nil, err
	case d.Path == "":
		return nil, usererr.New("no output was named").Then("give --out a file, - for standard output, or clickhouse:TABLE")
	case d.Append:
		return nil, usererr.New("rows cannot be appended to %s", d.Path).Then("name a table as clickhouse:TABLE")
	case d.Path == standardStream || isDevice(d.Path):
		return cmp.Or(kind, formats[0]), nil
	case isFolder(d.Path):
		return nil, usererr.New("the output %s is a folder", d.Path).Then("give --out the name of a file")
	case kind == nil:
		return nil, usererr.New("the name %s does not tell a format", d.Path).Then("end it in one of %s", formatNames())
	case !isFolder(filepath.Dir(d.Path)):
		return nil, usererr.New("the folder of %s does not exist", d.Path).Then("create it, or give --out another path")
	case d.overwritesInput():
		return nil, usererr.New("writing %s would change the input, %s", d.Path, d.Input).Then("give --out another path")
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

func createFile(d Destination) (*fileSink, error) {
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
	s.format, s.out, s.encoder = kind, out, kind.newEncoder(out, d.ID)
	return s, nil
}

func (s *fileSink) Write(columns []tabular.Column) error {
	for i, column := range columns {
		if cells.Bytes.Of(column.Field) {
			columns[i].Values = cells.HexWhereBinary(column.Values)
		}
	}
	return s.explain(s.encoder.Write(columns))
}

func (s *fileSink) Commit() error {
	err := s.encoder.Finish()
	if err == nil && s.zip != nil {
		err = s.zip.Close()
	}
	if err == nil && s.file != nil {
		err = s.file.Commit()
	}
	return s.explain(err)
}

func (s *fileSink) Abort() {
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

// WriteFile writes a file that is not a table under a table's rules: whole or not at all, never over the input,
// zipped if its name says so, and to standard output for "-". Any name will do.
func WriteFile(_ context.Context, destination Destination, write func(io.Writer) error) error {
	destination.Format = "txt"
	file, err := createFile(destination)
	if err != nil {
		return err
	}
	defer file.Abort()
	if err := write(file.out); err != nil {
		return file.explain(err)
	}
	return file.Commit()
}

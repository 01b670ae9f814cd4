package snapshots

import (
	"bufio"
	"errors"
	"os"

	"github.com/sluiceml/sluice/datasets"
)

// Spool is a scratch file of examples that is written, and then read back.
type Spool struct {
	scratch  *os.File
	buffered *bufio.Writer
	file     *datasets.ExampleWriter
}

// Create starts the file.
func (s *Spool) Create(path string) (err error) {
	if s.scratch, err = os.Create(path); err != nil {
		return err
	}
	s.buffered = bufio.NewWriterSize(s.scratch, 1<<16)
	s.file, err = datasets.NewExampleWriter(s.buffered)
	return err
}

// Add writes one block.
func (s *Spool) Add(examples []datasets.Example) error { return s.file.Write(examples) }

func (s *Spool) finish() error { return errors.Join(s.file.Close(), s.buffered.Flush()) }

// Reopen ends the writing. What it returns is closed with the spool.
func (s *Spool) Reopen() (*datasets.ExampleFile, error) {
	if err := s.finish(); err != nil {
		return nil, err
	}
	return datasets.OpenExamples(s.scratch)
}

// Close may be called even if Create was not, or failed.
func (s *Spool) Close() { _ = s.scratch.Close() } // It is scratch.

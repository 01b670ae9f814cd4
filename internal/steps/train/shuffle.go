package train

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
)

// blockBytes is about how much of a table is in memory at a time.
const blockBytes = 16 << 20

// shuffler sorts rows by their random order on disk: it deals them into piles that each fit in memory.
// Meanwhile a row's Unit holds its number.
type shuffler struct {
	order func(number int) uint64
	piles []*pile
}

type pile struct {
	file     *os.File
	buffered *bufio.Writer
	writer   *datasets.ExampleWriter
	waiting  []datasets.Example
	bytes    int
}

// newShuffler makes piles in folder for rows that take about so many bytes.
func newShuffler(folder string, bytes int64, order func(number int) uint64) (*shuffler, error) {
	const mostPiles = 200 // Each is an open file; past this they grow instead.
	s := &shuffler{order: order}
	for i := range min(int(bytes/blockBytes)+1, mostPiles) {
		file, err := os.Create(filepath.Join(folder, strconv.Itoa(i)))
		if err != nil {
			return s, err
		}
		p := &pile{file: file, buffered: bufio.NewWriter(file)}
		s.piles = append(s.piles, p)
		if p.writer, err = datasets.NewExampleWriter(p.buffered); err != nil {
			return s, err
		}
	}
	return s, nil
}

func (s *shuffler) add(number int, row *datasets.Example) error {
	position, _ := bits.Mul64(s.order(number), uint64(len(s.piles)))
	p := s.piles[position]
	example := detached(*row)
	example.Unit = uint64(number)
	p.waiting, p.bytes = append(p.waiting, example), p.bytes+example.Bytes()
	if p.bytes < blockBytes/len(s.piles) {
		return nil
	}
	return p.flush()
}

// detached returns a copy of an example that does not keep its whole block in memory.
func detached(example datasets.Example) datasets.Example {
	example.Text, example.Options, example.Labels = strings.Clone(example.Text), cloneAll(example.Options), cloneAll(example.Labels)
	return example
}

func cloneAll(values []string) []string {
	clones := make([]string, len(values))
	for i, value := range values {
		clones[i] = strings.Clone(value)
	}
	return clones
}

func (p *pile) flush() error {
	err := p.writer.Write(p.waiting)
	p.waiting, p.bytes = nil, 0
	return err
}

// each visits the rows in their random order, a pile at a time.
func (s *shuffler) each(ctx context.Context, report func(done, piles int), visit func([]datasets.Example) error) error {
	for i, p := range s.piles {
		if err := errors.Join(ctx.Err(), p.flush(), p.writer.Close(), p.buffered.Flush()); err != nil {
			return err
		}
		file, err := datasets.OpenExamples(p.file)
		if err != nil {
			return err
		}
		type ordered struct {
			order   uint64
			example *datasets.Example
		}
		var rows []ordered
		err = file.Each(func(example *datasets.Example) error {
			rows = append(rows, ordered{s.order(int(example.Unit)), example})
			return nil
		})
		if err != nil {
			return err
		}
		slices.SortFunc(rows, func(a, b ordered) int { return cmp.Compare(a.order, b.order) })
		if err := visit(steps.Pluck(rows, func(row ordered) datasets.Example { return *row.example })); err != nil {
			return err
		}
		report(i+1, len(s.piles))
	}
	return nil
}

func (s *shuffler) close() {
	for _, p := range s.piles {
		_ = p.file.Close() // The files are scratch.
	}
}

package train

import (
	"cmp"
	"context"
	"errors"
	"math/bits"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
)

// blockBytes is about how much of a table is in memory at a time.
const blockBytes = 16 << 20

// shuffler sorts rows by their random order on disk: it spreads them over buckets that each fit in memory.
// Meanwhile a row's Unit holds its number.
type shuffler struct {
	order   func(number int) uint64
	buckets []*bucket
}

type bucket struct {
	snapshots.Spool
	waiting []datasets.Example
	bytes   int
}

// newShuffler makes buckets in folder for rows that take about so many bytes.
func newShuffler(folder string, bytes int64, order func(number int) uint64) (*shuffler, error) {
	const mostBuckets = 200 // Each is an open file; past this they grow instead.
	s := &shuffler{order: order}
	for i := range min(int(bytes/blockBytes)+1, mostBuckets) {
		s.buckets = append(s.buckets, &bucket{})
		if err := s.buckets[i].Create(filepath.Join(folder, strconv.Itoa(i))); err != nil {
			return s, err
		}
	}
	return s, nil
}

func (s *shuffler) add(number int, row *datasets.Example) error {
	position, _ := bits.Mul64(s.order(number), uint64(len(s.buckets)))
	p := s.buckets[position]
	example := snapshots.Detached(*row)
	example.Unit = uint64(number)
	p.waiting, p.bytes = append(p.waiting, example), p.bytes+example.Bytes()
	if p.bytes < blockBytes/len(s.buckets) {
		return nil
	}
	return p.flush()
}

func (p *bucket) flush() error {
	err := p.Add(p.waiting)
	p.waiting, p.bytes = nil, 0
	return err
}

// each visits the rows in their random order, a bucket at a time.
func (s *shuffler) each(ctx context.Context, report func(done, buckets int), visit func([]datasets.Example) error) error {
	for i, p := range s.buckets {
		if err := errors.Join(ctx.Err(), p.flush()); err != nil {
			return err
		}
		file, err := p.Reopen()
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
		report(i+1, len(s.buckets))
	}
	return nil
}

func (s *shuffler) close() {
	for _, p := range s.buckets {
		p.Close()
	}
}

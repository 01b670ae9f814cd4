package train

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
)

// memoryBuilder gathers what a classifier remembers of its table.
type memoryBuilder struct {
	classifier.Memory
	units    *snapshots.Units
	index    classifier.Index
	repeats  snapshots.Repeats
	learned  []bool // by text
	groups   map[uint64]bool
	holdable int // rows
	numbers  int // columns
}

// newMemoryBuilder starts from the rows that have shaped the parent.
func (s *splitter) newMemoryBuilder() *memoryBuilder {
	return &memoryBuilder{
		Memory: classifier.Memory{Learned: slices.Clone(s.parent.Learned), Similar: slices.Clone(s.parent.Similar)},
		units:  s.units, index: classifier.NewIndex(s.about.Task), repeats: snapshots.NewRepeats(s.units),
		learned: make([]bool, len(s.units.Texts)), groups: map[uint64]bool{}, numbers: s.in.Numbers,
	}
}

func (r *memoryBuilder) add(row *snapshots.UnitRow, example *datasets.Example, learned bool) {
	if !row.FitOnly {
		r.holdable++
	}
	if r.repeats.Wants(row) {
		r.repeats.Add(row, r.index.Classes(example.Labels))
	}
	if !learned {
		return
	}
	r.Cover(example.Options, r.numbers)
	if row.Grouped {
		r.groups[row.Unit] = true
	}
	if row.Text >= 0 {
		r.learned[row.Text] = true
	}
}

// finish returns the memory, and the table without the texts that the memory has.
func (r *memoryBuilder) finish() (classifier.Memory, calibrate.Table) {
	for number, text := range r.units.Texts {
		if r.learned[number] {
			r.Learned.Add(text.Hash)
		}
	}
	r.Similar = append(r.Similar, r.units.Index.Set(func(number int) bool { return r.learned[number] })...)
	for group := range r.groups {
		r.Similar.Add(group)
	}
	r.Learned.Sort()
	r.Similar.Sort()
	r.Covered.Sort()
	table := r.repeats.Table(r.holdable)
	r.Repeated, table.Texts = table.Texts, nil
	return r.Memory, table
}

// memory returns what the classifier remembers. A run that began under an earlier release has a split with none.
func (in CalibrateInput) memory(ctx context.Context, env steps.Env) (memory classifier.Memory, err error) {
	if in.Split.Memory != "" {
		return store.Load(ctx, env.Store, in.Split.Memory, classifier.LoadMemory)
	}
	if in.Parent != "" {
		if memory, err = store.Load(ctx, env.Store, in.Parent, classifier.LoadMemory); err != nil {
			return memory, err
		}
	}
	learned := memory.Learned
	err = snapshots.Stored(ctx, env, in.Split.tuning(), in.Split.fit())(func(example *datasets.Example) error {
		learned.Add(snapshots.TextHash(example))
		return nil
	})
	learned.Sort()
	return classifier.Memory{Learned: learned}, err
}

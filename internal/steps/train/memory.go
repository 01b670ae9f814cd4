package train

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
)

// remembered gathers what a classifier remembers of its table.
type remembered struct {
	classifier.Memory
	units    *units
	index    classifier.Index
	repeats  repeats
	learned  []bool // by text
	groups   map[uint64]bool
	holdable int // rows
}

// newRemembered starts from the rows that have shaped the parent.
func (s *splitter) newRemembered() *remembered {
	return &remembered{
		Memory: classifier.Memory{Learned: slices.Clone(s.parent.Learned), Similar: slices.Clone(s.parent.Similar)},
		units:  s.units, index: classifier.NewIndex(s.about.Task), repeats: newRepeats(s.units),
		learned: make([]bool, len(s.units.texts)), groups: map[uint64]bool{},
	}
}

func (r *remembered) add(row *unitRow, example *datasets.Example, learned bool) {
	if !row.fitOnly {
		r.holdable++
	}
	if r.repeats.wants(row) {
		r.repeats.add(row, r.index.Classes(example.Labels))
	}
	if !learned {
		return
	}
	r.Cover(example.Options)
	if row.grouped {
		r.groups[row.unit] = true
	}
	if row.text >= 0 {
		r.learned[row.text] = true
	}
}

// finish returns the memory, and the table without the texts that the memory has.
func (r *remembered) finish() (classifier.Memory, calibrate.Table) {
	for number, text := range r.units.texts {
		if r.learned[number] {
			r.Learned.Add(text.hash)
		}
	}
	r.Similar = append(r.Similar, r.units.index.Set(func(number int) bool { return r.learned[number] })...)
	for group := range r.groups {
		r.Similar.Add(group)
	}
	r.Learned.Sort()
	r.Similar.Sort()
	r.Covered.Sort()
	table := r.repeats.table(r.holdable)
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
	err = stored(ctx, env, in.Split.tuning(), in.Split.fit())(func(example *datasets.Example) error {
		learned.Add(TextHash(example))
		return nil
	})
	learned.Sort()
	return classifier.Memory{Learned: learned}, err
}

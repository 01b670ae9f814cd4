package train

import (
	"context"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family"
)

// loadHeldOut returns all the rows of a file that is small enough for memory, as tuning and calibration files are.
func loadHeldOut(ctx context.Context, env steps.Env, ref store.Ref, task calibrate.Task) ([]classifier.HeldOut, error) {
	var rows []classifier.HeldOut
	index := classifier.NewIndex(task)
	err := snapshots.EachExample(ctx, env, ref, func(example *datasets.Example) error {
		rows = append(rows, snapshots.AsHeldOut(example, index))
		return nil
	})
	return rows, err
}

// storedExamples streams a split's fit rows, block by block. It implements family.Examples.
type storedExamples struct {
	file  *datasets.ExampleFile
	index classifier.Index
	rows  int
}

func (s storedExamples) Len() int    { return s.rows }
func (s storedExamples) Blocks() int { return s.file.Blocks() }

func (s storedExamples) Block(i int) ([]family.Example, error) {
	stored, err := s.file.Block(i)
	block := make([]family.Example, len(stored))
	for row := range stored {
		block[row] = snapshots.AsExample(&stored[row], s.index)
	}
	return block, store.Refuse(s.file.Name(), err)
}

// Portion says which of a split's rows a model is fitted on.
type Portion struct {
	Rows int `json:"rows"` // the first so many fit rows, which are a random sample
	// WithTuning asks for a member's last fit. Without it, a cross-fitted table is fitted once for each fold.
	WithTuning bool `json:"with_tuning,omitempty"`
}

// load returns the portion's rows: streamed if they are all of a large table, and otherwise in memory.
func (p Portion) load(
	ctx context.Context, env steps.Env, split Split, task calibrate.Task,
) (examples family.Examples, release func(), err error) {
	index := classifier.NewIndex(task)
	if p.Rows >= split.Rows.Fit && !p.WithTuning && split.Profile.IsLarge() {
		file, err := snapshots.OpenExamples(ctx, env, split.fit())
		return storedExamples{file: file, index: index, rows: split.Rows.Fit}, func() { _ = file.Close() }, err
	}
	rows := make(family.InMemory, 0, p.Rows)
	err = snapshots.EachExample(ctx, env, split.fit(), func(example *datasets.Example) error {
		if len(rows) == p.Rows {
			return snapshots.ErrEnough
		}
		rows = append(rows, snapshots.AsExample(example, index))
		return nil
	})
	if err == nil && p.WithTuning && split.Folds == 0 {
		err = snapshots.EachExample(ctx, env, split.tuning(), func(example *datasets.Example) error {
			rows = append(rows, snapshots.AsExample(example, index))
			return nil
		})
	}
	return rows, func() {}, err
}

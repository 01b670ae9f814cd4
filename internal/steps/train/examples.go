package train

import (
	"context"
	"errors"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family"
)

func openExamples(ctx context.Context, env steps.Env, ref store.Ref) (*datasets.ExampleFile, error) {
	file, err := env.Store.Open(ctx, ref)
	if err != nil {
		return nil, err
	}
	examples, err := datasets.OpenExamples(file)
	return examples, store.Refuse(file.Name(), err)
}

// errEnough ends a visit early, and is no failure.
var errEnough = errors.New("enough rows")

func ignoreEnough(err error) error {
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// EachExample visits a stored file's examples in order, until visit returns an error or errEnough.
func EachExample(ctx context.Context, env steps.Env, ref store.Ref, visit func(*datasets.Example) error) error {
	return walk(ctx, env, ref, func(int, int) {}, visit)
}

// walk is EachExample that tells report how many of the file's blocks are done.
func walk(ctx context.Context, env steps.Env, ref store.Ref, report func(done, blocks int), visit func(*datasets.Example) error) error {
	file, err := openExamples(ctx, env, ref)
	if err != nil {
		return err
	}
	defer file.Close()
	for i := range file.Blocks() {
		block, err := file.Block(i)
		if err != nil {
			return store.Refuse(file.Name(), err)
		}
		for row := range block {
			if row%4096 == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			if err := visit(&block[row]); err != nil {
				return ignoreEnough(err)
			}
		}
		report(i+1, file.Blocks())
	}
	return nil
}

func asRow(example *datasets.Example) family.Row {
	return family.Row{Text: example.Text, Options: example.Options}
}

func asExample(example *datasets.Example, index classifier.Index) family.Example {
	return family.Example{Row: asRow(example), Labels: index.Classes(example.Labels)}
}

func asHeldOut(example *datasets.Example, index classifier.Index) classifier.HeldOut {
	return classifier.HeldOut{Example: asExample(example, index), Unit: example.Unit, Time: example.Time}
}

// stored returns the scan of some stored files, one after the other.
func stored(ctx context.Context, env steps.Env, refs ...store.Ref) scan {
	return func(visit func(*datasets.Example) error) error {
		for _, ref := range refs {
			if err := EachExample(ctx, env, ref, visit); err != nil {
				return err
			}
		}
		return nil
	}
}

// loadHeldOut returns all the rows of a file that is small enough for memory, as tuning and calibration files are.
func loadHeldOut(ctx context.Context, env steps.Env, ref store.Ref, task calibrate.Task) ([]classifier.HeldOut, error) {
	var rows []classifier.HeldOut
	index := classifier.NewIndex(task)
	err := EachExample(ctx, env, ref, func(example *datasets.Example) error {
		rows = append(rows, asHeldOut(example, index))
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
		block[row] = asExample(&stored[row], s.index)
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
func (p Portion) load(ctx context.Context, env steps.Env, split Split, task calibrate.Task) (examples family.Examples, release func(), err error) {
	index := classifier.NewIndex(task)
	if p.Rows >= split.Rows.Fit && !p.WithTuning && split.Profile.IsLarge() {
		file, err := openExamples(ctx, env, split.fit())
		return storedExamples{file: file, index: index, rows: split.Rows.Fit}, func() { _ = file.Close() }, err
	}
	rows := make(family.InMemory, 0, p.Rows)
	err = EachExample(ctx, env, split.fit(), func(example *datasets.Example) error {
		if len(rows) == p.Rows {
			return errEnough
		}
		rows = append(rows, asExample(example, index))
		return nil
	})
	if err == nil && p.WithTuning && split.Folds == 0 {
		err = EachExample(ctx, env, split.tuning(), func(example *datasets.Example) error {
			rows = append(rows, asExample(example, index))
			return nil
		})
	}
	return rows, func() {}, err
}

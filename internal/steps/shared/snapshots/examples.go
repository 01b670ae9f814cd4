package snapshots

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family"
)

// Scan visits a table's rows, in the same order each time.
type Scan func(visit func(*datasets.Example) error) error

// OpenExamples opens a stored file of examples.
func OpenExamples(ctx context.Context, env steps.Env, ref store.Ref) (*datasets.ExampleFile, error) {
	file, err := env.Store.Open(ctx, ref)
	if err != nil {
		return nil, err
	}
	examples, err := datasets.OpenExamples(file)
	return examples, store.Refuse(file.Name(), err)
}

// ErrEnough ends a visit early, and is no failure.
var ErrEnough = errors.New("enough rows")

func ignoreEnough(err error) error {
	if errors.Is(err, ErrEnough) {
		return nil
	}
	return err
}

// EachExample visits a stored file's examples in order, until visit returns an error or ErrEnough.
func EachExample(ctx context.Context, env steps.Env, ref store.Ref, visit func(*datasets.Example) error) error {
	return Walk(ctx, env, ref, func(int, int) {}, visit)
}

// Walk is EachExample that tells report how many of the file's blocks are done.
func Walk(ctx context.Context, env steps.Env, ref store.Ref, report func(done, blocks int), visit func(*datasets.Example) error) error {
	file, err := OpenExamples(ctx, env, ref)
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

// AsRow returns what a model sees of an example.
func AsRow(example *datasets.Example) family.Row {
	return family.Row{Text: example.Text, Options: example.Options}
}

// AsExample is AsRow with the classes of its labels.
func AsExample(example *datasets.Example, index classifier.Index) family.Example {
	return family.Example{Row: AsRow(example), Labels: index.Classes(example.Labels)}
}

// AsHeldOut is AsExample with its unit and time.
func AsHeldOut(example *datasets.Example, index classifier.Index) classifier.HeldOut {
	return classifier.HeldOut{Example: AsExample(example, index), Unit: example.Unit, Time: example.Time}
}

// Stored returns the scan of some stored files, one after the other.
func Stored(ctx context.Context, env steps.Env, refs ...store.Ref) Scan {
	return func(visit func(*datasets.Example) error) error {
		for _, ref := range refs {
			if err := EachExample(ctx, env, ref, visit); err != nil {
				return err
			}
		}
		return nil
	}
}

// PutExamples publishes the blocks that fill writes.
func PutExamples(ctx context.Context, env steps.Env, ref store.Ref, fill func(write func([]datasets.Example) error) error) error {
	return env.Store.Put(ctx, ref, func(w io.Writer) error {
		file, err := datasets.NewExampleWriter(w)
		if err != nil {
			return err
		}
		if err := fill(file.Write); err != nil {
			return err
		}
		return file.Close()
	})
}

// Detached returns a copy of an example that does not keep its whole block in memory.
func Detached(example datasets.Example) datasets.Example {
	example.Text, example.Options, example.Labels = strings.Clone(example.Text), CloneAll(example.Options), CloneAll(example.Labels)
	return example
}

// CloneAll returns copies that share no memory with the values.
func CloneAll(values []string) []string {
	clones := make([]string, len(values))
	for i, value := range values {
		clones[i] = strings.Clone(value)
	}
	return clones
}

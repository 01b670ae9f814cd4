package label

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
)

// pool is the open table of unlabelled rows.
type pool struct {
	*datasets.Reader
	inputs  columns.Inputs
	id      *datasets.Column
	name    string
	options snapshots.OptionValues
}

func openPool(ctx context.Context, spec job.Label) (p pool, err error) {
	p.name, p.options = spec.Pool.String(), snapshots.NewOptionValues(spec.Option)
	if p.Reader, err = datasets.Open(ctx, spec.Pool, columns.NeedInputs(spec.Inputs()), datasets.Named(spec.ID)); err != nil {
		return p, err
	}
	if p.inputs, err = columns.FindInputs(p.Reader, spec.Inputs(), true); err == nil && spec.ID != "" {
		p.id = new(datasets.Column)
		*p.id, err = p.Find(spec.ID, "--id")
	}
	if err != nil {
		_ = p.Close() // It was only read.
	}
	return p, err
}

// checkOptions refuses now what training would refuse only after people had answered.
func (p pool) checkOptions(row int, options []string) error {
	if err := p.options.Add(row, options); err != nil {
		return fmt.Errorf("in the pool %s, %w", p.name, err)
	}
	return nil
}

// checkPool reads only the first rows. addPool checks them all, before anybody is asked.
func checkPool(ctx context.Context, spec job.Label) error {
	const checkedRows = 20_000
	table, err := openPool(ctx, spec)
	if err != nil {
		return err
	}
	defer table.Close()
	rows := 0
	err = table.Each(func(batch *datasets.Batch) error {
		inputs, err := table.inputs.Read(batch)
		if err != nil {
			return err
		}
		for i, input := range inputs {
			if err := table.checkOptions(batch.Row(i), input.BesideText()); err != nil {
				return err
			}
		}
		if rows += batch.Len(); rows >= checkedRows {
			return snapshots.ErrEnough
		}
		return nil
	})
	if errors.Is(err, snapshots.ErrEnough) {
		return nil
	}
	return err
}

func addPool(ctx context.Context, env steps.Env, spec job.Label, add func(labelling.Entry) error) ([]string, error) {
	preparer, err := spec.Inputs().NewPreparer(steps.PseudonymKey())
	if err != nil {
		return nil, err
	}
	table, err := openPool(ctx, spec)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	type prepared struct {
		*datasets.Batch
		entries []labelling.Entry
	}
	prepare := func(batch *datasets.Batch) (prepared, error) {
		inputs, err := table.inputs.Read(batch)
		if err != nil {
			return prepared{}, err
		}
		entries := make([]labelling.Entry, batch.Len())
		for i, input := range inputs {
			entries[i] = labelling.Entry{Row: preparer.Prepare(input, nil), Source: strconv.Itoa(batch.Row(i))}
		}
		if table.id != nil {
			for i, id := range batch.Strings(*table.id) {
				entries[i].Source = id
			}
		}
		return prepared{batch, entries}, nil
	}
	var blank datasets.RowNotes
	err = steps.MapBatches(ctx, env.Host, table.Reader, func() steps.Worker[prepared] { return prepare }, func(batch prepared) error {
		for i, entry := range batch.entries {
			if strings.TrimSpace(entry.Text) == "" {
				blank.Add(spec.Pool.String(), "left out for having no text", batch.Row(i))
			} else if err := table.checkOptions(batch.Row(i), entry.Options); err != nil {
				return err
			} else if err := add(entry); err != nil {
				return err
			}
		}
		return nil
	})
	return slices.Concat(table.Notes(), blank.Lines(), preparer.Stripped.Notes(spec.Pool.String())), err
}

package nn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/fitting"
)

const checkpointFormat = 1

// progress is all the state beside the tensors: batches and random numbers follow from the step.
type progress struct {
	Format int     `json:"format"`
	Step   int     `json:"step"`
	Rows   int64   `json:"rows"`
	Loss   float64 `json:"loss"` // a running mean
}

// tensors names the state that is stored whole: all but the embedding tables, most of whose rows may never be trained.
func (t *trainer) tensors() map[string][]float32 {
	tensors := map[string][]float32{"moments": t.moments}
	for name, m := range t.network.weights.named {
		tensors["weights/"+name] = m.Data
	}
	for _, table := range t.tables {
		delete(tensors, "weights/"+table.name)
		tensors["square/"+table.name], tensors["cold/"+table.name] = table.square, table.decay
	}
	return tensors
}

// trained returns the rows of a table that have been updated.
func (s sparse) trained() (rows []int) {
	for row, decay := range s.decay {
		if decay < 1 {
			rows = append(rows, row)
		}
	}
	return rows
}

func (t *trainer) checkpoint(host fitting.Host) error {
	state := bundle.New()
	t.progress.Format = checkpointFormat
	if err := bundle.PutJSON(state, "progress", t.progress); err != nil {
		return err
	}
	for name, values := range t.tensors() {
		bundle.PutTensor(state, name, values)
	}
	for _, table := range t.tables {
		rows, values := table.trained(), table.table.Data
		if len(rows) < table.table.Rows {
			values = slices.Grow([]float32(nil), len(rows)*table.cols)
			for _, row := range rows {
				values = append(values, table.table.Row(row)...)
			}
		}
		bundle.PutTensor(state, "trained/"+table.name, values, len(rows), table.cols)
	}
	return host.Checkpoint(state)
}

func (t *trainer) restore(state *bundle.Bundle) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("reading the checkpoint: %w", err)
		}
	}()
	if t.progress, err = bundle.JSON[progress](state, "progress"); err != nil {
		return err
	}
	if err := bundle.CheckFormat(t.progress.Format, checkpointFormat); err != nil {
		return err
	}
	if t.progress.Step < 0 || t.progress.Step > t.steps() {
		return errors.New("its step is outside the training")
	}
	for name, values := range t.tensors() {
		stored, err := bundle.Tensor[float32](state, name, len(values))
		if err != nil {
			return err
		}
		copy(values, stored)
	}
	for _, table := range t.tables {
		rows := table.trained()
		stored, err := bundle.Tensor[float32](state, "trained/"+table.name, len(rows), table.cols)
		if err != nil {
			return err
		}
		for i, row := range rows {
			copy(table.table.Row(row), kernels.Dense(stored, len(rows), table.cols).Row(i))
		}
	}
	return nil
}

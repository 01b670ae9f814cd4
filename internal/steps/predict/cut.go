package predict

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/columns"
	"github.com/sluiceml/sluice/internal/steps/entities"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/classifier"
)

const (
	shardsVersion = 1
	// A shard ends with the batch that takes it past the job's shard_rows, or past this size.
	shardBytes = 32 << 20
)

// CanShard reports whether a job can do without raw columns between its steps: a file is read again for them, but a
// query's rows come in another order each time, and rules look at them beside each prediction.
func CanShard(spec job.Predict) bool {
	return spec.Rules == "" && (spec.Data.IsLocal() || spec.ID != "" && len(spec.With) == 0)
}

// Shards is a table as it was at one moment: anonymized, and cut into pieces that any worker can score.
type Shards struct {
	Name    store.Ref `json:"name"`
	Count   int       `json:"count"`
	ModelID string    `json:"model_id"` // All shards get this version, however its alias moves.
	Model   store.Ref `json:"model"`
	Content string    `json:"content,omitempty"` // a file's fingerprint
	Notes   []string  `json:"notes,omitempty"`
	// Inputs are the columns that the model reads. A file falls into the same batches only if it is opened for the same ones.
	Inputs []string `json:"inputs,omitempty"`
	// Uncut is set for an entity model: it must see raw text, which is never stored.
	Uncut bool `json:"uncut,omitempty"`
}

// The parts of each shard.
const (
	inputsPart  = "inputs"
	idsPart     = "ids" // only of a query
	resultsPart = "results"
)

func (s Shards) part(number int, part string) store.Ref {
	return s.Name.With(fmt.Sprintf(".%d.%s", number, part))
}

// Cut reads the table once, anonymizing as it goes.
func Cut(ctx context.Context, env steps.Env, spec job.Predict) (Shards, error) {
	if entities.IsModel(ctx, env, spec.Model) {
		return Shards{Uncut: true}, nil
	}
	content, err := datasets.Fingerprint(ctx, spec.Data)
	if err != nil {
		return Shards{}, err
	}
	s, err := openScoring(ctx, env, spec)
	if err != nil {
		return Shards{}, err
	}
	defer s.table.Close()
	preparer, err := s.model.Model.Inputs.NewPreparer(steps.PseudonymKey())
	if err != nil {
		return Shards{}, err
	}
	// Each attempt has a name of its own, since a query's rows would fall into other shards.
	c := cutter{env: env, Shards: Shards{
		Name: store.Name("shards", shardsVersion, rand.Text()), ModelID: s.model.ID, Model: s.model.Version.Model, Content: content,
		Inputs: slices.Concat(s.model.Model.Inputs.Text, s.model.Model.Inputs.Options),
	}}
	if c.Model == "" { // An exported file is only on this machine.
		c.Model = c.Name.With(".model")
		if err := env.Store.Save(ctx, c.Model, s.model.Model.Save); err != nil {
			return Shards{}, err
		}
	}
	prepare := func(batch *datasets.Batch) (cutBatch, error) {
		cut := cutBatch{rows: batch.Len(), parts: map[string]datasets.Values{
			inputsPart: storedForm(preparer.PrepareAll(nil, s.inputs.Read(batch)), s.model.Model.Inputs),
		}}
		if spec.Data.IsClickHouse() {
			cut.parts[idsPart] = s.keep(batch)
		}
		return cut, nil
	}
	err = steps.MapBatches(ctx, env.Host, s.table, func() steps.Worker[cutBatch] { return prepare }, func(batch cutBatch) error {
		if err := c.add(batch); err != nil || c.rows < spec.ShardRows && c.parts[inputsPart].bytes.Len() < shardBytes {
			return err
		}
		return c.flush(ctx)
	})
	if err == nil {
		err = c.flush(ctx)
	}
	c.Notes = append(s.table.Notes(), preparer.Stripped.Notes(spec.Data.String())...)
	return c.Shards, err
}

type cutBatch struct {
	rows  int
	parts map[string]datasets.Values
}

// cutter gathers one shard at a time.
type cutter struct {
	Shards
	env   steps.Env
	rows  int
	parts map[string]*gathered
}

type gathered struct {
	bytes  bytes.Buffer
	writer *datasets.ShardWriter
}

func (c *cutter) add(batch cutBatch) error {
	if c.parts == nil {
		c.parts = map[string]*gathered{}
		for name := range batch.parts {
			part := &gathered{}
			part.writer, c.parts[name] = datasets.NewShardWriter(&part.bytes), part
		}
	}
	c.rows += batch.rows
	for name, values := range batch.parts {
		if err := c.parts[name].writer.Write(values); err != nil {
			return err
		}
	}
	return nil
}

func (c *cutter) flush(ctx context.Context) error {
	if c.parts == nil {
		return nil
	}
	for name, part := range c.parts {
		err := c.env.Store.Put(ctx, c.part(c.Count, name), func(w io.Writer) error {
			if err := part.writer.Close(); err != nil {
				return err
			}
			_, err := part.bytes.WriteTo(w)
			return err
		})
		if err != nil {
			return err
		}
	}
	c.Count, c.rows, c.parts = c.Count+1, 0, nil
	return nil
}

// The columns of a shard's inputs; the options follow.
const (
	textColumn datasets.Column = iota
	sampledColumn
	firstOption
)

const sampled = "yes"

func storedForm(rows []classifier.Prepared, inputs classifier.Inputs) datasets.Values {
	type row = classifier.Prepared
	values := []datasets.Values{
		datasets.Text("text", steps.Pluck(rows, func(r row) string { return r.Text })),
		datasets.Text("sampled", steps.Pluck(rows, func(r row) string {
			if r.Sampled {
				return sampled
			}
			return ""
		})),
	}
	for i, name := range inputs.Options {
		values = append(values, datasets.Text(name, steps.Pluck(rows, func(r row) string { return r.Options[i] })))
	}
	return datasets.Join(values...)
}

func preparedRows(batch *datasets.Batch, inputs classifier.Inputs) []classifier.Prepared {
	var optionColumns []datasets.Column
	for i := range inputs.Options {
		optionColumns = append(optionColumns, firstOption+datasets.Column(i))
	}
	texts, marks, options := batch.Strings(textColumn), batch.Strings(sampledColumn), columns.ByRow(batch, optionColumns)
	rows := make([]classifier.Prepared, batch.Len())
	for i := range rows {
		rows[i].Text, rows[i].Options, rows[i].Sampled = texts[i], options(i), marks[i] == sampled
	}
	return rows
}

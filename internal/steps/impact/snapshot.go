// Package impact holds the steps of the job that fits a mixed model and measures what a treatment did.
package impact

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/mixed"
	"github.com/sluiceml/sluice/models/mixed/formula"
)

const snapshotVersion = 1

// contents describes a snapshot's file of rows, which is one bundle after another, each with a batch of rows.
type contents struct {
	Columns []mixed.Column `json:"columns"`
	Sizes   []int64        `json:"sizes"` // of the bundles
	Digest  string         `json:"digest"`
	Notes   []string       `json:"notes"`
	// Durations names the columns whose numbers are seconds, since their cells were durations.
	Durations []string `json:"durations,omitempty"`
	YesNo     []string `json:"yes_no,omitempty"` // the response, if it is 0 or 1 throughout
	Unused    unused   `json:"unused,omitzero"`
}

func monthInput(j job.Impact) formula.Input {
	return formula.Input{Column: j.Time, Role: formula.Month}
}

// inputs lists what the job reads, each with the flag that named it.
func inputs(j job.Impact) ([]*columnEncoder, error) {
	f, err := formula.Parse(j.Model(true, true))
	if err != nil {
		return nil, err
	}
	wanted := f.Inputs()
	if len(j.Treatments) > 0 {
		wanted = append(wanted, monthInput(j), formula.Input{Column: j.Concurrency, Role: formula.Number},
			formula.Input{Column: j.Agent, Role: formula.Category}, formula.Input{Column: j.Issue, Role: formula.Category})
	}
	var encoders []*columnEncoder
	for i, input := range wanted {
		if named := input.Column != "" || i < len(f.Inputs()); named && !slices.Contains(wanted[:i], input) {
			e := newColumnEncoder(input, flagOf(j, input.Column))
			e.response = e.flag != "--handle-time" && f.Response.Mentions(input.Column)
			encoders = append(encoders, e)
		}
	}
	return encoders, nil
}

func flagOf(j job.Impact, column string) string {
	flags := []string{"--outcome", "--handle-time", "--agent", "--issue", "--time", "--concurrency"}
	if i := slices.Index([]string{j.Outcome, j.HandleTime, j.Agent, j.Issue, j.Time, j.Concurrency}, column); i >= 0 {
		return flags[i]
	}
	if slices.Contains(j.Adjust, column) {
		return "--adjust"
	}
	if j.Formula == "" {
		return "--treatment"
	}
	return "--formula"
}

func namesOf(j job.Impact, encoders []*columnEncoder) []string {
	return append(steps.Pluck(encoders, func(e *columnEncoder) string { return e.Column.Column }), j.Time)
}

// open finds the job's columns in its table, which the caller closes. The others that are named can be read too.
func open(ctx context.Context, j job.Impact, others ...string) (*datasets.Reader, []*columnEncoder, error) {
	encoders, err := inputs(j)
	if err != nil {
		return nil, nil, err
	}
	table, err := datasets.Open(ctx, j.Data, datasets.Named(namesOf(j, encoders)...), datasets.Named(others...))
	if err != nil {
		return nil, nil, err
	}
	for _, e := range encoders {
		name := e.Column.Column
		if name == "month" && j.Time != "" && e.Role != formula.Number && !table.Has(name) {
			name, e.role = j.Time, formula.Month
		}
		if e.source, err = table.Find(name, e.flag); err != nil {
			_ = table.Close() // The missing column matters more.
			return nil, nil, err
		}
	}
	return table, encoders, nil
}

// Check finds missing columns, bad values in the first rows, and an output that cannot be written.
func Check(ctx context.Context, _ steps.Env, j job.Impact) error {
	for _, out := range destinations(j) {
		if err := out.Check(); err != nil {
			return err
		}
	}
	table, encoders, err := open(ctx, j)
	if err != nil {
		return err
	}
	defer table.Close()
	batch, err := table.Next()
	if err != nil {
		return err
	}
	_, err = encodeBatch(batch, encoders)
	return err
}

// Snapshot stores the columns that the job names as numbers and level codes, and a sample of the others as codes alone.
func Snapshot(ctx context.Context, env steps.Env, j job.Impact) (store.Ref, error) {
	folder, remove, err := env.Scratch()
	if err != nil {
		return "", err
	}
	defer remove()
	spool, err := os.Create(filepath.Join(folder, "rows"))
	if err != nil {
		return "", err
	}
	defer spool.Close()
	encoders, err := inputs(j)
	if err != nil {
		return "", err
	}
	others := unusedNames(ctx, j, namesOf(j, encoders))
	c, err := copyRows(ctx, env, j, others, spool)
	if usererr.Is(err) && len(others) > 0 { // A fault in a column that the job does not need must not fail it.
		if _, err := spool.Seek(0, io.SeekStart); err != nil {
			return "", err
		}
		if err := spool.Truncate(0); err != nil {
			return "", err
		}
		c, err = copyRows(ctx, env, j, nil, spool)
		c.Notes = append(c.Notes, "The other columns could not be read, so they were not checked for confounding.")
	}
	if err != nil {
		return "", err
	}
	ref := store.Name("impact-snapshot", snapshotVersion, c)
	_, err = store.Once(ctx, env.Store, ref, func() (contents, error) {
		return c, env.Store.Put(ctx, ref.With(".rows"), func(w io.Writer) error {
			if _, err := spool.Seek(0, io.SeekStart); err != nil {
				return err
			}
			_, err := io.Copy(w, spool)
			return err
		})
	})
	return ref, err
}

func copyRows(ctx context.Context, env steps.Env, j job.Impact, others []string, spool io.Writer) (contents, error) {
	var c contents
	table, encoders, err := open(ctx, j, others...)
	if err != nil {
		return c, err
	}
	defer table.Close()
	sample, err := newSampler(table, others)
	if err != nil {
		return c, err
	}
	hash := sha256.New()
	var encoded bytes.Buffer
	write := func(b *bundle.Bundle) (size int64, err error) {
		if err := b.Write(&encoded); err != nil {
			return 0, err
		}
		return encoded.WriteTo(io.MultiWriter(spool, hash))
	}
	// Level codes are given in order of appearance, so the batches are encoded in order, not by the workers.
	pass := func() steps.Worker[*datasets.Batch] {
		return func(batch *datasets.Batch) (*datasets.Batch, error) { return batch, nil }
	}
	err = steps.MapBatches(ctx, env.Host, table, pass, func(batch *datasets.Batch) error {
		b, err := encodeBatch(batch, encoders)
		if err != nil {
			return err
		}
		sample.add(batch)
		size, err := write(b)
		c.Sizes = append(c.Sizes, size)
		return err
	})
	if err == nil && len(others) > 0 {
		var levels *bundle.Bundle
		c.Unused, levels = sample.finish()
		c.Unused.Size, err = write(levels)
	}
	c.Digest, c.Notes = hex.EncodeToString(hash.Sum(nil)), table.Notes()
	for _, e := range encoders {
		c.Columns, c.Notes = append(c.Columns, e.Column), append(c.Notes, e.notes()...)
		if e.response && !e.measured {
			c.YesNo = append(c.YesNo, e.Column.Column)
		}
		if e.durations {
			c.Durations = append(c.Durations, e.Column.Column)
		}
	}
	return c, err
}

func encodeBatch(batch *datasets.Batch, encoders []*columnEncoder) (*bundle.Bundle, error) {
	b, rows := bundle.New(), make([]int32, batch.Len())
	for i := range rows {
		rows[i] = int32(batch.Row(i))
	}
	bundle.PutTensor(b, rowsEntry, rows)
	for c, e := range encoders {
		if err := e.encode(batch, columnEntries(b, c)); err != nil {
			return nil, err
		}
	}
	return b, nil
}

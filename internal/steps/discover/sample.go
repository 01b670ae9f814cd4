package discover

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/encoder"
)

// Sample is the distinct texts that are clustered. It does not depend on the order of the table's rows.
type Sample struct {
	Ref     store.Ref `json:"ref"`
	Model   string    `json:"model,omitempty"` // the job's, by its version
	Texts   int       `json:"texts"`
	Tokens  float64   `json:"tokens"` // an estimate, as is Rest
	Rest    float64   `json:"rest"`   // the tokens of the rows that it leaves out
	English bool      `json:"english"`
}

// rankedRow is a row with its rank for sampling, which is a hash of its input.
type rankedRow struct {
	row
	place, key uint64
}

// Draw reads the table, and stores the rows whose inputs have the lowest hashes. It anonymizes only the rows whose hash is still
// low enough.
func Draw(ctx context.Context, env steps.Env, spec job.Discover) (Sample, error) {
	t, err := openTable(ctx, env, spec, datasets.Named())
	if err != nil {
		return Sample{}, err
	}
	defer t.Close()
	var limit atomic.Uint64 // the highest place that can be in the sample
	limit.Store(math.MaxUint64)
	type batchDrawn struct {
		rows   []rankedRow
		tokens int64
	}
	newWorker := func() steps.Worker[batchDrawn] {
		read := t.newReader(ctx)
		return func(batch *datasets.Batch) (found batchDrawn, err error) {
			var places []uint64
			inputs, err := t.inputs.Read(batch)
			if err != nil {
				return found, err
			}
			inputs = slices.DeleteFunc(inputs, func(input classifier.Input) bool {
				found.tokens += tokensOf(input.Text...)
				place := input.Hash(1)
				if place > limit.Load() {
					return true
				}
				places = append(places, place)
				return false
			})
			rows, err := read(inputs)
			for i, r := range rows {
				if key := keyOf(r.Text); key != 0 {
					found.rows = append(found.rows, rankedRow{r, places[i], key})
				}
			}
			return found, err
		}
	}
	var rows []rankedRow
	var tokens int64
	trim := func() {
		rows = sortedBy(sortedBy(rows, func(d rankedRow) uint64 { return d.place }), func(d rankedRow) uint64 { return d.key })
		if rows = sortedBy(rows, func(d rankedRow) uint64 { return d.place }); len(rows) > spec.Sample {
			rows = rows[:spec.Sample]
			limit.Store(rows[spec.Sample-1].place)
		}
	}
	err = steps.MapBatches(ctx, env.Host, t.Reader, newWorker, func(found batchDrawn) error {
		if rows, tokens = append(rows, found.rows...), tokens+found.tokens; len(rows) > 2*spec.Sample {
			trim()
		}
		return nil
	})
	if err != nil {
		return Sample{}, err
	}
	if trim(); len(rows) == 0 && spec.Model == "" && tokens > 0 {
		return Sample{}, usererr.New("no row of %s has a word in the text column", spec.Data).Then("check the column that --text names")
	}
	kept := steps.Pluck(rows, func(d rankedRow) row { return d.row })
	sample := Sample{
		Ref: store.Name("discover-sample", version, kept), Model: spec.Model, Texts: len(kept),
		Tokens: float64(tokensOf(textsOf(kept)...)), English: encoder.IsEnglish(textsOf(kept)),
	}
	if t.model.Version.Number > 0 {
		sample.Model = t.model.ID
	}
	if len(kept) == spec.Sample {
		sample.Rest = max(float64(tokens)-sample.Tokens, 0)
	}
	return sample, store.PutJSON(ctx, env.Store, sample.Ref, kept)
}

// tokensOf estimates how many tokens an encoder reads of some texts.
func tokensOf(texts ...string) (tokens int64) {
	const bytesPerToken, marks, mostTokens = 4, 2, 256
	for _, text := range texts {
		tokens += int64(min(len(text)/bytesPerToken+marks, mostTokens))
	}
	return tokens
}

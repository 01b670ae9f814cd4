package serve

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/usererr"
)

// A scorer takes a chunk of rows at a time. A batch so spreads over the cores, and single rows get in between.
const leastChunkRows, mostChunkRows = 16, 512

// version is a model with its rules, ready to answer. A request keeps the one that it began with.
type version struct {
	Description
	id      string   // the column that is given back and logged, if any
	columns []column // what the scorers read, and last the id
	scorers chan scorer
}

// newVersion makes the scorers, and tries each on a row: a model that cannot answer must never take requests.
func newVersion(ctx context.Context, e engine, id string, threads int) (*version, error) {
	v := &version{Description: e.Description, id: id, scorers: make(chan scorer, threads)}
	for _, name := range e.required() {
		v.columns = append(v.columns, column{name: name})
	}
	for _, name := range e.Extra {
		v.columns = append(v.columns, column{name: name, optional: true})
	}
	if id != "" {
		if job.HasColumn(e.Text, id) {
			return nil, usererr.New("--id names %q, which is the text of %s, and ids are logged", id, e.Model).
				Then("name the column that identifies a row")
		}
		v.columns = append(v.columns, column{name: id})
	}
	trial := []row{{cells: make([]string, len(v.columns))}}
	trial[0].cells[0] = "Hello, where is my order?"
	for range threads {
		own, err := e.newScorer()
		if err != nil {
			return nil, err
		}
		v.scorers <- own
	}
	for range threads {
		if _, err := v.scoreChunk(ctx, trial, scoring.Extras{}); err != nil {
			return nil, usererr.New("%s fails on a trial row: %v", e.Model, err)
		}
	}
	return v, nil
}

// scoredChunk is some rows' answers, as JSON Lines.
type scoredChunk struct {
	rows      []row
	lines     []byte
	decisions []decision
}

func (v *version) score(ctx context.Context, rows []row, extras scoring.Extras) ([]scoredChunk, error) {
	cores := cap(v.scorers)
	rounds := (len(rows)-1)/(cores*mostChunkRows) + 1 // in each of which every core has an equal share
	chunkRows := max((len(rows)-1)/(cores*rounds)+1, leastChunkRows)
	if len(rows) <= chunkRows {
		chunk, err := v.scoreChunk(ctx, rows, extras)
		return []scoredChunk{chunk}, err
	}
	chunks := make([]scoredChunk, (len(rows)+chunkRows-1)/chunkRows)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cores)
	for i := range chunks {
		group.Go(func() (err error) {
			chunks[i], err = v.scoreChunk(ctx, rows[i*chunkRows:min(len(rows), (i+1)*chunkRows)], extras)
			return err
		})
	}
	return chunks, group.Wait()
}

func (v *version) scoreChunk(ctx context.Context, rows []row, extras scoring.Extras) (scoredChunk, error) {
	answered, err := v.withScorer(ctx, rows, extras)
	if err != nil {
		return scoredChunk{}, err
	}
	if v.id != "" {
		ids := make([]string, len(rows))
		for i, row := range rows {
			ids[i] = v.idOf(row)
		}
		answered.columns = slices.Insert(answered.columns, 0, datasets.Text(v.id, ids))
	}
	// The writer of `predict --out FILE.jsonl` spells the answers, so that the two cannot differ.
	var lines bytes.Buffer
	err = datasets.WriteTable(ctx, datasets.Destination{Path: "-", Format: "jsonl", Stdout: &lines}, answered.columns...)
	return scoredChunk{rows, lines.Bytes(), answered.decisions}, err
}

func (v *version) withScorer(ctx context.Context, rows []row, extras scoring.Extras) (_ answers, err error) {
	if err := ctx.Err(); err != nil {
		return answers{}, err
	}
	select {
	case <-ctx.Done():
		return answers{}, ctx.Err()
	case own := <-v.scorers:
		defer func() {
			v.scorers <- own
			if cause := recover(); cause != nil { // Off the handler's goroutine, it would end the process.
				err = fmt.Errorf("scoring: %v", cause)
			}
		}()
		return own(ctx, rows, extras)
	}
}

func (v *version) idOf(r row) string {
	if v.id == "" {
		return ""
	}
	return r.cells[len(r.cells)-1]
}

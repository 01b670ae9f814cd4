// Package discover is the job that groups unlabelled text into topics. It clusters a sample of the distinct texts,
// gives every row a topic, and writes a codebook and a report.
package discover

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/steps/shared/shards"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family"
)

const (
	version     = 1
	longestText = 2000 // bytes; a text shows its subject well within them
)

// table is the job's data, with its model.
type table struct {
	*datasets.Reader
	inputs   columns.Inputs
	preparer *classifier.Preparer
	model    scoring.Model // zero if the job has none
}

func openTable(ctx context.Context, env steps.Env, spec job.Discover, kept datasets.Need) (t *table, err error) {
	t = &table{}
	reading := classifier.Inputs{Text: spec.Text, Strip: spec.Strip, Anonymize: spec.Anonymize}
	if spec.Model != "" {
		if t.model, err = scoring.Open(ctx, env, spec.Model); err != nil {
			return nil, err
		}
		reading.Options, reading.Numbers = t.model.Model.Inputs.Options, t.model.Model.Inputs.Numbers
		if len(spec.Text) == 0 {
			reading.Text = t.model.Model.Inputs.Text
		}
	}
	if t.preparer, err = reading.NewPreparer(steps.PseudonymKey()); err != nil {
		return nil, err
	}
	if t.Reader, err = shards.OpenTable(ctx, spec.Data, columns.NeedInputs(reading), kept); err != nil {
		return nil, err
	}
	if t.inputs, err = columns.FindInputs(t.Reader, reading, spec.Model == ""); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// Check finds a missing model, table or column, or an output that cannot be written. It fetches no encoder.
func Check(ctx context.Context, env steps.Env, spec job.Discover) error {
	if spec.CodebookOut != "" {
		if err := codebookDestination(spec).Check(); err != nil {
			return err
		}
	}
	return Assigning.Check(ctx, env, AssignInput{Job: spec})
}

// row is a text as it is clustered, with what the job's model made of it.
type row struct {
	Text       string  `json:"text"` // anonymized; empty if the row is left out
	Label      string  `json:"label,omitempty"`
	Confidence float64 `json:"confidence,omitempty"`
	Unfamiliar bool    `json:"unfamiliar,omitempty"`
	automatic  bool    // the model needs no help with it
}

// keyOf is the same for texts that differ only in case, spacing and punctuation, and 0 for one with no word.
func keyOf(text string) uint64 { return classifier.HashOf(family.Row{Text: text}) }

func (t *table) prepare(input classifier.Input) string {
	text := t.preparer.Prepare(classifier.Input{Text: input.Text}, nil).Text
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), longestText)], ""))
}

// newReader returns one goroutine's function from inputs to rows.
func (t *table) newReader(ctx context.Context) func([]classifier.Input) ([]row, error) {
	if t.model.Model == nil {
		return func(inputs []classifier.Input) ([]row, error) {
			return steps.Pluck(inputs, func(input classifier.Input) row { return row{Text: t.prepare(input)} }), nil
		}
	}
	predictor, failure := t.model.Model.NewPredictor(steps.PseudonymKey())
	return func(inputs []classifier.Input) ([]row, error) {
		if failure != nil {
			return nil, failure
		}
		rows, prepared := make([]row, len(inputs)), predictor.Prepare(inputs)
		noteUnfamiliar := func(i int, v classifier.Verdict) { rows[i].Unfamiliar = v.OutOfScope }
		predictions, err := predictor.PredictPrepared(ctx, prepared, 1, noteUnfamiliar)
		for i, p := range predictions {
			if rows[i].automatic = p.Auto && !rows[i].Unfamiliar; !rows[i].automatic {
				// Both the model's rules for personal data and the job's apply.
				rows[i].Text = t.prepare(classifier.Input{Text: []string{prepared[i].Text}})
				rows[i].Label, rows[i].Confidence = strings.Join(p.Labels, "|"), p.Confidence
			}
		}
		return rows, err
	}
}

func textsOf(rows []row) []string { return steps.Pluck(rows, func(r row) string { return r.Text }) }

// sortedBy sorts values by a key, and keeps the first of those that share one.
func sortedBy[T any](values []T, key func(T) uint64) []T {
	slices.SortStableFunc(values, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
	return slices.CompactFunc(values, func(a, b T) bool { return key(a) == key(b) })
}

// Package audit checks a table's labels against a stored classifier. It reads the table twice: to learn how far its
// labels can be trusted, and then to judge each row.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/models/audit"
)

// Result counts the findings.
type Result struct {
	Model      string   `json:"model"`
	Out        string   `json:"out"`
	Rows       int64    `json:"rows"`
	OK         int64    `json:"ok"`
	Suspect    int64    `json:"suspect"`
	Imputed    int64    `json:"imputed"`
	Unresolved int64    `json:"unresolved"`
	Memorized  int64    `json:"memorised"` // rows that the model had learned from
	Notes      []string `json:"notes,omitempty"`
}

func destination(spec job.Audit) datasets.Destination {
	return datasets.Destination{Path: spec.Out, Input: spec.Data, ID: spec.ID}
}

// Check finds a missing model, table or column, or an output that cannot be written.
func Check(ctx context.Context, env steps.Env, spec job.Audit) error {
	if err := destination(spec).Check(); err != nil {
		return err
	}
	model, err := scoring.Open(ctx, env, spec.Model)
	if err != nil {
		return err
	}
	t, err := openTable(ctx, model.Model, spec)
	if err != nil {
		return err
	}
	return t.Close()
}

// Audit writes one output row for each input row, in order. It never changes a given label.
func Audit(ctx context.Context, env steps.Env, spec job.Audit) (Result, error) {
	model, err := scoring.Open(ctx, env, spec.Model)
	if err != nil {
		return Result{}, err
	}
	unchanged := datasets.Watch(spec.Data)
	// A pipe can be read twice only after it has been fingerprinted.
	if _, err := datasets.Fingerprint(ctx, spec.Data); err != nil {
		return Result{}, err
	}
	out, err := datasets.Create(ctx, destination(spec))
	if err != nil {
		return Result{}, err
	}
	defer out.Abort()
	rows, err := sample(ctx, env, model.Model, spec)
	if err != nil {
		return Result{}, err
	}
	auditor, err := audit.New(ctx, model.Model, rows, spec.Precision, env.Host)
	if err != nil {
		return Result{}, err
	}
	result, err := examine(ctx, env, spec, model, auditor, out)
	if err := cmp.Or(unchanged(), err); err != nil {
		return Result{}, err
	}
	return result, out.Commit()
}

// examined is a batch with its findings.
type examined struct {
	batch    *datasets.Batch
	answers  []given
	opinions []audit.Opinion
}

func examine(
	ctx context.Context, env steps.Env, spec job.Audit, model scoring.Model, auditor *audit.Auditor, out *datasets.Writer,
) (Result, error) {
	t, err := openTable(ctx, model.Model, spec)
	if err != nil {
		return Result{}, err
	}
	defer t.Close()
	newWorker := func() steps.Worker[examined] {
		examiner := auditor.NewExaminer()
		return func(batch *datasets.Batch) (examined, error) {
			rows, answers, err := t.read(batch)
			if err != nil {
				return examined{}, err
			}
			opinions, err := examiner.Examine(ctx, rows)
			return examined{batch, answers, opinions}, err
		}
	}
	result, task := Result{Model: model.ID, Out: spec.Out}, model.Model.Task()
	counts := map[string]*int64{OK: &result.OK, Suspect: &result.Suspect, Imputed: &result.Imputed, Unresolved: &result.Unresolved}
	var unknown datasets.RowNotes
	err = steps.MapBatches(ctx, env.Host, t.Reader, newWorker, func(e examined) error {
		findings := make([]string, len(e.opinions))
		for i, opinion := range e.opinions {
			findings[i] = findingOf(task, e.answers[i], opinion)
			*counts[findings[i]]++
			result.Rows++
			if opinion.Memorized {
				result.Memorized++
			}
			if e.answers[i].unknown {
				unknown.Add(spec.Data.String(), "given a label that the model does not know", e.batch.Row(i))
			}
		}
		return out.Write(append([]datasets.Values{t.keep(e.batch)}, valuesOf(task, e.opinions, findings)...)...)
	})
	result.Notes = slices.Concat(t.Notes(), unknown.Lines(), t.preparer.Stripped.Notes(spec.Data.String()))
	if result.Memorized > 0 {
		result.Notes = append(result.Notes, memorizedNote(result.Memorized, auditor.CrossFitted()))
	}
	return result, err
}

func memorizedNote(rows int64, crossFitted bool) string {
	note := fmt.Sprintf("The model learned from %d of these rows, so ", rows)
	if crossFitted {
		return note + "models cross-fitted on this table judged them in its place."
	}
	return note + fmt.Sprintf("it will tend to repeat the labels that they had then. "+
		"For a second opinion, audit a table with %d or more of the labelled rows that it learned from.", audit.FewestRows)
}

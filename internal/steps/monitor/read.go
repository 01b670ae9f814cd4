package monitor

import (
	"context"
	"strings"
	"time"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/usererr"
)

// predictions is an open table in the form that predict and serve write. It needs only a time and predicted.
type predictions struct {
	*datasets.Reader
	written               scoring.Written
	time, id, label, text datasets.Column
}

func openPredictions(ctx context.Context, spec job.Monitor) (*predictions, error) {
	judged, joined := spec.Label != "", spec.Checked.Path != ""
	names, required := []string{spec.Time, spec.ID, spec.Label}, []string{"predicted"}
	if judged {
		names, required = append(names, "text"), append(required, "spot_check")
	}
	table, err := datasets.Open(ctx, spec.Data, datasets.Named(names...), scoring.NeedWritten())
	if err != nil {
		return nil, err
	}
	need := func(needed bool, name, flag string) datasets.Column {
		if !needed {
			return steps.Absent
		}
		column, findErr := table.Find(name, flag)
		err = usererr.First(err, findErr)
		return column
	}
	p := &predictions{Reader: table, time: need(true, spec.Time, "--time")}
	if err == nil {
		p.written, err = scoring.FindWritten(table, required...)
	}
	p.id, p.label = need(joined, spec.ID, "--id"), need(judged && !joined, spec.Label, "--label")
	p.text = need(judged && table.Has("text"), "text", "")
	if err != nil {
		_ = table.Close() // It was only read.
		return nil, err
	}
	if !judged {
		p.written = p.written.WithoutSpotChecks()
	}
	return p, nil
}

// prediction is one row. Its strings share the batch's memory.
type prediction struct {
	scoring.WrittenRow
	time            time.Time
	id, label, text string
}

func (p *predictions) each(batch *datasets.Batch, visit func(i int, row prediction) error) error {
	times, err := batch.Times(p.time)
	if err != nil {
		return err
	}
	written, err := p.written.Read(batch)
	ids, answers, texts := steps.Texts(batch, p.id), steps.Texts(batch, p.label), steps.Texts(batch, p.text)
	for i := 0; i < len(written) && err == nil; i++ {
		err = visit(i, prediction{written[i], times[i], strings.TrimSpace(ids[i]), answers[i], texts[i]})
	}
	return err
}

// checked is an open table of people's labels, by id.
type checked struct {
	*datasets.Reader
	id, label datasets.Column
}

func openChecked(ctx context.Context, spec job.Monitor) (*checked, error) {
	table, err := datasets.OpenMaybeEmpty(ctx, spec.Checked, datasets.Named(spec.ID, spec.Label))
	if err != nil {
		return nil, err
	}
	id, idErr := table.Find(spec.ID, "--id")
	label, labelErr := table.Find(spec.Label, "--label")
	if err := usererr.First(idErr, labelErr); err != nil {
		_ = table.Close() // It was only read.
		return nil, err
	}
	return &checked{table, id, label}, nil
}

// joinLabels gives the spot checks their labels from the checked table. If an id is there twice, its last label counts.
func joinLabels(ctx context.Context, spec job.Monitor, checks []spotCheck) (notes []string, err error) {
	table, err := openChecked(ctx, spec)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	labels := map[string]*string{}
	for _, check := range checks {
		labels[check.id] = new(string)
	}
	err = table.Each(func(batch *datasets.Batch) error {
		answers := batch.Strings(table.label)
		for i, id := range batch.Strings(table.id) {
			id = strings.TrimSpace(id)
			if label := labels[id]; label != nil && id != "" && strings.TrimSpace(answers[i]) != "" {
				*label = strings.Clone(answers[i])
			}
		}
		return nil
	})
	for i := range checks {
		checks[i].label = *labels[checks[i].id]
	}
	return table.Notes(), err
}

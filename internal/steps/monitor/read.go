package monitor

import (
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/predict"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
)

// predictions is an open table in the form that predict and serve write. It needs only a time and predicted.
type predictions struct {
	*datasets.Reader
	time, predicted, confidence, decision, spotCheck, model, id, label, text datasets.Column
}

func openPredictions(ctx context.Context, spec job.Monitor) (*predictions, error) {
	judged, joined := spec.Label != "", spec.Checked.Path != ""
	names := []string{spec.Time, "predicted", "confidence", "decision", "model", "spot_check", spec.ID, spec.Label}
	if judged {
		names = append(names, "text")
	}
	table, err := datasets.Open(ctx, spec.Data, datasets.Named(names...))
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
	p := &predictions{
		Reader: table, time: need(true, spec.Time, "--time"), predicted: need(true, "predicted", ""),
		confidence: need(table.Has("confidence"), "confidence", ""), decision: need(table.Has("decision"), "decision", ""),
		model: need(table.Has("model"), "model", ""), spotCheck: need(judged, "spot_check", ""),
		id: need(joined, spec.ID, "--id"), label: need(judged && !joined, spec.Label, "--label"),
		text: need(judged && table.Has("text"), "text", ""),
	}
	if err != nil {
		_ = table.Close() // It was only read.
		return nil, err
	}
	return p, nil
}

// prediction is one row. Its strings share the batch's memory.
type prediction struct {
	time            time.Time
	version         string
	predicted       string
	confidence      float64 // NaN if unknown
	decision        string  // "" if unknown
	spotCheck       bool
	id, label, text string
}

func (p *predictions) each(batch *datasets.Batch, visit func(i int, row prediction) error) error {
	times, err := batch.Times(p.time)
	var confidences []float64
	if err == nil && p.confidence != steps.Absent {
		confidences, err = batch.Floats(p.confidence)
	}
	texts := steps.Texts(batch, p.text)
	labels, versions, decisions := batch.Strings(p.predicted), steps.Texts(batch, p.model), steps.Texts(batch, p.decision)
	spotChecks, ids, answers := steps.Texts(batch, p.spotCheck), steps.Texts(batch, p.id), steps.Texts(batch, p.label)
	for i := 0; i < batch.Len() && err == nil; i++ {
		row := prediction{
			time: times[i], version: strings.TrimSpace(versions[i]), predicted: labels[i], confidence: math.NaN(),
			decision: classifier.Fold(decisions[i]), id: strings.TrimSpace(ids[i]), label: answers[i], text: texts[i],
		}
		if confidences != nil {
			row.confidence = confidences[i]
		}
		if mark := strings.TrimSpace(spotChecks[i]); mark != "" {
			if row.spotCheck, err = strconv.ParseBool(mark); err != nil {
				return usererr.New("%s must be true or false", batch.Where(i, p.spotCheck))
			}
		}
		switch {
		case row.confidence < 0 || row.confidence > 1:
			return usererr.New("%s must be from 0 to 1", batch.Where(i, p.confidence))
		case row.decision != "" && row.decision != predict.Auto && row.decision != predict.Review:
			return usererr.New("%s must be %s or %s", batch.Where(i, p.decision), predict.Auto, predict.Review)
		}
		err = visit(i, row)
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

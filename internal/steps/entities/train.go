// Package entities holds the steps that train and teach models that find spans.
package entities

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/entities"
)

const (
	fitVersion = 2
	// With fewer held-out spans than this, the figures say little.
	enoughHeldOutSpans = 50
)

// FitInput is all that a base is made from.
type FitInput struct {
	Examples    store.Ref       `json:"examples"`
	Vectors     store.Ref       `json:"vectors,omitempty"`
	Config      entities.Config `json:"config"`
	Column      string          `json:"column,omitempty"`
	Encoder     store.Ref       `json:"encoder,omitempty"`
	EncoderName string          `json:"encoder_name,omitempty"`
}

// Fit trains and stores a base.
func Fit(ctx context.Context, env steps.Env, in FitInput) (store.Ref, error) {
	ref := store.Name("entities-base", fitVersion, in)
	return store.Once(ctx, env.Store, ref, func() (store.Ref, error) {
		examples, err := store.JSON[[]entities.Example](ctx, env.Store, in.Examples)
		vectors := entities.NewWordVectors(nil)
		if err == nil && in.Vectors != "" {
			vectors, err = store.Load(ctx, env.Store, in.Vectors, entities.LoadWordVectors)
		}
		if err != nil {
			return "", err
		}
		enc, err := openEncoder(ctx, env, in.EncoderName, in.Encoder)
		if err != nil {
			return "", err
		}
		model, err := entities.Train(ctx, examples, vectors, enc, in.Config, env.Host)
		if err != nil {
			return "", err
		}
		return ref, env.Store.Save(ctx, ref, spans.Model{Model: model, Column: cmp.Or(in.Column, spans.UsualColumn)}.Save)
	})
}

// PublishInput is a fitted base, and where it came from.
type PublishInput struct {
	Job         job.EntitiesTrain `json:"job"`
	Snapshot    Snapshot          `json:"snapshot"`
	Model       store.Ref         `json:"model"`
	Inputs      string            `json:"inputs"` // as in store.Lineage
	EncoderNote string            `json:"encoder_note,omitempty"`
}

// Trained is a new base, and how it does on the held-out texts.
type Trained struct {
	Model string `json:"model"`
	registry.Promotion
	Encoder *string `json:"encoder"`
	Report  string  `json:"report,omitempty"`
	Rows    Rows    `json:"rows"`
	spans.Measured
	Notes []string `json:"notes,omitempty"`
}

// Publish measures a base, writes its report and registers it.
func Publish(ctx context.Context, env steps.Env, in PublishInput) (Trained, error) {
	model, heldOut, found, err := findStored(ctx, env, in.Model, in.Snapshot.HeldOut)
	if err != nil {
		return Trained{}, err
	}
	result := Trained{Rows: in.Snapshot.Rows, Measured: spans.Measure(heldOut, found), Encoder: model.EncoderName()}
	result.Notes = append(in.Snapshot.Notes, adviseEncoder(model, in.EncoderNote)...)
	overall := result.Overall
	if overall.True < enoughHeldOutSpans {
		result.Notes = append(result.Notes, fmt.Sprintf(
			"Only %d spans were held out, so the figures say little. With so few examples, sluice entities teach may do better.",
			overall.True))
	}
	version := store.Version{
		Name: in.Job.Name, Kind: store.Entities, Model: in.Model,
		Report:  store.Name("entities-report", fitVersion, []string{store.Digest(in), env.Run}).With(".html"),
		Metrics: map[string]float64{"precision": overall.Precision, "recall": overall.Recall, "f1": overall.F1},
		Lineage: store.Lineage{Data: store.Digest([]store.Ref{in.Snapshot.Fit, in.Snapshot.HeldOut}), Inputs: in.Inputs},
	}
	page, err := newPage(in.Job, result, heldOut, found)
	if err != nil {
		return Trained{}, err
	}
	if err := env.Store.Put(ctx, version.Report, page.Render); err != nil {
		return Trained{}, err
	}
	version, err = registry.Register(ctx, env, version, &in.Job)
	result.Model, result.Report = version.ID(), env.Store.Locate(version.Report)
	return result, err
}

// findStored applies a stored model to stored examples.
func findStored(
	ctx context.Context, env steps.Env, modelRef, examplesRef store.Ref,
) (model spans.Model, examples []entities.Example, found [][]entities.Span, err error) {
	if model, err = store.Load(ctx, env.Store, modelRef, spans.Load); err == nil {
		examples, err = store.JSON[[]entities.Example](ctx, env.Store, examplesRef)
	}
	if err == nil {
		found, err = spans.Find(ctx, env.Host, model, examples)
	}
	return model, examples, found, err
}

// Pair is the registry.Pairer of entity models. A text counts if it has a span, or if either version finds one.
func Pair(ctx context.Context, env steps.Env, contest registry.Contest) (pairing registry.Pairing, err error) {
	for _, heldOut := range contest.HeldOut {
		newer, examples, ofNewer, err := findStored(ctx, env, contest.New.Model, heldOut)
		if err != nil {
			return pairing, err
		}
		current, _, ofCurrent, err := findStored(ctx, env, contest.Current.Model, heldOut)
		if err != nil {
			return pairing, err
		}
		if dropped := spans.Without(current.Types(), newer.Types()); len(dropped) > 0 {
			pairing.Obstacles = []string{"It lacks types that the current version finds: " + strings.Join(dropped, ", ") + "."}
		}
		for i, example := range examples {
			repeats := i > 0 && examples[i-1].Text == example.Text
			if !repeats && len(example.Spans)+len(ofNewer[i])+len(ofCurrent[i]) > 0 {
				pairing.Rows = append(pairing.Rows, registry.Paired{
					Truth:   answerOf(example, example.Spans).Given,
					New:     answerOf(example, ofNewer[i]),
					Current: answerOf(example, ofCurrent[i]),
				})
			}
		}
	}
	return pairing, nil
}

func answerOf(example entities.Example, found []entities.Span) registry.Answer {
	answer, tally := registry.Answer{Quality: 1, Auto: true}, entities.Tally{}
	if !tally.Add(example.Spans, found) {
		answer.Quality = tally.Overall().F1
	}
	for _, span := range found {
		answer.Given += fmt.Sprintf("%d %d %s\n", span.Start, span.End, span.Label)
	}
	return answer
}

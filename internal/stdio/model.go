package stdio

import (
	"bytes"
	"context"
	"io"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
)

// Description is what a client must know of a classifier.
type Description struct {
	ID      string            `json:"id"`
	Columns []string          `json:"columns"` // all that it reads
	Inputs  classifier.Inputs `json:"inputs"`
	Labels  classifier.Labels `json:"labels"`
	Task    calibrate.Task    `json:"task"`
}

// Open loads a classifier. Unless it came from the client, the reply gets its file, and its report if it has one.
func Open(ctx context.Context, env steps.Env, name string, reply *Reply) (*Loaded, error) {
	model, err := scoring.Open(ctx, env, name)
	if err != nil {
		return nil, err
	}
	loaded := &Loaded{model: model, idle: map[scoring.Options][]*scoring.Scorer{}}
	if loaded.preparer, err = model.Model.Inputs.NewPreparer(steps.PseudonymKey()); err != nil || datasets.InMemory(name) {
		return loaded, err
	}
	reply.Notes = scoring.ModelNotes(model)
	reply.Model = &Description{
		ID: model.ID, Columns: model.Model.Inputs.Columns(),
		Inputs: model.Model.Inputs, Labels: model.Model.Labels, Task: model.Model.Task(),
	}
	if model.Version.Name != "" {
		name = model.ID // An alias may have moved meanwhile.
	}
	_, content, err := Export(ctx, env, name)
	reply.AddFile(ModelFile, content)
	if model.Version.Report != "" {
		reply.AddReport(ctx, env.Store, model.Version.Report)
	}
	return loaded, err
}

// Export returns a model of any kind as one file, with its name@version.
func Export(ctx context.Context, env steps.Env, name string) (id string, content []byte, err error) {
	opened, err := steps.OpenModel(ctx, env, name, func(b *bundle.Bundle) ([]byte, error) {
		var file bytes.Buffer
		err := b.Write(&file)
		return file.Bytes(), err
	})
	return opened.ID, opened.Model, err
}

// AddReport adds a report from the store. One that has been cleaned away is no reason to withhold the rest.
func (r *Reply) AddReport(ctx context.Context, from *store.Store, report store.Ref) {
	file, err := from.Open(ctx, report)
	if err != nil {
		return
	}
	defer file.Close()
	if page, err := io.ReadAll(file); err == nil {
		r.AddFile(ReportFile, page)
	}
}

package entities

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/entities"
)

const (
	teachVersion = 1
	// Fewer word vectors are read for teaching than for training, so that it stays quick.
	teachingVectorWords = 200_000
	advisedExamples     = 5
)

// Taught is a version that has been taught.
type Taught struct {
	Model string `json:"model"`
	Base  string `json:"base,omitempty"`
	registry.Promotion
	Encoder  *string        `json:"encoder"`
	Types    []string       `json:"types"`    // all that it finds
	Texts    int            `json:"texts"`    // that it has been taught from, in all
	Examples map[string]int `json:"examples"` // the spans in those, by type
	Notes    []string       `json:"notes,omitempty"`
}

// teachInputs is a job with its base loaded, and its examples read.
type teachInputs struct {
	base steps.Opened[spans.Model] // with no Model if there is none
	*spans.Collector
}

func openTeachInputs(ctx context.Context, env steps.Env, spec job.EntitiesTeach) (in teachInputs, err error) {
	var known []string
	if spec.Base != "" {
		if in.base, err = spans.Open(ctx, env, spec.Base); err != nil {
			return in, err
		}
		known = entities.TypesOf(in.base.Model.Examples())
	}
	in.Collector = spans.NewCollector(spec.Text, in.base.Model.Column, known)
	in.Limit = entities.MaxTaughtTokens // Teach refuses that many, so there is no need to read on.
	if err := in.Read(ctx, spec.Support...); err != nil {
		return in, err
	}
	return in, in.ReadTyped(spec.Examples)
}

// CheckTeach finds a missing base, or examples that cannot be read.
func CheckTeach(ctx context.Context, env steps.Env, spec job.EntitiesTeach) error {
	_, err := openTeachInputs(ctx, env, spec)
	return err
}

// Teach registers a version that knows the job's examples.
func Teach(ctx context.Context, env steps.Env, spec job.EntitiesTeach) (Taught, error) {
	in, err := openTeachInputs(ctx, env, spec)
	if err != nil {
		return Taught{}, err
	}
	model := spans.Model{Model: in.base.Model.Model, Column: cmp.Or(spec.Text, in.base.Model.Column, spans.UsualColumn)}
	if model.Model == nil {
		vectors, err := readVectors(spec.Vectors, teachingVectorWords)
		if err != nil {
			return Taught{}, err
		}
		model.Model = entities.Untaught(vectors)
	}
	enc, note, err := in.encoder(ctx, env, spec.Encoder)
	if err != nil {
		return Taught{}, err
	}
	teaching := entities.Teaching{Decode: spec.Decode, KeepBase: *cmp.Or(spec.KeepBase, new(model.Teaching().KeepBase))}
	if model.Model, err = model.Teach(ctx, in.Examples, enc, teaching); err != nil {
		return Taught{}, err
	}
	// A base or vectors in a file are not named by their content, so the model is named after the run.
	data := store.Digest(model.Examples())
	version := store.Version{
		Name: spec.Name, Kind: store.Entities, Model: store.Name("entities-taught", teachVersion, []string{env.Run, data}),
		Lineage: store.Lineage{Data: data, Parent: in.base.ID},
	}
	if err := env.Store.Save(ctx, version.Model, model.Save); err != nil {
		return Taught{}, err
	}
	spec.Examples = nil // The model holds them.
	if version, err = registry.Register(ctx, env, version, &spec); err != nil {
		return Taught{}, err
	}
	result := Taught{
		Model: version.ID(), Base: in.base.ID, Types: model.Types(), Texts: len(model.Examples()), Examples: countSpans(model.Examples()),
	}
	result.Encoder = model.EncoderName()
	result.Notes = slices.Concat(in.Notes(), adviseExamples(model, result.Examples), adviseEncoder(model, note))
	return result, nil
}

// TeachAndPromote is the whole job, for a command that needs no server.
func TeachAndPromote(ctx context.Context, env steps.Env, spec job.EntitiesTeach) (Taught, error) {
	result, err := Teach(ctx, env, spec)
	if err == nil {
		result.Promotion, err = registry.Promoter{}.Promote(ctx, env, registry.PromoteInput{Model: result.Model})
	}
	return result, err
}

func countSpans(examples []entities.Example) map[string]int {
	counts := map[string]int{}
	for _, example := range examples {
		for _, span := range example.Spans {
			counts[span.Label]++
		}
	}
	return counts
}

func adviseExamples(model spans.Model, counts map[string]int) (notes []string) {
	var few []string
	for _, label := range entities.TypesOf(model.Examples()) {
		if counts[label] < advisedExamples {
			few = append(few, label)
		}
	}
	if len(few) > 0 {
		const advice = "%d examples a type find much more than one or two. These have fewer: %s."
		notes = append(notes, fmt.Sprintf(advice, advisedExamples, strings.Join(few, ", ")))
	}
	return notes
}

// readVectors reads a file of word vectors; with no path, there are none.
func readVectors(path string, words int) (*entities.WordVectors, error) {
	if path == "" {
		return entities.NewWordVectors(nil), nil
	}
	table, err := steps.ReadVectors(path, words)
	if err != nil {
		return nil, err
	}
	return entities.NewWordVectors(table), nil
}

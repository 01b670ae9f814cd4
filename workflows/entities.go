package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/entities"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
	"github.com/sluiceml/sluice/internal/store"
)

// EntitiesTrain trains a base tagger, measures it on held-out texts, and registers it.
func EntitiesTrain(ctx workflow.Context, request job.Request[job.EntitiesTrain]) (result entities.Trained, err error) {
	if ctx, err = begin(ctx, &request); err != nil {
		return result, err
	}
	spec := request.Job
	snapshot, err := do(ctx, activities.SnapshotSpans, "Read the spans", spec)
	if err != nil {
		return result, err
	}
	fit := entities.FitInput{Examples: snapshot.Fit, Config: spec.Config, Column: spec.Text}
	if spec.Vectors != "" {
		if fit.Vectors, err = do(ctx, activities.ImportTaggerVectors, "Read the word vectors", spec.Vectors); err != nil {
			return result, err
		}
	}
	made := entities.PublishInput{Job: spec, Snapshot: snapshot}
	if spec.Encoder != job.NoEncoder && workflow.GetVersion(ctx, "tagger-encoder", workflow.DefaultVersion, 1) == 1 {
		choice := entities.EncoderInput{Examples: snapshot.Fit, Named: spec.Encoder}
		fetched, err := do(ctx, activities.ChooseTaggerEncoder, "Fetch the encoder", choice)
		if err != nil {
			return result, err
		}
		fit.Encoder, fit.EncoderName, made.EncoderNote = fetched.Ref, fetched.Name, fetched.Note
	}
	made.Inputs = inputsOf(spec, snapshot.Fit, snapshot.HeldOut, fit.Vectors, fit.Encoder)
	if same, err := findUnchanged(ctx, spec.Name, made.Inputs); err != nil || same != "" {
		return entities.Trained{Model: same, Promotion: registry.Promotion{Outcome: registry.Unchanged}}, err
	}
	if made.Model, err = do(ctx, activities.FitTagger, "Train the tagger", fit); err != nil {
		return result, err
	}
	if result, err = do(ctx, activities.RegisterTagger, "Evaluate, and register the version", made); err != nil {
		return result, err
	}
	heldOut := []store.Ref{snapshot.HeldOut}
	result.Promotion, err = promote(ctx, registry.PromoteInput{Model: result.Model, Release: spec.Release, HeldOut: heldOut})
	return result, err
}

// EntitiesTeach registers a version that finds the types of a few examples.
func EntitiesTeach(ctx workflow.Context, request job.Request[job.EntitiesTeach]) (result entities.Taught, err error) {
	if ctx, err = begin(ctx, &request); err != nil {
		return result, err
	}
	if result, err = do(ctx, activities.TeachTypes, "Learn from the examples", request.Job); err != nil {
		return result, err
	}
	result.Promotion, err = promote(ctx, registry.PromoteInput{Model: result.Model})
	return result, err
}

// EntitiesTag adds the spans that a model finds to a table.
func EntitiesTag(ctx workflow.Context, request job.Request[job.EntitiesTag]) (spans.Tagged, error) {
	ctx, err := begin(ctx, &request)
	if err != nil {
		return spans.Tagged{}, err
	}
	if predatesSharedShards(ctx) {
		return do(ctx, activities.TagTable, "Tag the table", request.Job)
	}
	return tagging().run(ctx, request.Job)
}

func tagging() sharded[job.EntitiesTag, spans.TagCounts, spans.Tagged] {
	return newSharded(activities.Tagging, "Tag", nil)
}

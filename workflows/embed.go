package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/embed"
)

// Embed learns word vectors from anonymized text, and writes them to a file.
func Embed(ctx workflow.Context, request job.Request[job.Embed]) (embed.Result, error) {
	ctx, err := begin(ctx, &request)
	if err != nil {
		return embed.Result{}, err
	}
	corpus, err := do(ctx, activities.SnapshotCorpus, "Read the text", request.Job)
	if err != nil {
		return embed.Result{}, err
	}
	vectors, err := do(ctx, activities.EmbedCorpus, "Learn word vectors", embed.TrainInput{Corpus: corpus.Ref, Config: request.Job.Config})
	if err != nil {
		return embed.Result{}, err
	}
	return do(ctx, activities.ExportVectors, "Write the vectors", embed.ExportInput{Job: request.Job, Corpus: corpus, Vectors: vectors})
}

package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/discover"
)

// Discover finds the topics of a sample of a table's texts, gives every row one, and writes a codebook and a report.
func Discover(ctx workflow.Context, request job.Request[job.Discover]) (none discover.Result, err error) {
	if ctx, err = begin(ctx, &request); err != nil {
		return none, err
	}
	spec := request.Job
	sample, err := do(ctx, activities.DrawSample, "Draw a sample of the texts", spec)
	if err != nil {
		return none, err
	}
	spec.Model = sample.Model // Its alias may move meanwhile.
	encoder, err := do(ctx, activities.FetchTopicEncoder, "Get the encoder", discover.EncoderInput{Encoder: spec.Encoder, Sample: sample})
	if err != nil {
		return none, err
	}
	clustered, err := do(ctx, activities.ClusterTexts, "Find the topics",
		discover.ClusterInput{Sample: sample, Encoder: encoder.Ref, Topics: spec.Topics, EncodeAll: spec.EncodeAll})
	if err != nil {
		return none, err
	}
	named := discover.IdentifyInput{Name: spec.Name, Topics: clustered.Topics}
	if clustered.Topics, err = do(ctx, activities.IdentifyTopics, "Give the topics their ids", named); err != nil {
		return none, err
	}
	in := discover.AssignInput{Job: spec, Clustered: clustered}
	assigned, err := assigning().run(ctx, in)
	if err != nil {
		return none, err
	}
	return do(ctx, activities.PublishTopics, "Write the codebook and the report",
		discover.PublishInput{AssignInput: in, Sample: sample, Encoder: encoder, Assigned: assigned})
}

func assigning() sharded[discover.AssignInput, discover.Counts, discover.Assigned] {
	return newSharded(activities.Assigning, "Assign", AssignShards)
}

// AssignShards gives topics to a part of a table that has too many shards for one history.
func AssignShards(ctx workflow.Context, part ShardRange[discover.AssignInput]) (discover.Counts, error) {
	return assigning().transform(ctx, part)
}

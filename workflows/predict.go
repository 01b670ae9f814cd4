package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/predict"
)

// Predict scores a table in shards, on as many workers as there are, and writes each row once.
func Predict(ctx workflow.Context, request job.Request[job.Predict]) (predict.Result, error) {
	ctx, err := begin(ctx, &request)
	if err != nil {
		return predict.Result{}, err
	}
	spec := request.Job
	if !predict.CanShard(spec) {
		return do(ctx, activities.ScoreTable, "Score the table", spec)
	}
	shards, err := do(ctx, activities.CutIntoShards, "Read and anonymize the table", spec)
	if err != nil {
		return predict.Result{}, err
	}
	if shards.Uncut {
		return do(ctx, activities.ScoreTable, "Score the table", spec)
	}
	counts, err := ScoreShards(ctx, ShardRange{
		First: predict.ShardInput{Shards: shards, Top: spec.Top, Scores: spec.Scores}, Count: shards.Count,
	})
	if err != nil {
		return predict.Result{}, err
	}
	result, err := do(ctx, activities.JoinShards, "Write the output", predict.JoinInput{Job: spec, Shards: shards, Counts: counts})
	if err != nil {
		return result, err
	}
	if _, err := do(ctx, activities.DiscardShards, "Discard the shards", shards.Name); err != nil {
		result.Notes = append(result.Notes, "The run's shards could not be discarded; sluice clean removes them.")
	}
	return result, nil
}

// ShardRange is a run of shards.
type ShardRange struct {
	First predict.ShardInput `json:"first"`
	Count int                `json:"count"`
}

// mostPerHistory bounds the steps or children of one workflow, and so its history, however large the table is.
const mostPerHistory = 64

// ScoreShards scores a range of shards: itself if they are few, and otherwise through children that each take a part.
func ScoreShards(ctx workflow.Context, shards ShardRange) (total predict.Counts, err error) {
	each := 1
	for each*mostPerHistory < shards.Count {
		each *= mostPerHistory
	}
	var started []pending[predict.Counts]
	for offset := 0; offset < shards.Count; offset += each {
		part := ShardRange{First: shards.First, Count: min(each, shards.Count-offset)}
		part.First.Number += offset
		number, of := part.First.Number+1, part.First.Shards.Count
		if each == 1 {
			started = append(started, start(ctx, activities.ScoreShard, fmt.Sprintf("Score shard %d of %d", number, of), part.First))
		} else {
			summary := fmt.Sprintf("Score shards %d to %d of %d", number, number+part.Count-1, of)
			started = append(started, startChild(ctx, ScoreShards, fmt.Sprintf("from%d", number), summary, part))
		}
	}
	workflow.SetCurrentDetails(ctx, fmt.Sprintf("Score %d shards", shards.Count))
	counts, err := waitAll(ctx, started)
	for _, count := range counts {
		total = total.Plus(count)
	}
	return total, err
}

// Evaluate measures a model on a labelled table.
func Evaluate(ctx workflow.Context, request job.Request[job.Evaluate]) (predict.Evaluation, error) {
	ctx, err := begin(ctx, &request)
	if err != nil {
		return predict.Evaluation{}, err
	}
	return do(ctx, activities.EvaluateTable, "Compare the model with the labels", request.Job)
}

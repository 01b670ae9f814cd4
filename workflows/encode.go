package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/encode"
)

// Encode adds each row's vector to a table. It stores the encoder first, so that no shard needs the network.
func Encode(ctx workflow.Context, request job.Request[job.Encode]) (encode.Result, error) {
	ctx, err := begin(ctx, &request)
	if err != nil {
		return encode.Result{}, err
	}
	stored, err := do(ctx, activities.ImportEncoder, "Get the encoder", request.Job.Encoder)
	if err != nil {
		return encode.Result{}, err
	}
	return encoding().run(ctx, encode.Input{Encode: request.Job, Stored: stored})
}

func encoding() sharded[encode.Input, encode.Counts, encode.Result] {
	return newSharded(activities.Encoding, "Encode", EncodeShards)
}

// EncodeShards encodes a part of a table that has too many shards for one history.
func EncodeShards(ctx workflow.Context, part ShardRange[encode.Input]) (encode.Counts, error) {
	return encoding().transform(ctx, part)
}

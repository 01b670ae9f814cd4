package activities

import "github.com/sluiceml/sluice/internal/steps/shared/shards"

// Sharded is the steps of a job that runs in shards.
type Sharded[S, C, R any] struct {
	Cut       Step[S, shards.Cut[R]]
	Transform Step[shards.Range[S], C] // It runs AtFiles if the shards are in the source.
	Join      Step[shards.Transformed[S, C], R]
}

// DiscardShards is the last step of every sharded run.
var DiscardShards = define("DiscardShards", Anywhere, shards.Discard)

func defineSharded[S any, C shards.Counts[C], R any](job shards.Job[S, C, R], cut, transform, join string) Sharded[S, C, R] {
	return Sharded[S, C, R]{define(cut, AtFiles, job.Cut), define(transform, Compute, job.Transform), define(join, AtFiles, job.Join)}
}

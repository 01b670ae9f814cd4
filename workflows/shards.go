package workflows

import (
	"fmt"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/steps/shared/shards"
)

const (
	// mostPerHistory bounds the steps or children of one workflow, and so its history, however large the table is.
	mostPerHistory = 64
	// mostSourceReaders bounds the steps for shards that stay in the source, since each reads all the rows before its own.
	mostSourceReaders = 16
)

// sharded is a job's steps, and how its workflow names and divides them.
type sharded[S any, C shards.Counts[C], R any] struct {
	steps activities.Sharded[S, C, R]
	verb  string // as in "Score shard 3 of 8"
	// child is the registered workflow that calls transform. Only a job that stores its shards' inputs needs one.
	child func(workflow.Context, ShardRange[S]) (C, error)
}

func newSharded[S any, C shards.Counts[C], R any](
	steps activities.Sharded[S, C, R], verb string, child func(workflow.Context, ShardRange[S]) (C, error),
) sharded[S, C, R] {
	return sharded[S, C, R]{steps, verb, child}
}

// ShardRange is a run of shards.
type ShardRange[S any] struct {
	First shards.Range[S] `json:"first"`
	Count int             `json:"count"`
}

// run does a job in shards, on as many workers as there are, and writes each row once. A small table takes one step.
func (s sharded[S, C, R]) run(ctx workflow.Context, spec S) (result R, err error) {
	cut, err := s.cut(ctx, spec)
	if err != nil {
		return result, err
	}
	return s.finish(ctx, spec, cut)
}

func (s sharded[S, C, R]) cut(ctx workflow.Context, spec S) (shards.Cut[R], error) {
	return do(ctx, s.steps.Cut, s.verb+" the table, or cut it into shards", spec)
}

func (s sharded[S, C, R]) finish(ctx workflow.Context, spec S, cut shards.Cut[R]) (result R, err error) {
	if cut.Result != nil {
		return *cut.Result, nil
	}
	counts, err := s.transform(ctx, ShardRange[S]{First: shards.Range[S]{Job: spec, Shards: cut.Shards}, Count: cut.Count})
	if err == nil {
		result, err = do(ctx, s.steps.Join, "Write the output", shards.Transformed[S, C]{Job: spec, Shards: cut.Shards, Counts: counts})
	}
	// A cancelled run may have no worker left to run a step. Whatever stays in the store, sluice clean removes.
	if err == nil || !temporal.IsCanceledError(err) && !predatesSharedShards(ctx) {
		_, _ = do(ctx, activities.DiscardShards, "Discard the shards", cut.Name)
	}
	return result, err
}

// transform works on a range of shards. If they are few, each is a step. Otherwise child workflows each take a part of the range.
func (s sharded[S, C, R]) transform(ctx workflow.Context, all ShardRange[S]) (total C, err error) {
	step, each, inSource := s.steps.Transform, 1, all.First.Shards.InSource
	if inSource {
		step.Place, each = activities.AtFiles, (all.Count+mostSourceReaders-1)/mostSourceReaders
	}
	for each*mostPerHistory < all.Count {
		each *= mostPerHistory
	}
	var started []pending[C]
	for offset := 0; offset < all.Count; offset += each {
		part := ShardRange[S]{First: all.First, Count: min(each, all.Count-offset)}
		part.First.Number += offset
		number, of := part.First.Number+1, part.First.Shards.Count
		summary := fmt.Sprintf("%s shard %d of %d", s.verb, number, of)
		if part.Count > 1 {
			summary = fmt.Sprintf("%s shards %d to %d of %d", s.verb, number, number+part.Count-1, of)
		}
		if each == 1 || inSource {
			part.First.More = part.Count - 1
			started = append(started, start(ctx, step, summary, part.First))
		} else {
			started = append(started, startChild(ctx, s.child, fmt.Sprintf("from%d", number), summary, part))
		}
	}
	workflow.SetCurrentDetails(ctx, fmt.Sprintf("%s %d shards", s.verb, all.Count))
	counts, err := waitAll(ctx, started)
	for _, count := range counts {
		total = total.Plus(count)
	}
	return total, err
}

// predatesSharedShards reports whether the run was started by a release in which only predict had shards.
func predatesSharedShards(ctx workflow.Context) bool {
	return workflow.GetVersion(ctx, "shared-shards", workflow.DefaultVersion, 1) == workflow.DefaultVersion
}

package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/gates"
	"github.com/sluiceml/sluice/internal/store"
)

// Gates finds where people are picked up at each place, names those spots from the notes, and publishes the ones that
// pass the business checks.
func Gates(ctx workflow.Context, request job.Request[job.Gates]) (gates.Result, error) {
	ctx, err := begin(ctx, &request)
	if err != nil {
		return gates.Result{}, err
	}
	spec := request.Job
	snapshot, err := do(ctx, activities.ReadBookings, "Read the bookings", spec)
	if err != nil {
		return gates.Result{}, err
	}
	batches, err := clusterPlaces(ctx, spec, snapshot)
	if err == nil && spec.Note != "" {
		batches, err = nameGates(ctx, spec, snapshot, batches)
	}
	if err != nil {
		return gates.Result{}, err
	}
	return do(ctx, activities.PublishGates, "Publish the gates", gates.PublishInput{Job: spec, Snapshot: snapshot, Batches: batches})
}

func clusterPlaces(ctx workflow.Context, spec job.Gates, snapshot gates.Snapshot) ([]gates.Batch, error) {
	started := make([]pending[gates.Batch], len(snapshot.Batches))
	for i, places := range snapshot.Batches {
		in := gates.ClusterInput{Places: places, Rules: spec.Rules()}
		started[i] = start(ctx, activities.ClusterPlaces, ofBatch("Find the gates", i, len(started)), in)
	}
	return waitAll(ctx, started)
}

// nameGates names the gates only once all places are clustered, since chatter is recognized by its being written at all of them.
func nameGates(ctx workflow.Context, spec job.Gates, snapshot gates.Snapshot, batches []gates.Batch) ([]gates.Batch, error) {
	tallies := make([]store.Ref, len(batches))
	for i, batch := range batches {
		tallies[i] = batch.Usage
	}
	usage, err := do(ctx, activities.LearnChatter, "Learn what is chatter", tallies)
	if err != nil {
		return nil, err
	}
	started := make([]pending[gates.Batch], len(batches))
	for i, batch := range batches {
		in := gates.NameInput{Batch: batch, Lexicon: snapshot.Lexicon, Usage: usage, Rules: spec.Rules()}
		started[i] = start(ctx, activities.NameGates, ofBatch("Name the gates", i, len(started)), in)
	}
	return waitAll(ctx, started)
}

func ofBatch(summary string, i, batches int) string {
	if batches == 1 {
		return summary
	}
	return fmt.Sprintf("%s, batch %d of %d", summary, i+1, batches)
}

package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/steps/train"
)

// Calibrate registers a new version of a classifier, with thresholds from fresh rows and no training.
func Calibrate(ctx workflow.Context, request job.Request[job.Calibrate]) (result train.Result, err error) {
	if ctx, err = begin(ctx, &request); err != nil {
		return result, err
	}
	spec := request.Job
	parent, err := do(ctx, activities.FindParent, "Find the model", spec.Model)
	if err != nil {
		return result, err
	}
	parent.Reading.Group = cmp.Or(spec.Group, parent.Reading.Group)
	snapshot, err := do(ctx, activities.SnapshotAndAnonymize, "Read and anonymize the table",
		snapshots.Input{Data: spec.Data, Reading: parent.Reading, Earlier: parent.Earlier, Unlabelled: isChecked(ctx, spec.Release)})
	if err != nil {
		return result, err
	}
	inputs := inputsOf(spec, snapshot.Examples)
	if same, err := findUnchanged(ctx, spec.Title(), inputs); err != nil || same != "" {
		return train.Result{Model: same, Promotion: registry.Promotion{Outcome: registry.Unchanged}}, err
	}
	recalibrated, err := do(ctx, activities.Recalibrate, "Calibrate the thresholds",
		train.RecalibrateInput{
			Model: parent.Model, Snapshot: snapshot.Examples, Targets: spec.Targets, Group: parent.Reading.Group, Dates: snapshot.Dates,
		})
	if err != nil {
		return result, err
	}
	made := train.Made{Model: recalibrated.Model, Snapshot: snapshot, Parent: parent.ID, Inputs: inputs}
	if made.Evaluation, err = do(ctx, activities.EvaluateModel, "Evaluate", recalibrated.EvaluateInput); err != nil {
		return result, err
	}
	result, err = do(ctx, activities.RegisterRecalibrated, "Register the version and write its report",
		train.RepublishInput{Made: made, Job: spec, Recalibrated: recalibrated})
	if err == nil {
		result.Promotion, err = promote(ctx, registry.PromoteInput{
			Model: result.Model, Release: spec.Release, HeldOut: recalibrated.EvaluateInput.Rows(),
			Unlabelled: recalibrated.Period.Of(snapshot),
		})
	}
	return result, err
}

package train

import (
	"context"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/sweep"
)

// PlanInput is all that a sweep's plan depends on.
type PlanInput struct {
	Split     Split             `json:"split"`
	Settings  sweep.Settings    `json:"settings"`
	Resources sweep.Resources   `json:"resources"`
	Targets   calibrate.Targets `json:"targets"`
}

// PlanSweep lists the trials. It is a step, and not the workflow's own work, so that a release with other plans can
// still replay open runs. It also refuses a target for a label that the table lacks, before anything is fitted.
func PlanSweep(ctx context.Context, env steps.Env, in PlanInput) (sweep.Plan, error) {
	about, err := in.Split.loadAbout(ctx, env)
	if err != nil {
		return sweep.Plan{}, err
	}
	if err := in.Targets.Check(about.Task); err != nil {
		return sweep.Plan{}, err
	}
	return in.Settings.Plan(in.Split.Profile, in.Resources)
}

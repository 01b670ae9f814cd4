package workflows

import (
	"encoding/json"
	"fmt"
	"strings"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/store"
)

// promote runs the promotion check on a new version, and then deletes the versions that the job does not keep. A run can be
// cancelled until the decision is made. After that it carries the decision out, and completes.
func promote(ctx workflow.Context, in registry.PromoteInput) (promotion registry.Promotion, err error) {
	in.Schedule = scheduleOf(ctx)
	if workflow.GetVersion(ctx, "judge-first", workflow.DefaultVersion, 1) != workflow.DefaultVersion {
		if in.Verdict, err = do(ctx, activities.JudgeVersion, "Decide whether "+in.Model+" becomes current", in); err != nil {
			return promotion, err
		}
		if ctx.Err() != nil {
			return promotion, ctx.Err()
		}
		ctx = uncancellable(ctx)
	}
	if promotion, err = do(ctx, activities.Promote, "Record the decision", in); err != nil || in.Release.Keep == 0 {
		return promotion, err
	}
	name, _, _ := strings.Cut(in.Model, "@")
	keep := activities.KeepInput{Name: name, Keep: in.Release.Keep}
	promotion.Deleted, err = do(ctx, activities.DeleteOldVersions, "Delete old versions", keep)
	if err != nil && promotion.Promoted {
		const form = "%s is now current, but old versions could not be deleted: %v"
		err = temporal.NewNonRetryableApplicationError(fmt.Sprintf(form, in.Model, activities.Unwrap(err)), activities.Failed, nil)
	}
	return promotion, err
}

// isChecked reports whether a run's version will have to pass the promotion check.
func isChecked(ctx workflow.Context, release job.Release) bool {
	return release.Gate.On || scheduleOf(ctx) != ""
}

// findUnchanged returns, in a scheduled run, the version that was already made from these inputs. A person who
// asks for a run always gets one.
func findUnchanged(ctx workflow.Context, name, inputs string) (string, error) {
	if scheduleOf(ctx) == "" {
		return "", nil
	}
	return do(ctx, activities.FindUnchanged, "See whether the data has changed", registry.UnchangedInput{Name: name, Inputs: inputs})
}

// inputsOf digests a job and its snapshots. The job's window is left out: it is new in every run.
func inputsOf[S any, P job.SpecOf[S]](spec S, snapshots ...store.Ref) string {
	var copied S // The job's lists of tables must keep their windows.
	if encoded, err := json.Marshal(spec); err != nil || json.Unmarshal(encoded, &copied) != nil {
		panic("a job that came as JSON has no JSON form")
	}
	job.SetWindow(P(&copied), nil)
	return store.Digest([]string{store.Digest(copied), store.Digest(snapshots)})
}

func scheduleOf(ctx workflow.Context) string {
	schedule, _ := ctx.Value(scheduleKey{}).(string)
	return schedule
}

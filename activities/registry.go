package activities

import (
	"context"

	"go.temporal.io/sdk/activity"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/entities"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/store"
)

var promoter = registry.Promoter{store.Classifier: registry.PairClassifiers, store.Entities: entities.Pair}

// The steps that decide what becomes of a version, of any kind.
var (
	FindUnchanged     = define("FindUnchanged", Anywhere, registry.FindUnchanged)
	JudgeVersion      = define("JudgeVersion", Compute, promoter.Judge)
	Promote           = define("Promote", Anywhere, promoter.PromoteAndReport)
	DeleteOldVersions = define("DeleteOldVersions", Anywhere, deleteOldVersions)
)

// KeepInput says how many of a name's newest versions stay.
type KeepInput struct {
	Name string `json:"name"`
	Keep int    `json:"keep"`
}

func deleteOldVersions(ctx context.Context, env steps.Env, in KeepInput) ([]string, error) {
	inUse, err := HeldByOpenRuns(ctx, activity.GetClient(ctx), activity.GetInfo(ctx).WorkflowExecution.ID)
	if err != nil {
		return nil, err
	}
	surplus, err := env.Store.Surplus(ctx, in.Name, in.Keep, inUse)
	if err != nil {
		return nil, err
	}
	return store.IDs(surplus), env.Store.Delete(ctx, surplus, inUse)
}

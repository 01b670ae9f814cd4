// Package registry decides what becomes of a new model version.
package registry

import (
	"context"

	"github.com/sluiceml/sluice/internal/buildinfo"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
)

// Register stores a version, with the job, code and run that made it.
func Register(ctx context.Context, env steps.Env, version store.Version, spec job.Spec) (store.Version, error) {
	job.Seal(spec)
	text, err := job.FormatJSON(spec)
	if err != nil {
		return store.Version{}, err
	}
	version.Lineage.Job, version.Lineage.Code, version.Lineage.Run = []byte(text), buildinfo.Current().String(), env.Run
	return env.Store.Register(ctx, version)
}

// PromoteInput names a version that has just been registered.
type PromoteInput struct {
	Model string `json:"model"` // name@version
}

// Promotion says whether a new version became the current one.
type Promotion struct {
	Promoted bool   `json:"promoted"`
	Previous string `json:"previous,omitempty"` // the version that was current before
}

// Promote makes a version the current one of its name.
func Promote(ctx context.Context, env steps.Env, in PromoteInput) (Promotion, error) {
	version, err := env.Store.Resolve(ctx, in.Model)
	if err != nil {
		return Promotion{}, err
	}
	move, err := env.Store.MoveAlias(ctx, version, store.Current)
	if err != nil {
		return Promotion{}, err
	}
	promotion := Promotion{Promoted: true}
	if move.Previous != 0 {
		promotion.Previous = store.Version{Name: version.Name, Number: move.Previous}.ID()
	}
	return promotion, nil
}

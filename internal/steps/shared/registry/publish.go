// Package registry decides what becomes of a new model version.
package registry

import (
	"context"

	"github.com/sluiceml/sluice/internal/buildinfo"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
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

// UnchangedInput names a model, and what a new version of it would be made from.
type UnchangedInput struct {
	Name   string `json:"name"`
	Inputs string `json:"inputs"` // as in store.Lineage
}

// FindUnchanged returns the newest or the current version if it was made from the same inputs, and otherwise "".
// One that was never judged, or that is damaged, does not count.
func FindUnchanged(ctx context.Context, env steps.Env, in UnchangedInput) (string, error) {
	current, err := env.Store.Alias(ctx, in.Name, store.Current)
	if err != nil {
		return "", err
	}
	versions, err := env.Store.Versions(ctx, in.Name)
	for i, version := range versions {
		settled := version.Number == current.Version
		if version.Lineage.Inputs != in.Inputs || !settled && i < len(versions)-1 {
			continue
		}
		if !settled {
			if settled, err = env.Store.IsJudged(ctx, version); err != nil {
				return "", err
			}
		}
		if settled {
			if err := Probe(ctx, env.Store, version); !usererr.Is(err) {
				return version.ID(), err
			}
		}
	}
	return "", err
}

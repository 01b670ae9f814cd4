package gates

import (
	"context"
	"fmt"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/gates"
)

// ClusterInput is one batch of a snapshot.
type ClusterInput struct {
	Places store.Ref   `json:"places"`
	Rules  gates.Rules `json:"rules"`
}

// Cluster finds the gates of a batch of places, and tallies the words written at them.
func Cluster(ctx context.Context, env steps.Env, in ClusterInput) (Batch, error) {
	name := store.Name("gates-clusters", version, in)
	return store.Once(ctx, env.Store, name, func() (Batch, error) {
		batch := Batch{Places: in.Places, Findings: name.With(".findings"), Members: name.With(".members"), Usage: name.With(".usage")}
		places, err := store.Load(ctx, env.Store, in.Places, decodePlaces)
		if err != nil {
			return batch, err
		}
		findings, usage := make([]finding, len(places)), gates.NewUsage()
		err = eachPlace(ctx, env, findings, func(i int) { findings[i].cluster(places[i], in.Rules, usage) })
		if err == nil {
			err = saveMembers(ctx, env.Store, batch.Members, findings)
		}
		if err == nil {
			err = store.PutJSON(ctx, env.Store, batch.Usage, usage)
		}
		if err != nil {
			return batch, err
		}
		return batch, store.PutJSON(ctx, env.Store, batch.Findings, findings)
	})
}

func (f *finding) cluster(place gates.Place, rules gates.Rules, usage *gates.Usage) {
	f.Place = place.Name
	clusterings := make([]gates.Clustering, len(place.Services))
	for i, service := range place.Services {
		clusterings[i] = gates.Cluster(service, rules)
		usage.Add(service, clusterings[i])
		f.Services = append(f.Services, serviceFinding{service.Name, len(service.Bookings), clusterings[i]})
	}
	f.Heat = gates.NewHeat(place, clusterings)
}

// eachPlace calls work with the position of each finding. A place whose work panics is marked, and the others go on.
func eachPlace(ctx context.Context, env steps.Env, findings []finding, work func(i int)) error {
	for i := range findings {
		if err := ctx.Err(); err != nil {
			return err
		}
		env.Host.Report(fitting.Status{Done: int64(i), Total: int64(len(findings)), Unit: "places"})
		func() {
			defer func() {
				if cause := recover(); cause != nil {
					findings[i].Failure = fmt.Sprint("internal error: ", cause)
					for s := range findings[i].Services {
						findings[i].Services[s].Gates = nil
					}
				}
			}()
			work(i)
		}()
	}
	return nil
}

// LearnChatter pools the tallies of words from all batches.
func LearnChatter(ctx context.Context, env steps.Env, tallies []store.Ref) (store.Ref, error) {
	usage := gates.NewUsage()
	for _, ref := range tallies {
		part, err := store.JSON[gates.Usage](ctx, env.Store, ref)
		if err != nil {
			return "", err
		}
		usage.Merge(&part)
	}
	name := store.Name("gates-chatter", version, tallies)
	return name, store.PutJSON(ctx, env.Store, name, usage)
}

// NameInput is a clustered batch, with what was learned from all of them.
type NameInput struct {
	Batch   Batch       `json:"batch"`
	Lexicon store.Ref   `json:"lexicon"`
	Usage   store.Ref   `json:"usage"`
	Rules   gates.Rules `json:"rules"`
}

// Name names the gates of a batch.
func Name(ctx context.Context, env steps.Env, in NameInput) (Batch, error) {
	name := store.Name("gates-names", version, in)
	return store.Once(ctx, env.Store, name, func() (Batch, error) {
		lexicon, err := store.JSON[gates.Lexicon](ctx, env.Store, in.Lexicon)
		if err != nil {
			return Batch{}, err
		}
		usage, err := store.JSON[gates.Usage](ctx, env.Store, in.Usage)
		if err != nil {
			return Batch{}, err
		}
		places, findings, err := in.Batch.load(ctx, env.Store)
		if err != nil {
			return Batch{}, err
		}
		err = eachPlace(ctx, env, findings, func(i int) {
			for s, service := range findings[i].Services {
				if findings[i].Failure == "" {
					gates.Name(places[i].Name, places[i].Services[s], service.Clustering, lexicon, &usage, in.Rules)
				}
			}
		})
		if err != nil {
			return Batch{}, err
		}
		named := in.Batch
		named.Findings = name.With(".findings")
		return named, store.PutJSON(ctx, env.Store, named.Findings, findings)
	})
}

package discover

import (
	"context"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/topics"
)

// IdentifyInput is a run's topics, and the name under which they keep their ids.
type IdentifyInput struct {
	Name   string    `json:"name"`
	Topics store.Ref `json:"topics"`
}

// Identify gives each topic the id that it had in the name's earlier runs, or a new one, and stores the topics with those.
func Identify(ctx context.Context, env steps.Env, in IdentifyInput) (store.Ref, error) {
	all, err := store.JSON[[]topic](ctx, env.Store, in.Topics)
	if err != nil {
		return "", err
	}
	descriptions := steps.Pluck(all, func(t topic) topics.Description { return t.Description })
	var ids []string
	err = store.Amend(ctx, env.Store, "topics/"+in.Name+"/ids", func(known []topics.Known) []topics.Known {
		ids, known = topics.KeepIDs(descriptions, known)
		return known
	})
	if err != nil {
		return "", err
	}
	for i, id := range ids {
		all[i].ID = id
	}
	ref := store.Name("discover-ids", version, all)
	return ref, store.PutJSON(ctx, env.Store, ref, all)
}

package gates

import (
	"context"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/gates"
)

// knownGates is every gate that the runs of one name have found, by folded place and service.
type knownGates map[string]map[string][]gates.Known

// keepIDs gives each gate the id that it had in the name's earlier runs, and records the new ones.
func keepIDs(ctx context.Context, env steps.Env, name string, findings []finding) error {
	return store.Amend(ctx, env.Store, "gates/"+name+"/ids", func(known knownGates) knownGates {
		if known == nil {
			known = knownGates{}
		}
		known.enter(findings)
		return known
	})
}

func (l knownGates) enter(findings []finding) {
	for _, f := range findings {
		for _, service := range f.Services {
			if len(service.Gates) == 0 {
				continue
			}
			place, key := fold(f.Place), fold(service.Name)
			if l[place] == nil {
				l[place] = map[string][]gates.Known{}
			}
			l[place][key] = gates.KeepIDs(place, key, service.Gates, l[place][key])
		}
	}
}

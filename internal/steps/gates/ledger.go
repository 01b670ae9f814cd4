package gates

import (
	"context"
	"fmt"
	"sort"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/gates"
)

// ledger is every gate that the runs of one name have found, by folded place and service.
// Its pages are immutable, and numbered from 1: the last is current.
type ledger map[string]map[string][]gates.Known

func ledgerPage(name string, number int) store.Ref {
	return store.Ref(fmt.Sprintf("gates/%s/ids-%d.json", name, number))
}

// keepIDs gives each gate the id that it had in the name's earlier runs, and records the new ones.
func keepIDs(ctx context.Context, env steps.Env, name string, findings []finding) error {
	for {
		last, err := lastPage(ctx, env.Store, name)
		if err != nil {
			return err
		}
		known := ledger{}
		if last > 0 {
			if known, err = store.JSON[ledger](ctx, env.Store, ledgerPage(name, last)); err != nil {
				return err
			}
		}
		before := store.Digest(known)
		if known.enter(findings); store.Digest(known) == before {
			return nil
		}
		if err := store.PutJSON(ctx, env.Store, ledgerPage(name, last+1), known); err != nil {
			return err
		}
		// Another run may have written that page first: then its ids count, and this one starts over.
		written, err := store.JSON[ledger](ctx, env.Store, ledgerPage(name, last+1))
		if err != nil || store.Digest(written) == store.Digest(known) {
			return err
		}
	}
}

func (l ledger) enter(findings []finding) {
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

// lastPage returns the number of the current page, or 0.
func lastPage(ctx context.Context, s *store.Store, name string) (last int, err error) {
	const mostPages = 1 << 20
	last = sort.Search(mostPages, func(i int) bool {
		var written bool
		if err == nil {
			written, err = s.Has(ctx, ledgerPage(name, i+1))
		}
		return !written
	})
	return last, err
}

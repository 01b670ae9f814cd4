package store

import (
	"context"
	"fmt"
	"sort"
)

// Amend changes a document that many runs may change at once, and that clean-ups leave alone. Its revisions are immutable and
// numbered from 1, and the last is current. The function change gets the zero value if there is no revision yet, and may be
// called more than once.
func Amend[T any](ctx context.Context, s *Store, name string, change func(T) T) error {
	revision := func(number int) Ref { return Ref(fmt.Sprintf("%s-%d.json", name, number)) }
	for {
		last, err := s.lastRevision(ctx, revision)
		var value T
		if err == nil && last > 0 {
			value, err = JSON[T](ctx, s, revision(last))
		}
		if err != nil {
			return err
		}
		before := Digest(value)
		if value = change(value); Digest(value) == before {
			return nil
		}
		if err := PutJSON(ctx, s, revision(last+1), value); err != nil {
			return err
		}
		// Another run may have written that revision first. Then its change counts, and this one starts over.
		written, err := JSON[T](ctx, s, revision(last+1))
		if err != nil || Digest(written) == Digest(value) {
			return err
		}
	}
}

// lastRevision returns the number of the current revision, or 0.
func (s *Store) lastRevision(ctx context.Context, revision func(int) Ref) (last int, err error) {
	const mostRevisions = 1 << 20
	last = sort.Search(mostRevisions, func(i int) bool {
		var written bool
		if err == nil {
			written, err = s.Has(ctx, revision(i+1))
		}
		return !written
	})
	return last, err
}

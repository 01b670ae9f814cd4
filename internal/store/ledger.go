package store

import (
	"context"
	"fmt"
	"sort"
)

// Amend changes a document that many runs may change at once, and that clean-ups leave alone. Its pages are immutable, and
// numbered from 1: the last is current. Change gets the zero value if there is none, and may be called more than once.
func Amend[T any](ctx context.Context, s *Store, name string, change func(T) T) error {
	page := func(number int) Ref { return Ref(fmt.Sprintf("%s-%d.json", name, number)) }
	for {
		last, err := s.lastPage(ctx, page)
		var value T
		if err == nil && last > 0 {
			value, err = JSON[T](ctx, s, page(last))
		}
		if err != nil {
			return err
		}
		before := Digest(value)
		if value = change(value); Digest(value) == before {
			return nil
		}
		if err := PutJSON(ctx, s, page(last+1), value); err != nil {
			return err
		}
		// Another run may have written that page first: then its change counts, and this one starts over.
		written, err := JSON[T](ctx, s, page(last+1))
		if err != nil || Digest(written) == Digest(value) {
			return err
		}
	}
}

// lastPage returns the number of the current page, or 0.
func (s *Store) lastPage(ctx context.Context, page func(int) Ref) (last int, err error) {
	const mostPages = 1 << 20
	last = sort.Search(mostPages, func(i int) bool {
		var written bool
		if err == nil {
			written, err = s.Has(ctx, page(i+1))
		}
		return !written
	})
	return last, err
}

package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
)

// Slot is a small document that is replaced whole, and that clean-ups leave alone. It suits state with one writer.
type Slot[T any] struct {
	Store *Store
	Key   string
}

// Replace writes a file that, like a slot, is replaced whole and outlives clean-ups. Its name must not be an artifact's,
// but for a version's report, which gets the outcome of its promotion.
func (s *Store) Replace(ctx context.Context, name Ref, write func(io.Writer) error) error {
	return s.blobs.replace(ctx, string(name), write)
}

// Load returns the value, or the zero value if there is none.
func (s Slot[T]) Load(ctx context.Context) (T, error) {
	value, err := JSON[T](ctx, s.Store, Ref(s.Key))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return value, err
}

// Save replaces the value.
func (s Slot[T]) Save(ctx context.Context, value T) error {
	return s.Store.blobs.replace(ctx, s.Key, encodeDocument(value))
}

// Clear empties the slot.
func (s Slot[T]) Clear(ctx context.Context) error { return s.Store.blobs.remove(ctx, s.Key) }

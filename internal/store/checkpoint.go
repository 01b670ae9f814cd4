package store

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/sluiceml/sluice/models/bundle"
)

// Checkpoint is the one replaceable slot in which a running step keeps its state.
type Checkpoint struct {
	blobs backend
	key   string
}

// Checkpoint returns the slot with the given id.
func (s *Store) Checkpoint(id string) Checkpoint {
	return Checkpoint{blobs: s.blobs, key: checkpointKey(id)}
}

func checkpointKey(id string) string { return "checkpoints/" + Digest(id) }

// Load returns the state, or nil if there is none that this version can use: the step then starts afresh.
func (c Checkpoint) Load(ctx context.Context) (*bundle.Bundle, error) {
	var state *bundle.Bundle
	file, err := c.blobs.open(ctx, c.key)
	if err == nil {
		defer file.Close()
		state, err = readBundle(file)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, bundle.ErrCorrupt) || errors.Is(err, bundle.ErrNewer) {
		return nil, nil
	}
	return state, err
}

// Save replaces the state with the bundle that write produces.
func (c Checkpoint) Save(ctx context.Context, write func(io.Writer) error) error {
	return c.blobs.replace(ctx, c.key, write)
}

// Clear empties the slot.
func (c Checkpoint) Clear(ctx context.Context) error { return c.blobs.remove(ctx, c.key) }

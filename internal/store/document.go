package store

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/sluiceml/sluice/models/bundle"
)

// documentFormat is the version of the store's JSON documents: versions, aliases and the results of steps.
const documentFormat = 1

type document[T any] struct {
	Format int `json:"format"`
	Value  T   `json:"value"`
}

// PutJSON publishes an artifact that is one JSON value.
func PutJSON[T any](ctx context.Context, s *Store, ref Ref, value T) error {
	return s.Put(ctx, ref, encodeDocument(value))
}

// JSON reads an artifact that PutJSON wrote. If there is none, its error matches fs.ErrNotExist.
func JSON[T any](ctx context.Context, s *Store, ref Ref) (T, error) {
	var typed document[T]
	file, err := s.blobs.open(ctx, string(ref))
	if err != nil {
		return typed.Value, err
	}
	defer file.Close()
	// The format is read even when the value does not fit T, as that of a newer format may not.
	decodeErr := json.NewDecoder(file).Decode(&typed)
	if err = bundle.CheckFormat(typed.Format, documentFormat); err == nil && decodeErr != nil {
		err = fmt.Errorf("%w: %w", bundle.ErrCorrupt, decodeErr)
	}
	return typed.Value, Refuse(s.Locate(ref), err)
}

func encodeDocument[T any](value T) func(io.Writer) error {
	return func(w io.Writer) error {
		return json.NewEncoder(w).Encode(document[T]{Format: documentFormat, Value: value})
	}
}

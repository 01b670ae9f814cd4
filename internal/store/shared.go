package store

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/bundle"
)

const (
	sharedFolder = "artifacts/shared/v1-"
	// partsSuffix ends the name of the list of an artifact's shared parts, from which Clean learns to keep them.
	partsSuffix = ".parts" + resultSuffix
)

// mappedParts holds each shared part that this process has opened.
type mappedParts struct {
	sync.Mutex
	byRef map[Ref]*bundle.Bundle
}

// sharedRef refuses an id that is no digest, since it may come from a file.
func sharedRef(id string) (Ref, error) {
	if len(id) != len(Digest("")) || strings.Trim(id, "0123456789abcdef") != "" {
		return "", fmt.Errorf("%w: %q names no shared part", bundle.ErrCorrupt, id)
	}
	return Ref(sharedFolder + id), nil
}

// PutShared publishes a shared part, unless the store has it intact.
func (s *Store) PutShared(ctx context.Context, id string, part *bundle.Bundle) (Ref, error) {
	ref, err := sharedRef(id)
	if err != nil {
		return "", err
	}
	switch has, err := s.Has(ctx, ref); {
	case err != nil:
		return "", err
	case !has:
		return ref, s.Put(ctx, ref, part.Write)
	}
	if _, err := s.Shared(ctx, ref); !usererr.Is(err) {
		return ref, err
	}
	return ref, s.Replace(ctx, ref, part.Write)
}

// Shared returns a shared part, which is read-only. It is checked and mapped once a process.
func (s *Store) Shared(ctx context.Context, ref Ref) (*bundle.Bundle, error) {
	s.parts.Lock()
	defer s.parts.Unlock()
	if part, found := s.parts.byRef[ref]; found {
		return part, nil
	}
	file, err := s.Open(ctx, ref)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	part, err := bundle.Map(file)
	if err != nil {
		return nil, Refuse(s.Locate(ref), err)
	}
	if s.parts.byRef == nil {
		s.parts.byRef = map[Ref]*bundle.Bundle{}
	}
	s.parts.byRef[ref] = part
	return part, nil
}

// detach publishes the shared parts of the bundle that will be stored as ref, and takes them out of it.
func (s *Store) detach(ctx context.Context, ref Ref, b *bundle.Bundle) error {
	parts := b.Detach()
	var refs []Ref
	for _, id := range b.Needs() {
		part, err := s.PutShared(ctx, id, parts[id])
		if err != nil {
			return err
		}
		refs = append(refs, part)
	}
	if refs == nil {
		return nil
	}
	return PutJSON(ctx, s, ref.With(partsSuffix), refs)
}

// attach puts back the parts that a stored bundle needs.
func (s *Store) attach(ctx context.Context, b *bundle.Bundle) error {
	for _, id := range b.Needs() {
		ref, err := sharedRef(id)
		if err != nil {
			return err
		}
		part, err := s.Shared(ctx, ref)
		if err != nil {
			return err
		}
		b.Share(id, part)
	}
	return nil
}

func (s *Store) partsOf(ctx context.Context, ref Ref) ([]Ref, error) {
	parts, err := JSON[[]Ref](ctx, s, ref.With(partsSuffix))
	return parts, ignoreMissing(err)
}

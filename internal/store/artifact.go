package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/bundle"
)

// Ref names an artifact. It is what travels through Temporal in place of the data.
type Ref string

// Name returns the name of the artifact that a version of a step makes from these inputs and settings.
// Raise the version whenever the step's result changes for the same inputs.
func Name[T any](step string, version int, inputs T) Ref {
	return Ref(fmt.Sprintf("artifacts/%s/v%d-%s", step, version, Digest(inputs)))
}

// Digest returns a hash of value's JSON form. It panics if there is none: such a value could not reach a step.
func Digest[T any](value T) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("store: naming an artifact: %v", err))
	}
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:16])
}

// With names a file that belongs with the artifact, such as r.With(".html").
func (r Ref) With(suffix string) Ref { return r + Ref(suffix) }

// Locate says where a person can find the artifact: a path or a URL.
func (s *Store) Locate(ref Ref) string { return s.blobs.locate(string(ref)) }

// Has reports whether the artifact is published.
func (s *Store) Has(ctx context.Context, ref Ref) (bool, error) {
	return s.blobs.exists(ctx, string(ref))
}

// Put publishes an artifact whole. The first writer wins; a later one succeeds and changes nothing.
func (s *Store) Put(ctx context.Context, ref Ref, write func(io.Writer) error) error {
	if err := s.blobs.create(ctx, string(ref), write); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Open returns the artifact as a local file, for the caller to close.
func (s *Store) Open(ctx context.Context, ref Ref) (*os.File, error) {
	file, err := s.blobs.open(ctx, string(ref))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, usererr.New("%s is missing from the store", s.Locate(ref)).
			Then("check that every worker has the same --store, then run the job again")
	}
	return file, err
}

// Load reads an artifact that is a bundle, with the shared parts that it needs, and decodes it.
func Load[T any](ctx context.Context, s *Store, ref Ref, decode func(*bundle.Bundle) (T, error)) (T, error) {
	file, err := s.Open(ctx, ref)
	if err != nil {
		var none T
		return none, err
	}
	defer file.Close()
	return LoadFile(file, func(b *bundle.Bundle) (none T, err error) {
		if err := s.attach(ctx, b); err != nil {
			return none, err
		}
		return decode(b)
	})
}

// LoadFile reads a file that is a bundle, and decodes it. A damaged or newer file is refused by name.
func LoadFile[T any](file *os.File, decode func(*bundle.Bundle) (T, error)) (T, error) {
	var value T
	b, err := readBundle(file)
	if err == nil {
		value, err = decode(b)
	}
	return value, Refuse(file.Name(), err)
}

// Save publishes the bundle that encode fills, in place of a damaged one. Its shared parts are kept apart, once for all bundles.
func (s *Store) Save(ctx context.Context, ref Ref, encode func(*bundle.Bundle) error) error {
	b := bundle.New()
	if err := encode(b); err != nil {
		return err
	}
	if err := s.detach(ctx, ref, b); err != nil {
		return err
	}
	if err := s.blobs.create(ctx, string(ref), b.Write); !errors.Is(err, fs.ErrExist) {
		return err
	}
	if damaged, err := s.isDamagedBundle(ctx, string(ref)); !damaged {
		return err
	}
	return s.Replace(ctx, ref, b.Write)
}

func readBundle(file *os.File) (*bundle.Bundle, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return bundle.Read(file, info.Size())
}

// Refuse turns bundle.ErrCorrupt and bundle.ErrNewer into a message that names the file. Other errors pass through.
func Refuse(name string, err error) error {
	switch {
	case errors.Is(err, bundle.ErrNewer):
		return usererr.New("%s cannot be opened: %v", name, err).Then("upgrade Sluice")
	case errors.Is(err, bundle.ErrCorrupt):
		return usererr.New("%s cannot be opened: %v", name, err).Then("restore it from a backup, or delete it and run its job again")
	}
	return err
}

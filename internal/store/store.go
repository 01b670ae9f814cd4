// Package store keeps what runs produce: immutable artifacts, model versions with their aliases, and checkpoints.
//
// Everything but checkpoints and the state of schedules is published by create-if-absent, so any number of processes can share a store.
package store

import (
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/usererr"
)

// Store is safe for concurrent use.
type Store struct {
	blobs backend
	parts mappedParts
}

// backend holds whole blobs under slash-separated keys. A missing key gives an error that matches fs.ErrNotExist.
type backend interface {
	// create stores a blob unless the key has one: then its error matches fs.ErrExist.
	create(ctx context.Context, key string, write func(io.Writer) error) error
	replace(ctx context.Context, key string, write func(io.Writer) error) error
	open(ctx context.Context, key string) (*os.File, error)
	exists(ctx context.Context, key string) (bool, error)
	// list returns every blob at any depth under a folder of keys, finished or not, whose key goes on with prefix.
	list(ctx context.Context, folder, prefix string) ([]blob, error)
	// remove succeeds if the key is already gone.
	remove(ctx context.Context, key string) error
	// locate says where a person can find the blob.
	locate(key string) string
}

type blob struct {
	key      string
	size     int64
	modified time.Time
}

// InFolder returns the store in a folder, which is created when it is first written.
func InFolder(path string) *Store { return &Store{blobs: folder(path)} }

// At returns the store at a folder's path or an s3:// URL. It does no I/O. A bucket's blobs pass through scratch, a folder.
func At(location, scratch string) (*Store, error) {
	location = strings.TrimPrefix(location, "file://")
	switch scheme, _, isURL := strings.Cut(location, "://"); {
	case scheme == "s3" && isURL:
		blobs, err := newBucket(location, scratch)
		return &Store{blobs: blobs}, err
	case isURL:
		return nil, usererr.New("a store cannot be at a %s:// URL", scheme).Then("give --store a folder, or s3://BUCKET/PREFIX")
	}
	absolute, err := filepath.Abs(location)
	return InFolder(absolute), err
}

// published returns the blobs under a folder that have been written to their end.
func (s *Store) published(ctx context.Context, folder string) ([]blob, error) {
	blobs, err := s.blobs.list(ctx, folder, "")
	return slices.DeleteFunc(blobs, blob.unfinished), err
}

// artifactFiles returns an artifact and the files that belong with it.
func (s *Store) artifactFiles(ctx context.Context, ref Ref) ([]blob, error) {
	blobs, err := s.blobs.list(ctx, path.Dir(string(ref)), path.Base(string(ref)))
	return slices.DeleteFunc(blobs, func(b blob) bool { return b.unfinished() || baseName(b.key) != string(ref) }), err
}

func (b blob) unfinished() bool { return strings.HasSuffix(b.key, atomicfile.TempSuffix) }

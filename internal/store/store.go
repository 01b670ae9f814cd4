// Package store keeps what runs produce: immutable artifacts, model versions with their aliases, and checkpoints.
//
// Everything but a checkpoint is published by create-if-absent, so any number of processes can share a store.
package store

import (
	"context"
	"io"
	"os"
	"time"
)

// Store is safe for concurrent use.
type Store struct {
	blobs backend
}

// backend holds whole blobs under slash-separated keys. A missing key gives an error that matches fs.ErrNotExist.
type backend interface {
	// create stores a blob unless the key has one: then its error matches fs.ErrExist.
	create(ctx context.Context, key string, write func(io.Writer) error) error
	replace(ctx context.Context, key string, write func(io.Writer) error) error
	open(ctx context.Context, key string) (*os.File, error)
	exists(ctx context.Context, key string) (bool, error)
	// list returns every blob at any depth under a folder of keys.
	list(ctx context.Context, folder string) ([]blob, error)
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

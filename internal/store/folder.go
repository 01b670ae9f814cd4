package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluiceml/sluice/internal/atomicfile"
)

// folder is a backend on a local or shared file system.
type folder string

func (f folder) locate(key string) string {
	// Cleaning from the root keeps a key that came from outside, in a workflow's input, within the folder.
	return filepath.Join(string(f), filepath.Clean(filepath.FromSlash("/"+key)))
}

func (f folder) create(_ context.Context, key string, write func(io.Writer) error) error {
	return f.publish(key, write, (*atomicfile.File).CommitNew)
}

func (f folder) replace(_ context.Context, key string, write func(io.Writer) error) error {
	return f.publish(key, write, (*atomicfile.File).Commit)
}

func (f folder) publish(key string, write func(io.Writer) error, commit func(*atomicfile.File) error) error {
	path := f.locate(key)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := atomicfile.Create(path, atomicfile.Private)
	if err != nil {
		return err
	}
	defer file.Abort()
	if err := write(file); err != nil {
		return err
	}
	return commit(file)
}

func (f folder) open(_ context.Context, key string) (*os.File, error) {
	return os.Open(f.locate(key))
}

func (f folder) exists(_ context.Context, key string) (bool, error) {
	_, err := os.Stat(f.locate(key))
	return err == nil, ignoreMissing(err)
}

func (f folder) list(_ context.Context, under, prefix string) ([]blob, error) {
	var blobs []blob
	err := fs.WalkDir(os.DirFS(string(f)), under, func(key string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasPrefix(strings.TrimPrefix(key, under+"/"), prefix) {
			return ignoreMissing(err)
		}
		info, err := entry.Info()
		if err == nil {
			blobs = append(blobs, blob{key: key, size: info.Size(), modified: info.ModTime()})
		}
		return ignoreMissing(err)
	})
	return blobs, err
}

func (f folder) remove(_ context.Context, key string) error {
	return ignoreMissing(os.Remove(f.locate(key)))
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

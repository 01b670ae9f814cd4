package home

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// inUseFile is locked in each scratch folder for as long as its process needs the folder.
const inUseFile = ".in-use"

// Scratch returns a new private folder for temporary files, and the function that removes it.
func (f Folder) Scratch() (path string, remove func(), err error) {
	parent, err := f.Make("scratch")
	if err != nil {
		return "", nil, err
	}
	if path, err = os.MkdirTemp(parent, ""); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(path, inUseFile))
	return path, removal(path, lock), lock.Lock()
}

// NamedScratch is Scratch for work that a later process resumes, unless the folder was removed.
// If another process has the name, the folder is a new one.
func (f Folder) NamedScratch(name string) (path string, remove func(), err error) {
	if path, err = f.Make("scratch", name); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(path, inUseFile))
	if locked, _ := lock.TryLock(); !locked {
		return f.Scratch()
	}
	return path, removal(path, lock), nil
}

func removal(path string, lock *flock.Flock) func() {
	return func() { _, _, _ = os.RemoveAll(path), lock.Close(), os.RemoveAll(path) } // Windows keeps a file while it is locked.
}

// Sweep removes the scratch files and locks that no process holds, and that have not changed since before.
func (f Folder) Sweep(before time.Time, dryRun bool) (files int, bytes int64, err error) {
	for _, folder := range []string{"scratch", "locks"} {
		entries, err := os.ReadDir(f.Path(folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return files, bytes, err
		}
		for _, entry := range entries {
			path := f.Path(folder, entry.Name())
			found := measure(path)
			if found.changed.After(before) || isHeld(path, entry.IsDir()) {
				continue
			}
			if files, bytes = files+found.files, bytes+found.bytes; !dryRun {
				if err := os.RemoveAll(path); err != nil {
					return files, bytes, err
				}
			}
		}
	}
	return files, bytes, nil
}

func isHeld(path string, isFolder bool) bool {
	if isFolder {
		path = filepath.Join(path, inUseFile)
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDWR))
	defer lock.Close()
	locked, err := lock.TryLock()
	return !locked && !errors.Is(err, fs.ErrNotExist)
}

type extent struct {
	files   int
	bytes   int64
	changed time.Time
}

// measure passes over whatever vanishes while it looks.
func measure(root string) (found extent) {
	_ = filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.ModTime().After(found.changed) {
			found.changed = info.ModTime()
		}
		if err == nil && !info.IsDir() {
			found.files, found.bytes = found.files+1, found.bytes+info.Size()
		}
		return nil
	})
	return found
}

// Package atomicfile writes files whole or not at all: under a unique temporary name, synced, then moved into place.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// TempSuffix ends the name of every unfinished file, so that listings can skip them and clean-ups can find them.
const TempSuffix = ".partial"

// Permissions for new files, before the umask.
const (
	Private fs.FileMode = 0o600 // what Sluice keeps for itself
	Shared  fs.FileMode = 0o666 // outputs that the user asked for
)

// File is a file that nobody sees until it is committed.
type File struct {
	*bufio.Writer
	temp    *syncingFile
	path    string
	release func()
}

const randomLetters = 10

func tempPrefix(path string) string { return "." + filepath.Base(path) + "." }

// Create starts a file that will become path. Call Abort when done with it, whatever happened.
//
// A Shared file replaces another as writing over it would: through a link, and with the same permissions.
// Nothing else cleans its folder, so the unfinished files of killed writers are removed here.
func Create(path string, mode fs.FileMode) (*File, error) {
	if mode == Shared {
		path, mode = replaced(path)
		removeLeftovers(path)
	}
	name := filepath.Join(filepath.Dir(path), tempPrefix(path)+rand.Text()[:randomLetters]+TempSuffix)
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	release, _ := claim(name) // Where there are no locks, nobody can claim it as a leftover either.
	temp := newSyncingFile(file)
	return &File{Writer: bufio.NewWriterSize(temp, 1<<18), temp: temp, path: path, release: release}, nil
}

// replaced returns the file that a Shared one at path replaces, and its permissions, which the umask may narrow.
func replaced(path string) (string, fs.FileMode) {
	target, linkErr := filepath.EvalSymlinks(path)
	info, err := os.Stat(path)
	if linkErr != nil || err != nil || !info.Mode().IsRegular() {
		return path, Shared
	}
	return target, info.Mode().Perm() | Private
}

// Commit puts the file in place, replacing any that is there.
func (f *File) Commit() error { return f.publish(os.Rename) }

// CommitNew puts the file in place unless one is there: then the error matches fs.ErrExist.
func (f *File) CommitNew() error { return f.publish(os.Link) }

// Abort removes the temporary file. It leaves a committed file alone.
func (f *File) Abort() {
	_ = f.temp.close()
	_ = os.Remove(f.temp.file.Name())
	f.release()
}

func (f *File) publish(move func(from, to string) error) error {
	defer f.Abort()
	if err := errors.Join(f.Flush(), f.temp.sync(), f.temp.close()); err != nil {
		return err
	}
	if err := move(f.temp.file.Name(), f.path); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(f.path))
}

// Write replaces path with what write produces.
func Write(path string, mode fs.FileMode, write func(io.Writer) error) error {
	file, err := Create(path, mode)
	if err != nil {
		return err
	}
	defer file.Abort()
	if err := write(file); err != nil {
		return err
	}
	return file.Commit()
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" { // Windows cannot sync a folder.
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

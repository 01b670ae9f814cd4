// Package home lays out the folder in which Sluice keeps everything on one machine.
package home

import (
	"os"
	"path/filepath"

	"github.com/sluiceml/sluice/internal/usererr"
)

// Folder is the absolute path of a home.
type Folder string

// Find returns the home at path, or the user's default one if path is empty. It creates nothing.
func Find(path string) (Folder, error) {
	if path == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", usererr.New("there is no home folder: %v", err).Then("name one with --home or SLUICE_HOME")
		}
		path = filepath.Join(user, ".sluice")
	}
	absolute, err := filepath.Abs(path)
	return Folder(absolute), err
}

// Path returns the path of a file or folder in the home.
func (f Folder) Path(parts ...string) string {
	return filepath.Join(append([]string{string(f)}, parts...)...)
}

// Make returns the path of a folder in the home, which it creates, private to the user, if it is missing.
func (f Folder) Make(parts ...string) (string, error) {
	path := f.Path(parts...)
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", usererr.New("the home folder %s cannot be written: %v", f, err).Then("name another with --home or SLUICE_HOME")
	}
	return path, nil
}

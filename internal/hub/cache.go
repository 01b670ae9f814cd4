package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/usererr"
)

// cache is one model's folder in the cache:
//
//	blobs/ETAG                 the content of a file
//	snapshots/COMMIT/FILE      a link to its blob
//	.no_exist/COMMIT/FILE      empty; the commit has no such file
//	refs/main                  the commit that was fetched last
type cache struct{ folder string }

var commitPattern = regexp.MustCompile(`^[0-9a-f]{40}$`)

func openCache(name string) (cache, error) {
	userCache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache")
	home := cmp.Or(os.Getenv("HF_HOME"), userCache+"/huggingface")
	root := filepath.FromSlash(cmp.Or(os.Getenv("HF_HUB_CACHE"), os.Getenv("HUGGINGFACE_HUB_CACHE"), home+"/hub"))
	if first, rest, _ := strings.Cut(root, string(filepath.Separator)); first == "~" {
		user, err := os.UserHomeDir()
		if err != nil {
			return cache{}, usererr.New("there is no folder for the cache: %v", err).Then("name one with HF_HOME")
		}
		root = filepath.Join(user, rest)
	}
	folder, err := filepath.Abs(filepath.Join(root, "models--"+strings.ReplaceAll(name, "/", "--")))
	return cache{folder}, err
}

func (c cache) ref() string { return filepath.Join(c.folder, "refs", "main") }

func (c cache) blob(etag string) string { return filepath.Join(c.folder, "blobs", etag) }

func (c cache) main() string {
	commit, _ := os.ReadFile(c.ref()) // Without one, the model is fetched.
	return strings.TrimSpace(string(commit))
}

func (c cache) setMain(commit string) error {
	if c.main() == commit {
		return nil
	}
	return writeFile(c.ref(), func(w io.Writer) error {
		_, err := io.WriteString(w, commit)
		return err
	})
}

// complete returns the folder of the main branch's snapshot, or what it lacks.
func (c cache) complete() (string, error) {
	s := snapshot{c, c.main()}
	if !commitPattern.MatchString(s.commit) {
		return "", errors.New("it is not in the cache")
	}
	if err := selectFiles(context.Background(), s); err != nil {
		return "", err
	}
	return s.path(""), nil
}

// lock waits until no other process, Python's included, is downloading a blob. It only saves work, as all writes are atomic:
// where the file system has no locks, the download goes on without one.
func (c cache) lock(ctx context.Context, etag string) (unlock func()) {
	folder := filepath.Join(filepath.Dir(c.folder), ".locks", filepath.Base(c.folder))
	lock := flock.New(filepath.Join(folder, etag+".lock"), flock.SetPermissions(atomicfile.Shared))
	if os.MkdirAll(folder, 0o777) == nil {
		_, _ = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	return func() { _ = lock.Close() }
}

// snapshot is what the cache holds of one commit.
type snapshot struct {
	cache
	commit string
}

func (s snapshot) path(file string) string {
	return filepath.Join(s.folder, "snapshots", s.commit, file)
}

func (s snapshot) absence(file string) string {
	return filepath.Join(s.folder, ".no_exist", s.commit, file)
}

func (s snapshot) has(_ context.Context, file string, matters bool) (bool, error) {
	if size(s.path(file)) >= 0 {
		return true, nil
	}
	// Python's snapshot_download records no absences, but only a download of the whole repository brings .gitattributes.
	whole := size(s.path(".gitattributes")) >= 0
	_, err := os.Lstat(s.path(file))
	if lostBlob := err == nil; lostBlob || matters && !whole && size(s.absence(file)) < 0 {
		return false, fmt.Errorf("the cached copy lacks %s", file)
	}
	return false, nil
}

func (s snapshot) read(_ context.Context, file string) ([]byte, error) {
	return os.ReadFile(s.path(file))
}

func (s snapshot) markAbsent(file string) error {
	if err := os.MkdirAll(filepath.Dir(s.absence(file)), 0o777); err != nil {
		return err
	}
	return os.WriteFile(s.absence(file), nil, atomicfile.Shared)
}

// symlink is replaced by tests, to act as on Windows without developer mode.
var symlink = os.Symlink

// link puts a blob in the snapshot: as a symbolic link, or else as a hard link, or else as a copy.
func (s snapshot) link(file, etag string) error {
	path, blob := s.path(file), s.blob(etag)
	if size(path) == size(blob) {
		return nil
	}
	target, err := filepath.Rel(filepath.Dir(path), blob)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), os.RemoveAll(path)); err != nil {
		return err
	}
	if symlink(target, path) == nil || os.Link(blob, path) == nil {
		return nil
	}
	return writeFile(path, func(w io.Writer) error {
		content, err := os.Open(blob)
		if err != nil {
			return err
		}
		defer content.Close()
		_, err = io.Copy(w, content)
		return err
	})
}

// size returns the size of the regular file that path leads to, or -1.
func size(path string) int64 {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return -1
	}
	return info.Size()
}

func writeFile(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(path, atomicfile.Shared, write)
}

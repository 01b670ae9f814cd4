package atomicfile

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
)

// claim locks an unfinished file until release is called or the process ends, and reports whether nobody else has.
// Windows needs no lock, as it removes no file that is open.
func claim(name string) (release func(), claimed bool) {
	if runtime.GOOS == "windows" {
		return func() {}, true
	}
	lock := flock.New(name, flock.SetFlag(os.O_RDONLY))
	claimed, err := lock.TryLock()
	return func() { _ = lock.Close() }, claimed && err == nil
}

// removeLeftovers removes the unfinished files that killed writers of path left behind. It is only tidying, so it cannot fail.
func removeLeftovers(path string) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		rest, ofPath := strings.CutPrefix(entry.Name(), tempPrefix(path))
		if !ofPath || len(rest) != randomLetters+len(TempSuffix) || !strings.HasSuffix(rest, TempSuffix) {
			continue
		}
		name := filepath.Join(filepath.Dir(path), entry.Name())
		release, claimed := claim(name)
		if claimed {
			_ = os.Remove(name)
		}
		release()
	}
}

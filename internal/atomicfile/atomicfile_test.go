package atomicfile

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/sluiceml/sluice/internal/must"
)

func TestOnlyTheLeftoversOfDeadWritersAreRemoved(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "out.csv")
	others := []string{".out.csv.gz.ABCDEFGHIJ.partial", ".out.csv.mine.partial"}
	for _, name := range append(others, ".out.csv.ABCDEFGHIJ.partial") {
		if err := os.WriteFile(filepath.Join(folder, name), nil, Shared); err != nil {
			t.Fatal(err)
		}
	}
	living, err := Create(path, Shared)
	if err != nil {
		t.Fatal(err)
	}
	if err := Write(path, Shared, func(io.Writer) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if err := living.Commit(); err != nil {
		t.Errorf("a writer lost its file to another: %v", err)
	}
	entries, _ := os.ReadDir(folder)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if want := append(others, "out.csv"); !slices.Equal(names, want) {
		t.Errorf("the folder holds %v, want %v", names, want)
	}
}

func TestAReplacedOutputStaysPrivateAndLinked(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither such permissions nor links for everyone")
	}
	target, link := filepath.Join(t.TempDir(), "out.csv"), filepath.Join(t.TempDir(), "latest.csv")
	must.Succeed(t, os.WriteFile(target, []byte("old"), Private))
	must.Succeed(t, os.Symlink(target, link))
	must.Succeed(t, Write(link, Shared, func(w io.Writer) error {
		_, err := io.WriteString(w, "new")
		return err
	}))
	if text, mode := must.Get(os.ReadFile(target)), must.Get(os.Stat(target)).Mode(); string(text) != "new" || mode != Private {
		t.Errorf("the link's target holds %q, with the mode %v", text, mode)
	}
}

package atomicfile

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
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

package steps

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/models/fitting"
)

func TestAPanicInAWorkerBecomesAnErrorWithNoStack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "table.csv")
	if err := os.WriteFile(path, []byte("text\nhello\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	table, err := datasets.Open(t.Context(), datasets.Source{Path: path})
	if err != nil {
		t.Fatal(err)
	}
	defer table.Close()
	newWorker := func() Worker[int] { return func(*datasets.Batch) (int, error) { panic("oops") } }
	err = MapBatches(t.Context(), fitting.Cores(2), table, newWorker, func(int) error { return nil })
	bug, found := errors.AsType[*Bug](err)
	if !found || !strings.Contains(bug.Stack, "bug_test.go") || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v", err)
	}
}

package steps

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/fitting"
)

// openNumbers opens a table of several batches, whose cells count from 0.
func openNumbers(t *testing.T, rows int) *datasets.Reader {
	text, path := []byte("number\n"), filepath.Join(t.TempDir(), "numbers.csv")
	for row := range rows {
		text = fmt.Appendln(text, row)
	}
	must.Succeed(t, os.WriteFile(path, text, 0o600))
	table := must.Get(datasets.Open(t.Context(), datasets.Source{Path: path}))
	t.Cleanup(func() { must.Succeed(t, table.Close()) })
	return table
}

func TestBatchesAreConsumedInOrderUpToTheFirstFault(t *testing.T) {
	const rows, faulty = 100_000, "70000"
	fault := errors.New("a bad row")
	newWorker := func() Worker[[]string] {
		return func(batch *datasets.Batch) ([]string, error) {
			if cells := batch.Strings(0); !slices.Contains(cells, faulty) {
				return cells, nil
			}
			return nil, fault
		}
	}
	for _, threads := range []int{1, 2, 7} {
		next := 0
		err := MapBatches(t.Context(), fitting.Cores(threads), openNumbers(t, rows), newWorker, func(cells []string) error {
			if cells[0] != strconv.Itoa(next) {
				return fmt.Errorf("row %s came in place of %d", cells[0], next)
			}
			next += len(cells)
			return nil
		})
		if !errors.Is(err, fault) || next == 0 {
			t.Errorf("on %d threads, %d rows were consumed before: %v", threads, next, err)
		}
	}
}

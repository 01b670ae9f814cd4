package home

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sluiceml/sluice/internal/must"
)

func TestSweepTakesOnlyWhatIsOldAndHeldByNobody(t *testing.T) {
	folder := Folder(t.TempDir())
	held, remove, err := folder.Scratch()
	must.Succeed(t, err)
	defer remove()
	abandoned := filepath.Join(must.Get(folder.Make("scratch", "abandoned")), "rows")
	must.Succeed(t, os.WriteFile(abandoned, []byte("12345"), 0o600))

	past, future := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	for _, sweep := range []struct {
		before        time.Time
		dryRun, stays bool
		bytes         int64
	}{
		{before: past, stays: true},
		{before: future, dryRun: true, stays: true, bytes: 5},
		{before: future, bytes: 5},
	} {
		_, bytes, err := folder.Sweep(sweep.before, sweep.dryRun)
		if _, gone := os.Stat(abandoned); err != nil || bytes != sweep.bytes || (gone == nil) != sweep.stays {
			t.Errorf("%+v freed %d bytes: %v, %v", sweep, bytes, err, gone)
		}
	}
	must.Get(os.Stat(held))
}

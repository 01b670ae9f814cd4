package monitor

import (
	"context"
	"fmt"
	"path"
	"time"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
)

// growth is what a monitor's earlier runs saw of its table.
type growth struct {
	Until time.Time `json:"until"` // the end of the newest row's hour
	Live  bool      `json:"live"`  // recent rows have arrived between two runs
}

// findSilence alerts if a live table has had no row in the recent hours. Any other table may be an old export, and gets a note.
func (t *traffic) findSilence(ctx context.Context, env steps.Env, spec job.Monitor, folder string) ([]Alert, error) {
	slot := store.Slot[growth]{Store: env.Store, Key: path.Join(folder, "growth.json")}
	seen, err := slot.Load(ctx)
	if err != nil {
		return nil, err
	}
	until := t.calendar.Time(len(t.hours))
	silence := int(time.Since(until).Hours())
	switch {
	case silence <= spec.RecentHours:
		return nil, slot.Save(ctx, growth{Until: until, Live: seen.Live || !seen.Until.IsZero() && until.After(seen.Until)})
	case !seen.Live:
		const note = "The newest row is %s hours old. If this table is live, predictions have stopped."
		t.notes = append(t.notes, fmt.Sprintf(note, report.Count(silence)))
	case !t.isUsuallySilent(silence):
		text := fmt.Sprintf("Predictions have stopped: there have been no rows since %s.", until.Format(hourLayout+" MST"))
		return []Alert{{Kind: job.Volume, From: until, To: until.Add(time.Duration(silence) * time.Hour), Text: text}}, nil
	}
	return nil, nil
}

// isUsuallySilent reports whether the hours that follow the newest row had hardly any a week earlier, as when a desk shuts at weekends.
func (t *traffic) isUsuallySilent(hours int) bool {
	const week, fewRows = 7 * 24, 10
	first := len(t.hours) - week
	return first >= 0 && t.over(span(first, first+min(hours, week))).rows < fewRows
}

package schedule

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
)

func TestWindowsLeaveNoGapAndNeverRunBackwards(t *testing.T) {
	env := steps.Env{Store: store.InFolder(t.TempDir())}
	day := func(number int) time.Time { return time.Date(2026, time.March, number, 0, 0, 0, 0, time.UTC) }
	cursor := Cursor{Schedule: "scoring", Since: day(1)}
	for _, run := range []struct {
		at, start, end int
		succeeds       bool
	}{
		{at: 2, start: 1, end: 2, succeeds: true},
		{at: 3, start: 2, end: 3},
		{at: 5, start: 2, end: 5, succeeds: true},
		{at: 4, start: 5, end: 5, succeeds: true}, // as after a longer --lag
		{at: 6, start: 5, end: 6},
	} {
		window := must.Get(OpenWindow(t.Context(), env, WindowInput{Cursor: cursor, End: day(run.at).Add(time.Millisecond)}))
		if window != (datasets.Window{Start: day(run.start), End: day(run.end)}) {
			t.Errorf("%+v has the window %v", run, window)
		}
		if run.succeeds {
			must.Get(CloseWindow(t.Context(), env, WindowInput{Cursor: cursor, End: window.End}))
		}
	}
}

func TestALabelInAnEventCallsNoChannel(t *testing.T) {
	received := make(chan Event, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var event Event
		if err := json.NewDecoder(r.Body).Decode(&event); err != nil {
			t.Error(err)
		}
		received <- event
	}))
	defer server.Close()
	env := steps.Env{Store: store.InFolder(t.TempDir())}
	must.Succeed(t, steps.ScheduleWebhook(env.Store, "nightly").Save(t.Context(), server.URL))
	must.Get(Notify(t.Context(), env, Event{Schedule: "nightly", Text: "dropped <!channel>", Reasons: []string{"dropped <!channel>"}}))
	if event := <-received; event.Text != "dropped &lt;!channel&gt;" || event.Reasons[0] != "dropped <!channel>" {
		t.Errorf("%+v", event)
	}
}

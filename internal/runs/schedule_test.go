package runs

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"github.com/sluiceml/sluice/internal/must"
)

func TestWhatIsDoneToAScheduleInTemporalHolds(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	must.Get(w.train(ctx))
	created := w.schedule("nightly", Timetable{Cron: "*/15 2-4,9 * JAN MON-FRI", Zone: "Asia/Jakarta"}, "")
	require.Equal(t, "*/15 2-4,9 * 1 1-5 Asia/Jakarta", created.When)
	require.Contains(t, must.Get(w.train(ctx)).Reasons[0], "the schedule nightly")

	edit := func(in client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
		in.Description.Schedule.Spec = &client.ScheduleSpec{CronExpressions: []string{"30 5 1 * 1", "@every 6h"}}
		return &client.ScheduleUpdate{Schedule: &in.Description.Schedule}, nil
	}
	require.NoError(t, created.handle.Update(ctx, client.ScheduleUpdateOptions{DoUpdate: edit}))
	w.until(func() bool {
		return must.Get(w.Schedules(ctx))[0].When == "30 5 1 * 1 (day and weekday) UTC or every 6h0m0s"
	})

	require.NoError(t, created.handle.Delete(ctx))
	require.True(t, must.Get(w.train(ctx)).Promoted)
}

func TestCronFiresOnEitherTheDayOrTheWeekday(t *testing.T) {
	w := newWorld(t)
	either := func(day time.Time) bool { return day.Day() == 1 || day.Weekday() == time.Monday }
	for id, c := range map[string]struct {
		cron  string
		fires func(time.Time) bool
	}{
		"either":  {"0 2 1 * 1", either},
		"seconds": {"CRON_TZ=UTC 0 0 2 1 * MON * # a note", either},
		"starred": {"0 2 */2 * 1", func(day time.Time) bool { return day.Day()%2 == 1 && day.Weekday() == time.Monday }},
	} {
		s := w.schedule(id, Timetable{Cron: c.cron, Zone: "UTC"}, "")
		require.NoError(t, s.Resume(t.Context()))
		times := must.Get(s.handle.Describe(t.Context())).Info.NextActionTimes
		require.GreaterOrEqual(t, len(times), 6)
		var want []time.Time
		for day := times[0]; len(want) < len(times); day = day.AddDate(0, 0, 1) {
			if c.fires(day) {
				want = append(want, day)
			}
		}
		require.Equal(t, want, times, c.cron)
	}
}

func TestAWebhookIsLeftAloneForAsLongAsItAsks(t *testing.T) {
	w, posts := newWorld(t), make(chan time.Time, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		if posts <- time.Now(); len(posts) == 1 {
			reply.Header().Set("Retry-After", "3")
			reply.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	defer receiver.Close()
	w.schedule("nightly", Timetable{Every: time.Hour}, receiver.URL)
	require.NoError(t, os.Remove(w.tickets))
	_, err := w.AwaitScheduled(t.Context(), w.trigger("nightly"), noProgress{})
	require.ErrorContains(t, err, "tickets.csv")
	require.Len(t, posts, 2)
	first := <-posts
	require.GreaterOrEqual(t, (<-posts).Sub(first), 3*time.Second)
}

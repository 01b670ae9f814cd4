package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/generate"
)

// From some date on, a third of the tickets also speak of another problem than the one that they are filed under.
func TestDriftIsNoticedUnasked(t *testing.T) {
	t.Run("cross-fitted", func(t *testing.T) { noticesDrift(t, 3000, true) })
	t.Run("held out", func(t *testing.T) { noticesDrift(t, 6000, false) })
}

func noticesDrift(t *testing.T, past int, crossFitted bool) {
	const future = 3000
	driftFrom := past * 7 / 8
	tickets := generate.Desk{Rows: past + future, Seed: 1}.Tickets()
	others := generate.Desk{Rows: past + future, Seed: 2}.Tickets()
	for i := driftFrom; i < len(tickets); i += 3 {
		tickets[i].Text = []string{tickets[i].Text + " " + others[i].Text, others[i].Text + " " + tickets[i].Text}[i%2]
	}
	u := newUser(t)
	u.writeTable("past.csv", tickets[:past])
	u.writeTable("future.csv", tickets[past:])
	undated := slices.Clone(tickets[:past])
	for i := range undated {
		undated[i].Created = tickets[0].Created
	}
	u.writeTable("undated.csv", undated)
	train := func(table string, more ...string) trained {
		if !crossFitted { // Generated tickets are so alike that they would be too few units.
			more = append(more, "--group", "id")
		}
		args := []string{"train", table, "--text", "text", "--label", "topic", "--model", "linear", "--test", "future.csv", "--name", "m"}
		return runJSON[trained](u, append(args, more...)...)
	}
	blind, unasked, asked := train("undated.csv"), train("past.csv"), train("past.csv", "--time", "created")
	t.Logf("on the future: with no dates %+v, with dates %+v, with --time %+v", *blind.Test, *unasked.Test, *asked.Test)
	if !blind.Broken || !strings.HasPrefix(blind.Answer, "The promise is broken on the test table") {
		t.Errorf("with no dates, the future should break the promise, and the result say so: %s", blind.Answer)
	}
	for _, result := range []trained{unasked, asked} {
		missesPromise := result.Promise < 0.96 || result.Test.AutoPrecision < result.Promise
		if missesPromise || result.Test.Coverage < 0.5 || result.Broken || (result.Folds > 0) != crossFitted {
			t.Errorf("the promise should hold, for most rows: %+v", result)
		}
	}
	if !strings.Contains(unasked.RestsOn, "clearly harder than the rest, so") {
		t.Error(unasked.RestsOn)
	}
}

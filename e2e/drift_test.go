package e2e

import (
	"testing"

	"github.com/sluiceml/sluice/internal/generate"
)

// From some date on, a third of the tickets also speak of another problem than the one that they are filed under.
func TestUnderDriftARandomSplitBreaksThePromiseAndTimeKeepsIt(t *testing.T) {
	const past, future, driftFrom = 6000, 3000, 5300
	tickets := generate.Desk{Rows: past + future, Seed: 1}.Tickets()
	others := generate.Desk{Rows: past + future, Seed: 2}.Tickets()
	for i := driftFrom; i < len(tickets); i += 3 {
		tickets[i].Text += " " + others[i].Text
	}
	u := newUser(t)
	u.writeTable("past.csv", tickets[:past])
	u.writeTable("future.csv", tickets[past:])
	train := []string{"train", "past.csv", "--text", "text", "--label", "topic", "--model", "linear", "--test", "future.csv", "--name"}

	random, timed := runJSON[trained](u, append(train, "random")...), runJSON[trained](u, append(train, "timed", "--time", "created")...)
	t.Logf("on the future: random split %+v, --time %+v", *random.Test, *timed.Test)
	if random.Promise < 0.96 || random.Test.AutoPrecision >= 0.96 {
		t.Error("a random split should make a promise that the future breaks")
	}
	if timed.Promise < 0.96 || timed.Test.AutoPrecision < 0.96 || timed.Test.Coverage < 0.5 {
		t.Error("--time should make a promise that holds, for most rows")
	}
}

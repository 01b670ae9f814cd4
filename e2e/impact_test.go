package e2e

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/datasets/clickhousetest"
	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/steps/impact"
)

type impactResult struct {
	Report string
	Fixed  []struct {
		Term         string
		Estimate, SE float64
	}
	Components []struct{ SD float64 }   `json:"variance_components"`
	Modes      []struct{ Level string } `json:"conditional_modes"`
	ResidualSD float64                  `json:"residual_sd"`
	Savings    struct {
		Overall, Low, High float64
		ByMonth            map[string]float64 `json:"by_month"`
	}
}

func (u *user) writeConversations(centre generate.Centre) {
	u.t.Helper()
	var content strings.Builder
	if err := centre.WriteCSV(&content); err != nil {
		u.t.Fatal(err)
	}
	u.write("conversations.csv", content.String())
}

func impactCommand(more ...string) []string {
	const command = "impact conversations.csv --handle-time handle_seconds --treatment suggested " +
		"--agent agent --issue issue --time started_at"
	return append(strings.Fields(command), more...)
}

func TestImpactExampleFindsTheSavingsAndExportsItsTables(t *testing.T) {
	u, centre := newUser(t), generate.Centre{Rows: 20_000, Agents: 50, Issues: 10, Months: 3, Effect: -0.5, Seed: 1}
	u.writeConversations(centre)
	example, err := os.ReadFile("../examples/impact.yaml")
	if err != nil {
		t.Fatal(err)
	}
	u.write("impact.yaml", string(example))
	result := runJSON[impactResult](u, "run", "impact.yaml")
	truth, byMonth := centre.Savings()
	if s := result.Savings; math.Abs(s.Overall-truth) > 0.015 || s.Low >= s.Overall || math.Abs(s.ByMonth["2026-03"]-byMonth[2]) > 0.02 {
		t.Errorf("got %+v, want %.3f and %.3f", s, truth, byMonth)
	}
	savings := u.readCSV("savings.csv")
	if overall, _ := strconv.ParseFloat(savings[0]["savings"], 64); overall != result.Savings.Overall || len(savings) != 1+3+50+10 {
		t.Errorf("the table has %d rows, and starts with %v", len(savings), savings[0])
	}
	if modes := u.readCSV("savings_modes.csv"); len(modes) != 120 || len(result.Modes) != 120 {
		t.Errorf("%d modes are exported and %d printed", len(modes), len(result.Modes))
	}
	if page, err := os.ReadFile(result.Report); err != nil || !strings.Contains(string(page), "Using suggested saved") {
		t.Errorf("the report lacks the answer: %v", err)
	}
}

func TestImpactFitsAFormulaAndRefusesMistakes(t *testing.T) {
	u := newUser(t)
	// Balanced, so by hand: the mean squares are 18 between teams and 2 within.
	u.write("teams.csv", "team no,y\n007,1\n007,3\n7,4\n7,6\n<b>,7\n<b>,9\n")
	result := runJSON[impactResult](u, "impact", "teams.csv", "--formula", "y ~ (1 | `team no`)")
	got := []float64{result.Fixed[0].Estimate, result.Fixed[0].SE, result.Components[0].SD, result.ResidualSD}
	for i, want := range []float64{5, math.Sqrt(3), math.Sqrt(8), math.Sqrt(2)} {
		if math.Abs(got[i]-want) > 1e-4 || result.Modes[0].Level != "007" {
			t.Fatalf("got %+v", result)
		}
	}
	if text := u.run("impact", "teams.csv", "--formula", "y ~ (1 | `team no`)", "--method", "ml"); !strings.Contains(text, "AIC") {
		t.Errorf("the summary lacks the AIC:\n%s", text)
	}
	u.refused("needs a model", "impact", "teams.csv")
	u.refused("closing bracket", "impact", "teams.csv", "--formula", "y ~ (1 | team")
	u.refused(`no column "team"`, "impact", "teams.csv", "--formula", "y ~ (1 | team)")
	u.refused("not a predictor", "impact", "teams.csv", "--formula", "y ~ (1 | `team no`)", "--treatment", "x")
	u.refused("cannot be told from noise", "impact", "teams.csv", "--formula", "y ~ (1 | y)")
	u.refused("teams.csv", "impact", "teams.csv", "--formula", "y ~ (1 | `team no`)", "--out", "teams.csv")
}

func TestImpactResumesAfterAKill(t *testing.T) {
	u := newUser(t)
	u.writeConversations(generate.Centre{Rows: 300_000, Agents: 1000, Issues: 60, Months: 3, Effect: -0.5, Seed: 1})
	killed := u.start(impactCommand("--out", "resumed.csv")...)
	killed.await("Read the rows (")
	killed.kill()
	u.run(impactCommand("--out", "resumed.csv")...)
	u.home = u.path("fresh")
	u.run(impactCommand("--out", "unbroken.csv")...)
	if u.read("resumed.csv") != u.read("unbroken.csv") {
		t.Error("the resumed run differs from an unbroken one")
	}
}

func TestImpactReadsAndWritesClickHouse(t *testing.T) {
	clickhousetest.Each(t, func(t *testing.T, server *clickhousetest.Server) {
		server.Exec(t,
			"CREATE TABLE chats (at DateTime, agent UInt32, used UInt8, seconds Float64) ENGINE = Memory",
			`INSERT INTO chats SELECT toDateTime(1768000000 + number * 1000), toUInt32(number % 21), toUInt8(number % 2),
				exp(5 + (number % 21) / 30 - 0.2 * (number % 2) + (intHash32(number) % 100) / 500) FROM system.numbers LIMIT 3000`)
		u := newUser(t)
		for range 2 { // The second run replaces the first one's rows.
			const command = "impact clickhouse:chats --handle-time seconds --treatment used --agent agent --time at --out clickhouse:saved"
			result := runJSON[impactResult](u, strings.Fields(command)...)
			if want := (1 - math.Exp(-0.2)) / 2; math.Abs(result.Savings.Overall-want) > 0.01 || len(result.Savings.ByMonth) != 2 {
				t.Errorf("got %+v, want %.3f", result.Savings, want)
			}
		}
		savings, modes := server.Rows(t, "SELECT level FROM saved"), server.Rows(t, "SELECT level FROM saved_modes")
		if len(savings) != 1+2+21 || len(modes) != 42 {
			t.Errorf("%d savings and %d modes are stored", len(savings), len(modes))
		}
	})
}

func TestImpactTakesAnOutcomeAndAnAdjustmentFromFlagsAFileAndASchedule(t *testing.T) {
	u, table := newUser(t), "agent,used,channel,solved\n"
	for i := range 4000 { // Use solves a tenth fewer. Calls use it less, and solve fewer.
		agent, slot, tenth := i%10, i/10%8, i/80%10
		channel, used, solved := "chat", slot < 3, 9
		if slot >= 4 {
			channel, used, solved = "call", slot == 4, 5
		}
		if used {
			solved--
		}
		table += fmt.Sprintf("a%d,%v,%s,%v\n", agent, used, channel, tenth < solved-agent%2)
	}
	u.write("desk.csv", table)
	command := strings.Fields("impact desk.csv --outcome solved --treatment used --agent agent")
	if text := u.run(command...); !strings.Contains(text, "with --adjust channel, the effect would be about -10.0 points") {
		t.Errorf("the confounder is not named:\n%s", text)
	}
	command = append(command, "--adjust", "channel", "--out", "effects.csv")
	u.write("job.yaml", u.run(append(command, "--print-job")...))
	requireEffect := func() {
		t.Helper()
		if effect, _ := strconv.ParseFloat(u.readCSV("effects.csv")[0]["effect"], 64); math.Abs(effect+0.1) > 1e-6 {
			t.Errorf("the effect is %g", effect)
		}
		if err := os.Remove(u.path("effects.csv")); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range [][]string{command, {"run", "job.yaml"}} {
		if result := runJSON[impact.Result](u, args...); result.Savings != nil || result.Effect.High >= 0 {
			t.Errorf("%q: %s", args, result.Answer)
		}
		requireEffect()
	}
	u.run("schedule", "create", "job.yaml", "--id", "weekly", "--cron", "0 0 29 2 *")
	u.run("schedule", "trigger", "weekly", "--wait")
	requireEffect()
}

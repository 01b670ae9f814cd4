package impact

import (
	"bytes"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
)

// desk generates conversations in which use cuts the time by a tenth, resolution by 5 points and the score by 0.3.
// Calls and large orders take longer, and usage falls with them by the given pulls.
type desk struct {
	rows                int
	seed                uint64
	callPull, orderPull float64
}

func (d desk) job(t *testing.T) (j job.Impact, savings float64) {
	random, table := rand.New(rand.NewPCG(d.seed, 7)), strings.Builder{}
	table.WriteString("id,agent,site,used,clicks,length,length1000,band,contact channel,order,noise,note,resolved,solved01,score\n")
	var taken, unaided float64
	for i := range d.rows {
		agent, call, order := random.IntN(40), float64(3*i/d.rows/2), random.NormFloat64() // The calls come last.
		use := 0.0
		if random.Float64() < 1/(1+math.Exp(d.callPull*call+d.orderPull*order-0.02*float64(agent))) {
			use = 1
		}
		time := math.Exp(5.5 + 0.01*float64(agent) + 0.6*call + 0.25*order + 0.4*random.NormFloat64())
		unaided, time = unaided+time, time*(1-0.1*use)
		taken += time
		resolved := 0
		if random.Float64() < 0.8-0.05*use-0.002*float64(agent) {
			resolved = 1
		}
		fmt.Fprintf(&table, "%d,a%d,s%d,%.0f,%d,%.1f,%.0f,%s,%s,%.3f,%d,planted text %d,%s,%d,%.2f\n", i, agent, agent/10, use,
			int(use)*(1+random.IntN(9)),
			time, 1000*time, []string{"short", "long"}[min(int(time/400), 1)], []string{"planted-chat", "planted-call"}[int(call)], order,
			random.IntN(30), i, []string{"No", "yes"}[resolved], resolved, random.NormFloat64()-0.3*use+0.15)
	}
	j = usualJob(t, table.String())
	j.HandleTime, j.Treatments, j.Issue, j.Time, j.Concurrency = "length", []string{"used"}, "", "", ""
	return j, 1 - taken/unaided
}

func confounders(result Result) []string {
	return steps.Pluck(result.Confounders, func(c Confounder) string { return c.Column })
}

func TestAConfounderIsNamedAndAdjustingForItFindsTheTruth(t *testing.T) {
	for column, d := range map[string]desk{
		"contact channel": {rows: 2 * mostSampledRows, seed: 1, callPull: 1.5},
		"order":           {rows: 8000, seed: 2, orderPull: -0.8},
	} {
		j, truth := d.job(t)
		blind := mustRun(t, j)
		if !slices.Equal(confounders(blind), []string{column}) || math.Abs(blind.Savings.Overall-truth) < 0.04 {
			t.Fatalf("with a truth of %.3f: %s %q", truth, blind.Answer, blind.Warnings)
		}
		requireRemark(t, []string{blind.Answer}, blind.Confounders[0].option())
		j.Adjust = []string{column}
		adjusted := mustRun(t, j)
		if got := adjusted.Savings.Overall; math.Abs(got-truth) > 0.015 || math.Abs(got-blind.Confounders[0].Estimate) > 0.01 ||
			adjusted.Confounders != nil {
			t.Errorf("with a truth of %.3f, and %+v foretold: %s", truth, blind.Confounders, adjusted.Answer)
		}
	}
}

// The table also restates the time and the usage, and has columns that go with only one of them.
func TestHarmlessColumnsAreNotCalledConfounders(t *testing.T) {
	for seed := range uint64(10) {
		j, _ := desk{rows: 3000, seed: seed}.job(t)
		for _, j.Outcome = range []string{"", "resolved"} {
			if result := mustRun(t, j); result.Confounders != nil {
				t.Errorf("seed %d: %s", seed, result.Answer)
			}
		}
	}
}

// Concurrency lengthens a conversation and use shortens it, so among equally long ones the two go together.
func TestTheHandleTimeIsNoConfounderOfAnOutcome(t *testing.T) {
	j := usualJob(t, csvOf(t, generate.Centre{Rows: 20_000, Agents: 40, Issues: 8, Months: 3, Effect: -0.5, Seed: 1}, nil))
	j.HandleTime, j.Concurrency, j.Outcome = "", "", "concurrency"
	if result := mustRun(t, j); result.Confounders != nil {
		t.Error(result.Answer)
	}
}

func TestNoValueOfAnUnusedColumnIsStored(t *testing.T) {
	j, _ := desk{rows: 3000, callPull: 2}.job(t)
	env := newEnv(t)
	result, err := run(env, j)
	must.Succeed(t, err)
	must.Succeed(t, filepath.WalkDir(filepath.Dir(filepath.Dir(result.Report)), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && bytes.Contains(must.Get(os.ReadFile(path)), []byte("planted")) {
			t.Errorf("%s holds a value", path)
		}
		return err
	}))
}

func TestAnOutcomeIsMeasuredInItsOwnUnit(t *testing.T) {
	j, _ := desk{rows: 30_000, seed: 3}.job(t)
	for _, c := range []struct {
		outcome, formula, words string
		truth                   float64
	}{
		{"resolved", "", "lowered the rate of resolved by", -0.05},
		{"score", "", "lowered score by 0.", -0.3}, // Its mean is near zero, so no share of it means anything.
		{"", "solved01 ~ used + (1 | agent)", " points where it was used", -0.05},
		{"", "resolved ~ used + (1 | agent)", " points where it was used", -0.05},
	} {
		if j.Outcome, j.Formula = c.outcome, c.formula; c.formula != "" {
			j.HandleTime = ""
		}
		result := mustRun(t, j)
		e, page := result.Effect, string(must.Get(os.ReadFile(result.Report)))
		if result.Savings != nil || e.Low > c.truth || e.High < c.truth || e.High >= 0 || !strings.Contains(result.Answer, c.words) {
			t.Errorf("want %g: %s", c.truth, result.Answer)
		}
		if strings.Contains(page, "saved") || strings.Contains(page, "handle time") {
			t.Errorf("the report of %+v speaks of time", c)
		}
		if slope := e.Fixed[1]; c.formula != "" && (math.Abs(e.Estimate-slope.Estimate) > 1e-9 || math.Abs(e.Low-slope.Low) > slope.SE/4) {
			t.Errorf("the effect is %+v, and the coefficient %+v", e.Range, slope)
		}
	}
}

func TestTheEffectOnALoggedResponseIsInTheColumnsUnit(t *testing.T) {
	j, _ := desk{rows: 20_000, seed: 4}.job(t)
	j.HandleTime, j.Formula = "", "log(length) ~ used + (1 | agent)"
	e := mustRun(t, j).Effect
	j.Unit = "hours"
	saved := mustRun(t, j).Savings.Total
	if uses := saved.MeanUsage * float64(saved.Rows); math.Abs(e.Estimate*uses/saved.Hours.Estimate+1) > 1e-9 || e.Low > e.Estimate {
		t.Errorf("the effect is %+v over %.0f uses, and the time saved %+v", e.Range, uses, saved.Hours)
	}
}

func TestNoHoursAreGivenOnAGuessedUnit(t *testing.T) {
	j, _ := desk{rows: 5000}.job(t)
	j.Out = filepath.Join(t.TempDir(), "savings.csv")
	env := newEnv(t)
	result, err := run(env, j)
	must.Succeed(t, err)
	_, err = Export(t.Context(), env, Input{j, result.Artifact})
	must.Succeed(t, err)
	page, overall := string(must.Get(os.ReadFile(result.Report))), strings.Split(string(must.Get(os.ReadFile(j.Out))), "\n")[1]
	if result.Savings.Total.Hours != nil || strings.Contains(result.Answer, "hours") || strings.Contains(page, ">Hours") ||
		!strings.HasSuffix(overall, ",,,") {
		t.Errorf("%s\n%s", result.Answer, overall)
	}
	requireRemark(t, result.Notes, "--unit")
	for name, want := range map[string]string{
		"handle_min": "minutes", "Time (s)": "seconds", "durationMs": "milliseconds", "minutes spent": "minutes", "AHT_SECS": "seconds",
		"min_handle_time": "", "agent's time": "", "cost_per_min": "", "calls_in_7_days": "",
	} {
		if got := unitNamed(name).name; got != want {
			t.Errorf("%s is in %q, want %q", name, got, want)
		}
	}
}

func TestBadOutcomesAndAdjustmentsAreRefusedByName(t *testing.T) {
	base, _ := desk{rows: 500}.job(t)
	for want, change := range map[string]func(*job.Impact){
		`column "band" is not a number, nor yes or no`: func(j *job.Impact) { j.Outcome = "band" },
		"--adjust":    func(j *job.Impact) { j.Adjust = []string{"chanel"} },
		"--outcome":   func(j *job.Impact) { j.Outcome = "fcr" },
		"named twice": func(j *job.Impact) { j.Adjust = []string{"Used"} },
		"not the formula's response": func(j *job.Impact) {
			j.HandleTime, j.Outcome, j.Formula = "", "score", "order ~ used + (1 | agent)"
		},
	} {
		j := base
		change(&j)
		if _, err := run(newEnv(t), j); !usererr.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

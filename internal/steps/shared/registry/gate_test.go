package registry

import (
	"context"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/metrics"
)

// simulated is a model that is right on a share of the rows, and automatic on a share of them.
type simulated struct{ accuracy, coverage float64 }

func (s simulated) answer(row, rows int) Answer {
	at := float64(row) / float64(rows)
	right := at < s.accuracy
	given := strconv.Itoa((row + 1 - int(metrics.Indicator(right))) % 5)
	return Answer{Given: given, Quality: metrics.Indicator(right), Auto: at < s.coverage}
}

func pairingOf(rows int, newer, current simulated) Pairing {
	pairing := Pairing{Promise: 0.96}
	for row := range rows {
		pairing.Rows = append(pairing.Rows, Paired{
			Truth: strconv.Itoa(row % 5), New: newer.answer(row, rows), Current: current.answer(row, rows),
		})
	}
	return pairing
}

func TestJudge(t *testing.T) {
	good := simulated{0.9, 0.8}
	for name, c := range map[string]struct {
		pairing Pairing
		reason  string
	}{
		"equal":                         {pairingOf(1000, good, good), ""},
		"at the margins":                {pairingOf(1000, simulated{0.89, 0.75}, good), ""},
		"less accurate":                 {pairingOf(1000, simulated{0.88, 0.8}, good), "Its quality is 88"},
		"better, but it covers less":    {pairingOf(1000, simulated{0.95, 0.7}, good), "Its coverage"},
		"better than one that drifted":  {pairingOf(1000, simulated{0.9, 0.6}, simulated{0.7, 0.9}), ""},
		"noisy labels make both poor":   {pairingOf(1000, simulated{0.7, 0}, simulated{0.7, 0.9}), "Its coverage"},
		"too few rows, however perfect": {pairingOf(49, simulated{1, 1}, good), "Too few rows"},
	} {
		_, reasons := judge(job.DefaultGate(), c.pairing)
		if got := strings.Join(reasons, "\n"); len(reasons) > 1 || (got == "") != (c.reason == "") || !strings.HasPrefix(got, c.reason) {
			t.Errorf("%s: got %q, want %q", name, got, c.reason)
		}
	}
}

func TestFeedbackMustNotLoseCoverage(t *testing.T) {
	good := simulated{0.9, 0.8}
	for name, c := range map[string]struct {
		newer, current     simulated
		otherPromise, kept bool
	}{
		"a small fall":              {simulated{0.9, 0.78}, good, false, false},
		"a fall that may be larger": {simulated{0.9, 0.755}, good, false, true},
		"less accurate":             {simulated{0.85, 0.8}, good, false, false},
		"a higher target":           {simulated{0.9, 0.5}, good, true, false},
		"a broken promise":          {simulated{0.7, 0.5}, simulated{0.7, 0.9}, false, false},
	} {
		pairing := pairingOf(1000, c.newer, c.current)
		pairing.Feedback, pairing.OtherPromise = true, c.otherPromise
		if _, reasons := judgeCoverage(pairing); len(reasons) > 0 != c.kept {
			t.Errorf("%s: %q", name, reasons)
		}
		if _, reasons := judge(job.DefaultGate(), pairing); c.kept && len(reasons) == 0 {
			t.Errorf("%s: it passes the whole gate", name)
		}
	}
}

// On shuffled labels, a model that has learned only which label is commonest beats any real one.
func TestScrambledLabelsAlmostNeverPass(t *testing.T) {
	random, passed := rand.New(rand.NewPCG(1, 2)), 0
	const trials = 1000
	for range trials {
		classes := 2 + random.IntN(10)
		label := func() string { return strconv.Itoa(min(random.IntN(classes), random.IntN(classes))) }
		var pairing Pairing
		for range 50 + random.IntN(300) {
			row := Paired{Truth: label(), New: Answer{Given: min(label(), label())}, Current: Answer{Given: label()}}
			row.New.Quality = metrics.Indicator(row.New.Given == row.Truth)
			row.Current.Quality = metrics.Indicator(row.Current.Given == row.Truth)
			pairing.Rows = append(pairing.Rows, row)
		}
		if _, reasons := judge(job.DefaultGate(), pairing); len(reasons) == 0 {
			passed++
		}
	}
	if passed > 1 {
		t.Errorf("%d of %d passed", passed, trials)
	}
}

func TestAVersionThatIsNoWorseOnAnyRowPasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		current := simulated{rapid.Float64Range(0.6, 1).Draw(t, "accuracy"), rapid.Float64Range(0, 1).Draw(t, "coverage")}
		newer := simulated{
			rapid.Float64Range(current.accuracy, 1).Draw(t, "more"), rapid.Float64Range(current.coverage, 1).Draw(t, "wider"),
		}
		c, reasons := judge(job.Gate{Rows: 1}, pairingOf(rapid.IntRange(50, 300).Draw(t, "rows"), newer, current))
		if len(reasons) > 0 || c.Quality.Low > c.Quality.High || c.Quality.High < 0 {
			t.Fatalf("%v, %+v", reasons, c)
		}
	})
}

func TestARollbackDuringTheComparisonStands(t *testing.T) {
	ctx, env := t.Context(), steps.Env{Store: store.InFolder(t.TempDir())}
	must.Succeed(t, env.Store.Put(ctx, "model", func(w io.Writer) error {
		_, err := w.Write(must.Get(os.ReadFile("../../../../models/classifier/testdata/tickets.sluice")))
		return err
	}))
	for run := range 3 {
		version := store.Version{Name: "m", Kind: store.Classifier, Model: "model", Lineage: store.Lineage{Run: strconv.Itoa(run)}}
		if _, err := env.Store.Register(ctx, version); err != nil {
			t.Fatal(err)
		}
	}
	before, err := env.Store.MoveAlias(ctx, "m", store.Current, store.Move{}, store.Move{Version: 2})
	if err != nil {
		t.Fatal(err)
	}
	promoter := Promoter{store.Classifier: func(_ context.Context, _ steps.Env, contest Contest) (_ Pairing, err error) {
		if contest.Current.Number == 2 {
			_, err = env.Store.MoveAlias(ctx, "m", store.Current, before, store.Move{Version: 1, Pinned: true})
		}
		return pairingOf(100, simulated{1, 1}, simulated{0.9, 0.9}), err
	}}
	in := PromoteInput{Model: "m@3", Schedule: "nightly"}
	if in.Verdict = must.Get(promoter.Judge(ctx, env, in)); !in.Verdict.Promotion.Promoted {
		t.Errorf("before the rollback: %+v", in.Verdict)
	}
	promotion, err := promoter.Promote(ctx, env, in)
	if err != nil || promotion.Outcome != Kept || promotion.Previous != "m@1" {
		t.Errorf("%+v, %v", promotion, err)
	}
}

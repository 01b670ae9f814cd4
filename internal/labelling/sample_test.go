package labelling_test

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/labelling/labellingtest"
	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/models/crowd"
	"github.com/sluiceml/sluice/models/family"
)

// withPool makes a project for one labeller, whose pool has so many copies of each row.
func withPool(t *testing.T, copies []int) *labelling.Project {
	setup, path := labelling.Setup{Origin: "test", Labels: []labelling.Label{{Name: "jam"}}}, filepath.Join(t.TempDir(), "p.db")
	check(labelling.Create(t.Context(), path, setup, ungated(1), func(add func(labelling.Entry) error) error {
		for i, n := range copies {
			for range n {
				check(add(labelling.Entry{Row: family.Row{Text: textOf(i)}, Source: fmt.Sprint(i)}))
			}
		}
		return nil
	}))
	p := must.Get(labelling.Open(t.Context(), path))
	t.Cleanup(func() { check(p.Close()) })
	return p
}

func textOf(row int) string {
	return strings.Replace(labellingtest.Text(row), labellingtest.Markup, "", 1)
}

// answerAll answers every open task, and returns what a model would be trained on.
func answerAll(t *testing.T, p *labelling.Project) labelling.Training {
	var answers []labelling.Incoming
	for _, task := range must.Get(p.Tasks(t.Context())) {
		answers = append(answers, labelling.Incoming{Answer: crowd.Answer{Task: task.Key, Worker: "solo", Label: "jam"}})
	}
	must.Get(p.Import(t.Context(), answers, true))
	return must.Get(p.Training(t.Context()))
}

func TestTheSampleIsLikeThePoolEvenAfterItsHardRowsWereChosen(t *testing.T) {
	copies := slices.Repeat([]int{1}, 2400)
	copies[0] = 600
	p := withPool(t, copies)
	must.Get(p.OpenRound(t.Context(), labelling.Batch{Round: 1, Size: 800}, labellingtest.Guess))
	must.Get(p.OpenRound(t.Context(), labelling.Batch{Round: 2, Size: 600, Random: 500}, labellingtest.Guess))
	var rows, stock, hard float64
	for _, item := range answerAll(t, p).Sample {
		if rows += float64(item.Drawn); item.Source == "0" {
			stock += float64(item.Drawn)
		} else if item.Round == 1 {
			hard++
		}
	}
	if math.Abs(stock/rows-600.0/3000) > 0.04 || math.Abs(hard/rows-800.0/3000) > 0.04 {
		t.Errorf("of %v sampled rows, %v are the stock phrase and %v are hard", rows, stock, hard)
	}
}

func TestRoundsKeepToTheirSizeAndDrawNoCopyTwice(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		copies := rapid.SliceOfN(rapid.IntRange(1, 4), 1, 12).Draw(r, "copies")
		p, asked := withPool(t, copies), 0
		for round := 1; asked < len(copies); round++ {
			size := rapid.IntRange(3, 8).Draw(r, "size")
			batch := labelling.Batch{Round: round, Size: size, Random: rapid.IntRange(0, size).Draw(r, "random")}
			for range 2 { // as a retried activity does
				if n := must.Get(p.OpenRound(t.Context(), batch, labellingtest.Guess)); n != min(size, len(copies)-asked) {
					r.Fatalf("asked %d", n)
				}
			}
			asked += size
		}
		training := answerAll(t, p)
		for _, item := range training.Sample {
			if item.Drawn > copies[must.Get(strconv.Atoi(item.Source))] {
				r.Fatalf("%+v", item)
			}
		}
		if len(training.Sample)+len(training.Chosen) != len(copies) {
			r.Fatalf("%+v", training)
		}
	})
}

func TestALargePoolIsScoredInPart(t *testing.T) {
	p, scored := withPool(t, slices.Repeat([]int{1}, 12_000)), 0
	counting := func(ctx context.Context, rows []family.Row) ([]labelling.Guess, error) {
		scored += len(rows)
		return labellingtest.Guess(ctx, rows)
	}
	must.Get(p.OpenRound(t.Context(), labelling.Batch{Round: 1, Size: 100, Spread: 0.2}, counting))
	for _, item := range answerAll(t, p).Chosen {
		if guess := must.Get(labellingtest.Guess(t.Context(), []family.Row{item.Row}))[0]; guess.Confidence > 0.22 {
			t.Errorf("chose a row of confidence %v", guess.Confidence)
		}
	}
	if scored > 6000 {
		t.Errorf("scored %d rows", scored)
	}
}

func TestNoAnswerTakesARowOutOfTheSample(t *testing.T) {
	p, _ := labellingtest.New(t, ungated(2), 4)
	must.Get(p.OpenRound(t.Context(), labelling.Batch{Round: 2, Size: 2, Random: 2}, labellingtest.Guess))
	invite(t, p, labelling.Labeller, "a").answer(6, labellingtest.Truth)
	invite(t, p, labelling.Labeller, "b").answer(6, wrong(0))
	sampled := must.Get(p.Status(t.Context())).Sampled
	disputed := must.Get(p.Training(t.Context()))
	if len(disputed.Sample) != sampled || len(disputed.Chosen) != 0 || disputed.Labels != 0 || disputed.Sample[0].Label == "" {
		t.Errorf("%d rows were sampled: %+v", sampled, disputed)
	}
	invite(t, p, labelling.Expert, "lead").answer(6, none)
	discarded := must.Get(p.Training(t.Context()))
	if len(discarded.Sample) != sampled || discarded.Sample[0].Label != crowd.NoneOfTheAbove {
		t.Errorf("%d rows were sampled: %+v", sampled, discarded)
	}
}

func TestAChangedAnswerOutdatesTheLastModel(t *testing.T) {
	p, _ := labellingtest.New(t, ungated(1), 2)
	u := invite(t, p, labelling.Labeller, "solo")
	last := u.answer(2, wrong(0)).Undo
	check(p.Record(t.Context(), labelling.Result{Round: 1, Labels: 2, Digest: must.Get(p.Training(t.Context())).Digest}))
	outdated := []bool{must.Get(p.Outdated(t.Context()))}
	must.Get(p.Undo(t.Context(), u.token, last))
	outdated = append(outdated, must.Get(p.Outdated(t.Context())))
	u.answer(1, labellingtest.Truth)
	if outdated = append(outdated, must.Get(p.Outdated(t.Context()))); !slices.Equal(outdated, []bool{false, true, true}) {
		t.Errorf("as trained, undone and corrected: %v", outdated)
	}
	check(p.Stop(t.Context(), "round 1 was the last"))
	if doing := must.Get(p.Status(t.Context())).Doing; !strings.Contains(doing, "Labels have changed") {
		t.Error(doing)
	}
}

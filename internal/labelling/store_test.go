package labelling_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/labelling/labellingtest"
	"github.com/sluiceml/sluice/internal/labelling/simulate"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/crowd"
	"github.com/sluiceml/sluice/models/family"
)

var writeFixture = flag.String("fixture", "", "write a store of the current format to this new file")

func TestRoundsAskTheLeastConfidentDistinctRows(t *testing.T) {
	pool := []string{
		"a known row", "fresh whole milk in a glass bottle", "Fresh whole milk, in a glass bottle 2", "",
		"rye bread", "RYE  bread", "tea", "salt",
	}
	entries := func(add func(labelling.Entry) error) error {
		check(add(labelling.Entry{Row: family.Row{Text: "A known row"}, Use: labelling.Known}))
		for _, text := range pool {
			check(add(labelling.Entry{Row: family.Row{Text: text}}))
		}
		return nil
	}
	guess := func(_ context.Context, rows []family.Row) (guesses []labelling.Guess, _ error) {
		for _, row := range rows {
			guesses = append(guesses, labelling.Guess{Confidence: float32(slices.Index(pool, row.Text))})
		}
		return guesses, nil
	}
	path := filepath.Join(t.TempDir(), "p.db")
	check(labelling.Create(t.Context(), path, labelling.Setup{}, ungated(1), entries))
	p := must.Get(labelling.Open(t.Context(), path))
	defer func() { check(p.Close()) }()
	for i, want := range [][]string{{pool[1], "rye bread"}, {pool[1], "rye bread", "salt", "tea"}} {
		for range 2 { // as a retried activity does
			if n := must.Get(p.OpenRound(t.Context(), labelling.Batch{Round: i + 1, Size: 2}, guess)); n != 2 {
				t.Fatalf("asked %d", n)
			}
		}
		var got []string
		for _, task := range must.Get(p.Tasks(t.Context())) {
			got = append(got, task.Text)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("round %d: %q", i+1, got)
		}
	}
	if n := must.Get(p.OpenRound(t.Context(), labelling.Batch{Round: 3, Size: 2}, guess)); n != 0 {
		t.Errorf("asked %d of a pool that has only a near-duplicate left", n)
	}
	if check(p.Advance(t.Context())); must.Get(p.Pending(t.Context())) != 0 {
		t.Error("an advanced round still waits")
	}
}

func TestSpreadDrawsFromTheLessConfidentShare(t *testing.T) {
	confidences := func(spread float64, size int) (chosen []float32) {
		p, _ := labellingtest.New(t, ungated(1), 40)
		must.Get(p.OpenRound(t.Context(), labelling.Batch{Round: 2, Size: size, Spread: spread}, labellingtest.Guess))
		invite(t, p, labelling.Labeller, "a").answer(60, labellingtest.Truth)
		for _, row := range must.Get(p.Labelled(t.Context())) {
			if row.Round == 2 {
				chosen = append(chosen, must.Get(labellingtest.Guess(t.Context(), []family.Row{row.Row}))[0].Confidence)
			}
		}
		return slices.Sorted(slices.Values(chosen))
	}
	if half, drawn := confidences(0, 20), confidences(0.5, 5); len(drawn) != 5 || drawn[4] > half[19] || slices.Equal(drawn, half[:5]) {
		t.Errorf("drew %v; the less confident half is %v", drawn, half)
	}
}

func TestImportJudgesWorkersAndIsIdempotent(t *testing.T) {
	q := crowd.DefaultQuality()
	q.Labellers = 2
	p, _ := labellingtest.New(t, q, 8)
	var answers []labelling.Incoming
	add := func(task labelling.Item, worker, label string) {
		answers = append(answers, labelling.Incoming{Answer: crowd.Answer{Task: task.Key, Worker: worker, Label: label}, Where: "row 7"})
	}
	for _, task := range must.Get(p.Tasks(t.Context())) {
		if task.State != "" || task.Label != "" {
			t.Fatalf("the export gives gold away: %+v", task)
		}
		add(task, "good", labellingtest.Wrong(task.Text, 0))
		add(task, "good", strings.ToUpper(labellingtest.Truth(task.Text)))
		add(task, "bad", labellingtest.Wrong(task.Text, 0))
		if !labellingtest.IsGold(task.Text) {
			add(task, "new", labellingtest.Truth(task.Text))
		}
	}
	done := must.Get(p.Import(t.Context(), answers, false))
	if done.Added != 34 || fmt.Sprint(done.Dismissed, done.Unjudged) != "[bad] [new]" || must.Get(p.Pending(t.Context())) != 8 {
		t.Fatalf("%+v", done)
	}
	before := must.Get(p.Status(t.Context()))
	done = must.Get(p.Import(t.Context(), answers, false))
	if done.Unchanged != 34 || !reflect.DeepEqual(before, must.Get(p.Status(t.Context()))) {
		t.Errorf("a second import changed something: %+v", done)
	}
	if must.Get(p.Import(t.Context(), answers, true)); len(must.Get(p.Labelled(t.Context()))) != 8 {
		t.Error("a trusted worker's answers did not count")
	}

	var file bytes.Buffer
	check(p.WriteLabelStudio(&file, nil, must.Get(p.Answers(t.Context()))))
	if strings.Contains(file.String(), "completed_by") || strings.Count(file.String(), `"ground_truth": false`) != 34 {
		t.Errorf("Label Studio would refuse these answers, or take them for the truth:\n%.600s", &file)
	}
	// Label Studio gives them all to the user who imported them.
	returned := strings.ReplaceAll(file.String(), `"was_cancelled"`, `"completed_by": 1, "was_cancelled"`)
	read, _, err := labelling.ReadLabelStudio(strings.NewReader(returned), "file")
	if done = must.Get(p.Import(t.Context(), must.Get(read, err), false)); done.Unchanged != 34 || done.Added+done.Changed != 0 {
		t.Errorf("Label Studio round trip: %+v", done)
	}

	answers = nil
	add(labelling.Item{Key: read[0].Task}, "late", "jam")
	add(labelling.Item{Key: read[0].Task}, "later", "no such label")
	if _, err := p.Import(t.Context(), answers, false); !usererr.Is(err) || !strings.Contains(err.Error(), "row 7") ||
		len(must.Get(p.Answers(t.Context()))) != 34 {
		t.Errorf("a bad file must be refused whole, by row: %v", err)
	}
}

const studioExport = `[{"id": 9, "data": {"task": "k"}, "annotations": [
	{"completed_by": 3, "result": [{"value": {"choices": ["a"]}}]},
	{"completed_by": {"id": 4, "email": "x@example.com"}, "result": [{"value": {"text": ["note"]}}, {"value": {"choices": ["b"]}}]},
	{"completed_by": 5, "was_cancelled": true, "result": [{"value": {"choices": ["c"]}}]}]}]`

func TestReadLabelStudio(t *testing.T) {
	answers, skipped, err := labelling.ReadLabelStudio(strings.NewReader(studioExport), "f")
	if got := fmt.Sprint(answers); err != nil || skipped != 1 || got != "[{{k 3 a} f, task 1,} {{k x@example.com b} f, task 1,}]" {
		t.Errorf("%s, %d skipped, %v", got, skipped, err)
	}
}

func FuzzReadLabelStudio(f *testing.F) {
	f.Add(studioExport)
	f.Add(`[{"data": {"task": "k"}, "annotations": [{"completed_by": null}]}]`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, _, err := labelling.ReadLabelStudio(strings.NewReader(text), "f"); err != nil && !usererr.Is(err) {
			t.Error(err)
		}
	})
}

func copyOf(t *testing.T, store []byte) string {
	path := filepath.Join(t.TempDir(), "copy.db")
	check(os.WriteFile(path, store, 0o600))
	return path
}

// Every store in testdata was written by a release, and must stay usable. Add one for each new format, with -fixture.
func TestStoresOfEveryFormatOpen(t *testing.T) {
	if *writeFixture != "" {
		p, path := labellingtest.New(t, crowd.DefaultQuality(), 4)
		check(must.Get(simulate.Invite(t.Context(), p, 6, labellingtest.Truth)).Work(t.Context()))
		check(p.Record(t.Context(), labelling.Result{Round: 1, Model: "groceries@2", Labels: 4, Accuracy: 0.6, MacroF1: 0.5}))
		must.Get(p.OpenRound(t.Context(), labelling.Batch{Round: 2, Size: 2, Random: 1}, labellingtest.Guess))
		check(p.Close())
		check(os.WriteFile(*writeFixture, must.Get(os.ReadFile(path)), 0o600))
	}
	for _, name := range []string{"format-1.db", "format-2.db"} {
		p := must.Get(labelling.Open(t.Context(), copyOf(t, must.Get(os.ReadFile(filepath.Join("testdata", name))))))
		s := must.Get(p.Status(t.Context()))
		if s.Round != 2 || s.Open != 2 || s.Reliable+s.Ruled != 4 || len(s.People) != 7 || s.Rounds[1].Accuracy != 0.6 {
			t.Errorf("%s: %+v", name, s)
		}
		if view := invite(t, p, labelling.Labeller, "newcomer").answer(6, labellingtest.Truth); view.Answered != 6 {
			t.Errorf("%s: %+v", name, view)
		}
		before := must.Get(p.Status(t.Context())).Sampled
		must.Get(p.OpenRound(t.Context(), labelling.Batch{Round: 3, Size: 1, Random: 1}, labellingtest.Guess))
		if s := must.Get(p.Status(t.Context())); s.Sampled <= before || s.Asked != 7 || must.Get(p.Training(t.Context())).Labels != 4 {
			t.Errorf("%s: %+v", name, s)
		}
		check(p.Close())
	}
}

func TestBadStoresAreRefusedByName(t *testing.T) {
	good := must.Get(os.ReadFile("testdata/format-1.db"))
	newer := slices.Clone(good)
	newer[63] = 99 // the low byte of user_version in SQLite's header
	for want, store := range map[string][]byte{
		"format 99": newer, "cannot be read": good[:len(good)/2], "not a database": []byte(studioExport), "no such table": nil,
	} {
		path := copyOf(t, store)
		_, err := labelling.Open(t.Context(), path)
		if !usererr.Is(err) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

package e2e

import (
	"archive/zip"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/must"
)

// withOldHome returns a user whose home an earlier release wrote. See testdata/README.md.
func withOldHome(t *testing.T, name string) *user {
	u := newUser(t)
	u.home = u.path("home")
	archive, err := zip.OpenReader("../testdata/" + name + ".zip")
	must.Succeed(t, err)
	defer archive.Close()
	must.Succeed(t, os.CopyFS(u.folder, archive))
	return u
}

func TestAnOldModelPredictsAsItDid(t *testing.T) {
	for _, name := range []string{"home-released", "home-2", "home-3"} {
		t.Run(name, func(t *testing.T) { predictsAsItDid(t, withOldHome(t, name)) })
	}
}

func predictsAsItDid(t *testing.T, u *user) {
	u.run("predict", "topics@current", "tickets.csv", "--id", "id", "--scores", "--out", "today.csv")
	want, got := u.readCSV("predictions.csv"), u.readCSV("today.csv")
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i, row := range want {
		for column, cell := range row {
			if column == "suggestions" && differOnlyInTies(row, got[i][column]) {
				continue
			}
			then, notNumber := strconv.ParseFloat(cell, 64)
			now, err := strconv.ParseFloat(got[i][column], 64)
			if got[i][column] != cell && (notNumber != nil || err != nil || !(math.Abs(now-then) < 0.002)) {
				t.Errorf("row %d has %s = %q, and had %q", i+1, column, got[i][column], cell)
			}
		}
	}
	shown := u.run("models", "show", "topics@1")
	if !strings.Contains(shown, "topics@1") || !strings.Contains(u.run("models", "list"), "topics@1") {
		t.Error(shown)
	}
}

// differOnlyInTies reports whether each of the suggestions had, to within rounding, the score of the one in whose place it is.
func differOnlyInTies(old map[string]string, suggestions string) bool {
	return slices.EqualFunc(strings.Split(old["suggestions"], "|"), strings.Split(suggestions, "|"), func(then, now string) bool {
		a, errA := strconv.ParseFloat(old["score_"+then], 64)
		b, errB := strconv.ParseFloat(old["score_"+now], 64)
		return errA == nil && errB == nil && math.Abs(a-b) <= 0.03*a
	})
}

func TestAnOldModelsPromiseIsRenewedByCalibrating(t *testing.T) {
	u := withOldHome(t, "home-2")
	u.writeTickets("later.csv", generate.Desk{Rows: 600, Seed: 9})
	warnings := func() (count int) {
		for _, note := range runJSON[struct{ Notes []string }](u, "predict", "topics", "tickets.csv", "--out", "today.csv").Notes {
			count += strings.Count(note, "predates")
		}
		return count
	}
	before, renewed := warnings(), runJSON[trained](u, "calibrate", "topics", "later.csv")
	if after := warnings(); before != 1 || after != 0 || renewed.Promise < 0.9 {
		t.Errorf("%d warnings before and %d after %+v", before, after, renewed)
	}
}

func TestAnOldRunHistoryOpens(t *testing.T) {
	u := withOldHome(t, "home-released")
	runs := strings.Fields(strings.Split(u.run("runs", "list"), "\n")[1])
	if len(runs) < 2 || runs[1] != "completed" {
		t.Fatalf("the runs are %v", runs)
	}
	if shown := u.run("runs", "show", runs[0]); !strings.Contains(shown, "Calibrate the thresholds") {
		t.Error(shown)
	}
}

func TestDamagedFilesAreRefusedByName(t *testing.T) {
	u := withOldHome(t, "home-released")
	models, _ := filepath.Glob(u.path("home/store/artifacts/classifier/*"))
	model, _ := filepath.Rel(u.folder, models[0])
	for _, file := range []string{model, "home/store/models/topics/versions/1.json", "home/store/models/topics/aliases/current/1.json"} {
		whole := u.read(file)
		for _, damaged := range []string{"", whole[:len(whole)/2], whole[:len(whole)/2] + "\x00\xff\x00\xff" + whole[len(whole)/2+4:]} {
			u.write(file, damaged)
			u.refused(file+" cannot be opened: it is truncated, corrupt", "predict", "topics", "tickets.csv", "--out", "-")
		}
		if file != model {
			u.write(file, strings.Replace(whole, `"format":1`, `"format":99`, 1))
			u.refused("newer version of Sluice", "predict", "topics", "tickets.csv", "--out", "-")
		}
		u.write(file, whole)
	}
	u.write("vectors.bin", "2000000000 300\nthe \x00\x00")
	u.refused("vectors.bin", "neighbours", "vectors.bin", "the")
	u.write("embed.yaml", "{kind: embed, data: tickets.csv, text: text, min_count: 1, dim: 4, out: vectors.txt}")
	u.run("run", "embed.yaml")
	corpora, _ := filepath.Glob(u.path("home/store/artifacts/corpus/*"))
	must.Succeed(t, os.Truncate(corpora[0], 100))
	u.refused(corpora[0]+" cannot be opened", "run", "embed.yaml", "--set", "dim=6")

	history := u.read("home/temporal/history.db")
	u.write("home/temporal/history.db", history[:len(history)/2])
	u.refused("history.db", "runs", "list")
}

package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/generate"
)

// requireAudit holds an audit's output against the truth, of which generate.Mislabel spoiled every tenth row.
func (u *user) requireAudit(name string, truth []generate.Ticket) {
	u.t.Helper()
	given, rows := generate.Mislabel(truth, 10), u.readCSV(name)
	if len(rows) != len(truth) {
		u.t.Fatalf("%d rows came back, of %d", len(rows), len(truth))
	}
	var suspects, found, filled, filledRight float64
	for i, row := range rows {
		finding, blank := row["finding"], given[i].Topic == ""
		if row["id"] != given[i].ID || row["topic"] != given[i].Topic || blank != (finding == "imputed" || finding == "unresolved") {
			u.t.Fatalf("row %d was given %q: %v", i, given[i].Topic, row)
		}
		if finding == "suspect" {
			if suspects++; given[i].Topic != truth[i].Topic {
				found++
			}
		}
		if finding == "imputed" {
			if filled++; row["predicted"] == truth[i].Topic {
				filledRight++
			}
		}
	}
	spoiled := float64(len(truth) / 10)
	if f1 := 2 * found / (suspects + spoiled); f1 < 0.85 || filled < spoiled/2 || filledRight < 0.93*filled {
		u.t.Errorf("%s: F1 %.3f; %v of %v blanks filled, %v rightly", name, f1, filled, spoiled, filledRight)
	}
}

func TestAuditOfTheTrainingTableAndOfANewOne(t *testing.T) {
	u := newUser(t)
	old, fresh := generate.Desk{Rows: 1500, Seed: 1, Words: 25}.Tickets(), generate.Desk{Rows: 500, Seed: 2, Words: 25}.Tickets()
	u.writeTable("old.csv", generate.Mislabel(old, 10))
	u.writeTable("fresh.csv", generate.Mislabel(fresh, 10))
	u.run("train", "old.csv", "--text", "text", "--label", "team", "--label", "topic", "--model", "linear", "--name", "desk")

	if said := u.run("audit", "desk", "old.csv", "--out", "old-audited.csv"); !strings.Contains(said, "cross-fitted") {
		t.Errorf("it should say who judged the memorised rows: %s", said)
	}
	u.requireAudit("old-audited.csv", old)
	u.run("audit", "desk", "fresh.csv", "--out", "fresh-audited.csv")
	u.requireAudit("fresh-audited.csv", fresh)

	u.write("job.yaml", "kind: audit\nmodel: desk\ndata: old.csv\nout: by-workflow.csv\n")
	u.run("run", "job.yaml", "--threads", "1")
	piped := exec.Command(binary, "audit", "desk", "-", "--out", "by-pipe.csv")
	piped.Stdin = strings.NewReader(u.read("old.csv"))
	u.launch(piped).succeed()
	for _, name := range []string{"by-workflow.csv", "by-pipe.csv"} {
		if u.read(name) != u.read("old-audited.csv") {
			t.Errorf("%s differs from the direct run", name)
		}
	}

	u.write("unlabelled.csv", "text\nhello\n")
	u.refused(`no column "team"`, "audit", "desk", "unlabelled.csv", "--out", "x.csv")
	u.refused("below 1", "audit", "desk", "old.csv", "--out", "x.csv", "--precision", "96")
}

package e2e

import (
	"os"
	"strings"
	"testing"
)

const personalTickets = `id,subject,body
007,For Anna Keller,"Call +44 20 7946 0321, or come to 12 Baker Street"
008,Late bus,Nothing personal about ADR-1234
`

func TestAnonymize(t *testing.T) {
	u := newUser(t)
	u.write("in.csv", personalTickets)
	result := runJSON[struct {
		Rows        int
		RowsChanged int            `json:"rows_changed"`
		Counts      map[string]int `json:"anonymized"`
	}](u, "anonymize", "in.csv", "--text", "subject", "--text", "body", "--spans", "--out", "out.csv")
	if result.Rows != 2 || result.RowsChanged != 1 || result.Counts["PERSON"] != 1 || len(result.Counts) != 3 {
		t.Errorf("%+v", result)
	}
	first := u.readCSV("out.csv")[0]
	if first["id"] != "007" || first["subject"] != "For <PERSON>" || first["body"] != "Call <PHONE>, or come to <ADDRESS>" ||
		first["spans"] != `[{"start":4,"end":15,"label":"PERSON"}]` || !strings.Contains(first["spans_body"], "PHONE") {
		t.Error(first)
	}
	if _, err := os.Stat(u.home); err == nil {
		t.Error("the command made a home folder")
	}

	u.refused(`no column "note"`, "anonymize", "in.csv", "--text", "note", "--out", "out.csv")
	u.refused("--text", "anonymize", "in.csv", "--out", "out.csv")
	u.refused("would change the input", "anonymize", "in.csv", "--text", "body", "--out", "in.csv")
	u.refused("SLUICE_PSEUDONYM_KEY", "anonymize", "in.csv", "--text", "body", "--out", "out.csv", "--set", "anonymize.pseudonyms=true")
}

func TestAnonymizeAsAWorkflow(t *testing.T) {
	u := newUser(t)
	u.env = []string{"SLUICE_PSEUDONYM_KEY=" + plantedKey}
	u.write("in.csv", personalTickets)
	u.write("job.yaml", `kind: anonymize
data: in.csv
text: [subject, body]
out: out.csv
anonymize:
  pseudonyms: true
  off: [address]
  deny: [late bus]
  patterns: [{label: booking, regexp: 'ADR-\d+'}]
`)
	u.run("run", "job.yaml")
	for _, want := range []string{"For <PERSON_", "12 Baker Street", "<REDACTED_", "<BOOKING_"} {
		if out := u.read("out.csv"); !strings.Contains(out, want) {
			t.Errorf("no %q in\n%s", want, out)
		}
	}
	u.requireNoTrace("keller", "7946 0321", "late bus", plantedKey)
}

func TestAnonymizeWholeColumnsAndLists(t *testing.T) {
	u := newUser(t)
	u.write("in.jsonl", `{"who":"Rain Sparrow","member":"K-2291",`+
		`"turns":[{"at":1,"body":"Sparrow again,\nk2291"},{"at":2,"body":"ok\n415-555-0162"}]}
{"who":null,"member":"K-7","turns":[{"at":3,"body":"a sparrow in the rain"}]}
`)
	u.run("anonymize", "in.jsonl", "--text", "turns", "--personal", "who", "--personal", "member=member", "--out", "out.jsonl")
	want := `{"who":"<PERSON>","member":"<MEMBER>","turns":[{"at":1,"body":"<PERSON> again,\n<MEMBER>"},{"at":2,"body":"ok\n<PHONE>"}]}
{"who":"","member":"<MEMBER>","turns":[{"at":3,"body":"a sparrow in the rain"}]}
`
	if got := u.read("out.jsonl"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	u.refused(`no column "name"`, "anonymize", "in.jsonl", "--personal", "name", "--out", "out.jsonl")
	u.refused("cannot be the label", "anonymize", "in.jsonl", "--personal", "who=a b", "--out", "out.jsonl")
	u.refused("both --text and --personal", "anonymize", "in.jsonl", "--text", "who", "--personal", "who", "--out", "out.jsonl")
}

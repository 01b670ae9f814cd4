package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/encoder/encodertest"
)

// trainedWithEncoder is the part of train --json that concerns the encoder.
type trainedWithEncoder struct {
	trained
	Encoder *string
	Gain    *struct{ Tried, Sentence string } `json:"encoder_gain"`
}

func (r trainedWithEncoder) hasNote(words string) bool {
	return slices.ContainsFunc(r.Notes, func(note string) bool { return strings.Contains(note, words) })
}

// writeEncoderFor writes a checkpoint that has a token for each word of a table.
func (u *user) writeEncoderFor(table, folder string) {
	var words []string
	for _, row := range u.readCSV(table) {
		for word := range strings.FieldsFuncSeq(strings.ToLower(row["text"]), func(r rune) bool { return r < 'a' || r > 'z' }) {
			if len(word) > 1 {
				words = append(words, word)
			}
		}
	}
	slices.Sort(words)
	encodertest.Write(u.t, u.path(folder), encodertest.BERT, slices.Compact(words)...)
}

func TestAModelWithAnEncoderNeedsNeitherItsFolderNorItsStore(t *testing.T) {
	u := newUser(t)
	u.writeTickets("tickets.csv", generate.Desk{Rows: 400, Seed: 1})
	u.writeTickets("later.csv", generate.Desk{Rows: 300, Seed: 2})
	u.writeEncoderFor("tickets.csv", "tiny")
	train := []string{
		"train", "tickets.csv", "--text", "text", "--label", "topic", "--test", "later.csv", "--model", "pretrained", "--encoder", "tiny",
	}
	for name, more := range map[string][]string{
		"frozen": {"--option", "channel"},
		"tuned":  {"--epochs", "12", "--set", "search.learning_rate=0.003"},
	} {
		result := runJSON[trainedWithEncoder](u, slices.Concat(train, more, []string{"--name", name})...)
		if result.Encoder == nil || *result.Encoder != u.path("tiny") || result.Test.Accuracy < 0.5 {
			t.Errorf("%s: the encoder is %v, and the accuracy %v", name, result.Encoder, result.Test.Accuracy)
		}
	}
	stored := must.Get(filepath.Glob(filepath.Join(u.home, "store", "artifacts", "shared", "*")))
	if len(stored) != 1 {
		t.Fatalf("the store has the encoders %v", stored)
	}
	must.Succeed(t, os.Truncate(stored[0], 1000))
	u.refused("cannot be opened", "predict", "frozen", "later.csv", "--out", "stored.csv")
	u.run("encode", "later.csv", "--text", "text", "--encoder", "tiny", "--out", "vectors.csv") // Any use of it mends it.
	must.Succeed(t, os.RemoveAll(u.path("tiny")))
	u.run("clean", "--older-than", "0s")
	u.run("audit", "frozen", "tickets.csv", "--out", "audited.csv")
	for _, name := range []string{"frozen", "tuned"} {
		u.run("predict", name, "later.csv", "--out", "stored.csv")
		u.run("models", "export", name, "--out", "model.sluice")
		elsewhere := &user{t: t, folder: u.folder, home: filepath.Join(t.TempDir(), "home")}
		elsewhere.run("predict", "model.sluice", "later.csv", "--out", "exported.csv")
		same := func(a, b map[string]string) bool {
			return a["confidence"] == b["confidence"] && a["predicted"] == b["predicted"]
		}
		if !slices.EqualFunc(u.readCSV("stored.csv"), u.readCSV("exported.csv"), same) {
			t.Errorf("%s: the exported file scores differently", name)
		}
	}
}

func TestTheDefaultEncoderMayBeMissingOrUseless(t *testing.T) {
	u := newUser(t)
	u.writeTickets("tickets.csv", generate.Desk{Rows: 400, Seed: 1, Vague: 0.2})
	u.writeTickets("corpus.csv", generate.Desk{Rows: 500, Seed: 2})
	train := func(more ...string) []string {
		args := []string{
			"train", "tickets.csv", "--text", "text", "--label", "topic", "--name", "m", "--set", "search.families=[linear,pretrained]",
		}
		return append(args, more...)
	}
	if offline := runJSON[trainedWithEncoder](u, train()...); offline.Encoder != nil || !offline.hasNote("--encoder FOLDER") {
		t.Errorf("offline, the encoder is %v and the notes are %q", offline.Encoder, offline.Notes)
	}
	none := u.run(train("--encoder", "none", "--json")...)
	if !strings.Contains(none, `"encoder": null`) || strings.Contains(none, "FOLDER") {
		t.Errorf("with no encoder the result is %s", none)
	}
	u.refused("HF_HUB_OFFLINE", train("--encoder", "some/model")...)
	u.refused("cannot be read", train("--encoder", "./missing")...)
	u.refused("needs an encoder", train("--model", "pretrained")...)

	cacheTinyEncoder(t) // Its weights are random, and it reads letter by letter.
	useless := runJSON[trainedWithEncoder](u, train("--corpus", "corpus.csv")...)
	saysWhy := useless.hasNote("instead of a better one")
	if useless.Encoder != nil || useless.Gain == nil || useless.Gain.Tried != encoder.Default || !saysWhy {
		t.Errorf("a useless encoder gave %+v, with %+v", useless, useless.Gain)
	}
	if report := must.Get(os.ReadFile(useless.Report)); !strings.Contains(string(report), "linear-taught") {
		t.Error("the corpus taught no model")
	}
	hurried := runJSON[trainedWithEncoder](u, train("--speed", "50000000")...)
	if len(hurried.Members) != 1 || !hurried.hasNote("--speed") {
		t.Errorf("at an impossible speed, the members are %v and the notes %q", hurried.Members, hurried.Notes)
	}
}

func TestACodebookAloneGivesSuggestionsAndNoPromise(t *testing.T) {
	u := newUser(t)
	u.write("names.csv", "code\nlate_parcel\nREFUND\npasswordReset\n")
	u.write("misnamed.csv", "code,meaning\na,late parcel\nb,refund\n")
	u.refused(`no column "description"`, "train", "--codebook", "misnamed.csv", "--name", "first")
	u.write("new.csv", "text\nmy parcel is late\nrefund please\nreset my password\n")
	encodertest.Write(t, u.path("tiny"), encodertest.BERT, "my", "parcel", "is", "late", "refund", "please", "reset", "password")
	for _, more := range [][]string{{"--encoder", "none"}, {"--encoder", "tiny", "--corpus", "new.csv"}} {
		result := runJSON[trainedWithEncoder](u, append([]string{"train", "--codebook", "names.csv", "--name", "first"}, more...)...)
		u.run("predict", result.Model, "new.csv", "--out", "scored.csv")
		for i, row := range u.readCSV("scored.csv") {
			want := []string{"late_parcel", "REFUND", "passwordReset"}[i]
			if row["predicted"] != want || row["decision"] != "review" || result.Promise != 0 {
				t.Errorf("with %v, the promise is %v and row %d is %v", more, result.Promise, i, row)
			}
		}
	}
}

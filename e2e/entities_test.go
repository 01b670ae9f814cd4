package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/encoder/encodertest"
	"github.com/sluiceml/sluice/models/entities"
)

type entityVersion struct {
	Model, Report string
	Promoted      bool
	Reasons       []string
	Types         []string
	Metrics       entities.Score
	Classes       []entities.Score
}

func TestEntitiesTrainTeachTag(t *testing.T) {
	u := newUser(t)
	u.write("requests.txt", strings.Join(generate.Requests(1, 900), "\n"))
	u.write("vectors.txt", "locker 1 0\nparcel 0 1\n")
	train := []string{"entities", "train", "requests.txt", "--name", "base", "--vectors", "vectors.txt", "--set", "hidden=24"}
	base := runJSON[entityVersion](u, append(train, "--epochs", "12")...)
	require.Greater(t, base.Metrics.F1, 0.9)
	require.Len(t, base.Classes, 12)
	require.FileExists(t, base.Report)

	worse := runJSON[entityVersion](u, append(train, "--epochs", "1", "--set", "gate=true")...)
	require.False(t, worse.Promoted)
	require.Contains(t, strings.Join(worse.Reasons, " "), "Its quality is")

	u.write("lockers.txt", "leave it in locker [B12](locker) please\nmy parcel is in [C7](locker)\n"+
		"open locker [A33](locker) for me tomorrow\n")
	require.Equal(t, []string{"locker"}, runJSON[entityVersion](u, "entities", "teach", "base", "lockers.txt", "--name", "lockers").Types)
	again := runJSON[entityVersion](u, "entities", "teach", "lockers", "the code is [4471](pin)", "--name", "lockers")
	require.Equal(t, entityVersion{Model: "lockers@2", Promoted: true, Types: []string{"locker", "pin"}}, again)

	u.write("new.csv", "id,text\n007,😀 open locker D4 please\n008,\n")
	require.Equal(t, "😀 open locker [D4](locker) please\n\n", u.run("entities", "tag", "lockers", "new.csv"))
	u.run("entities", "tag", "lockers", "new.csv", "--out", "tagged.jsonl")
	var first entities.Example
	require.NoError(t, json.NewDecoder(strings.NewReader(u.read("tagged.jsonl"))).Decode(&first))
	require.Len(t, first.Spans, 1)
	require.Equal(t, entities.Span{Start: 14, End: 16, Label: "locker", Confidence: first.Spans[0].Confidence}, first.Spans[0])
	require.Greater(t, first.Spans[0].Confidence, 0.5)

	u.run("models", "export", "lockers", "lockers.sluice")
	u.run("predict", "lockers.sluice", "new.csv", "--out", "predicted.jsonl")
	require.Equal(t, u.read("tagged.jsonl"), u.read("predicted.jsonl"))
	for _, kind := range []string{"predict", "entities-tag"} {
		u.write("job.yaml", "kind: "+kind+"\nmodel: lockers\ndata: new.csv\nout: "+kind+".jsonl\n")
		u.run("run", "job.yaml")
		require.Equal(t, u.read("tagged.jsonl"), u.read(kind+".jsonl"))
	}
	require.Contains(t, u.run("evaluate", "lockers", "tagged.jsonl"), "(F1 1.000)")

	server := u.serve("lockers")
	answer := server.predict("lockers", map[string]string{"text": first.Text})[0]
	server.stop()
	locker := map[string]any{"start": 14.0, "end": 16.0, "label": "locker", "confidence": first.Spans[0].Confidence}
	require.Equal(t, []any{locker}, answer["spans"])

	u.write("cut.sluice", u.read("lockers.sluice")[:5000])
	u.refused("cut.sluice cannot be opened", "entities", "tag", "cut.sluice", "new.csv")
	u.refused("lockers is not a classifier", "calibrate", "lockers", "new.csv")
}

func TestEntitiesTeachWithNoBase(t *testing.T) {
	u := newUser(t)
	u.write("vectors.txt", "apples 1 0 0\npears 1 0.1 0\nhammers 0 1 0\nwrenches 0.1 1 0\nbuy 0 0 1\n")
	u.write("support.txt", "buy [apples](fruit)\nbuy [hammers](tool)\n")
	u.write("new.txt", "buy wrenches\nbuy pears\n")
	u.run("entities", "teach", "support.txt", "--vectors", "vectors.txt", "--name", "shop")
	require.Equal(t, "buy [wrenches](tool)\nbuy [pears](fruit)\n", u.run("entities", "tag", "shop", "new.txt"))
	u.refused("no base whose types", "entities", "teach", "support.txt", "--keep-base", "--name", "shop")
	u.refused("new.txt has no typed span", "entities", "teach", "shop", "new.txt", "--name", "shop")
}

func TestEntitiesWithAnEncoder(t *testing.T) {
	type encoded struct {
		Encoder string
		Notes   []string
	}
	u := newUser(t)
	u.write("requests.txt", strings.Join(generate.Requests(1, 200), "\n"))
	u.write("lockers.txt", "leave it in locker [B12](locker) please\nmy parcel is in [C7](locker)\n")
	u.write("new.txt", "my parcel is in C7\n")
	train := []string{"entities", "train", "requests.txt", "--name", "base", "--epochs", "2"}
	teach := func(args ...string) []string {
		return append([]string{"entities", "teach", "--name", "lockers"}, args...)
	}
	for _, args := range [][]string{train, teach("lockers.txt")} {
		offline := runJSON[encoded](u, args...)
		require.Empty(t, offline.Encoder)
		require.Contains(t, strings.Join(offline.Notes, " "), "--encoder FOLDER")
		u.refused("not/cached", append(args, "--encoder", "not/cached")...)
	}

	cacheTinyEncoder(t)
	require.Empty(t, runJSON[encoded](u, teach("base", "lockers.txt")...).Encoder, "a lesson keeps its base's choice")
	require.Empty(t, runJSON[encoded](u, teach("lockers.txt", "--encoder", "none")...).Encoder)
	for _, args := range [][]string{teach("lockers.txt"), train, teach("base", "lockers.txt")} {
		require.Equal(t, encoder.Default, runJSON[encoded](u, args...).Encoder)
	}
	encodertest.Write(t, u.path("other"), encodertest.XLMR)
	require.Equal(t, u.path("other"), runJSON[encoded](u, teach("base", "lockers.txt", "--encoder", "other")...).Encoder)
	u.run("models", "export", "lockers", "lockers.sluice")

	t.Setenv("HF_HUB_CACHE", t.TempDir())
	require.NoError(t, os.RemoveAll(u.path("other")))
	const want = "my parcel is in [C7](locker)\n"
	require.Equal(t, want, u.run("entities", "tag", "lockers", "new.txt"))
	require.Equal(t, want, newUser(t).run("entities", "tag", u.path("lockers.sluice"), u.path("new.txt")))
}

func TestAnonymizeWithADetector(t *testing.T) {
	u := newUser(t)
	u.write("notes.csv", "text\nthe kettle wants a gold plan\n")
	u.run("entities", "teach", "the [kettle](person) wants a [gold](tier) plan", "--name", "staff")
	u.run("models", "export", "staff", "staff.sluice")
	anonymize := func(args ...string) []string {
		return append([]string{"anonymize", "notes.csv", "--text", "text", "--out", "safe.csv"}, args...)
	}
	require.Contains(t, u.run(anonymize("--detector", "staff")...), "name each with --detect: tier")
	require.Equal(t, "text\nthe <PERSON> wants a gold plan\n", u.read("safe.csv"))
	u.run(anonymize("--detector", "staff.sluice", "--detect", "person", "--detect", "tier=plan")...)
	require.Equal(t, "text\nthe <PERSON> wants a <PLAN> plan\n", u.read("safe.csv"))

	require.NoError(t, os.CopyFS(u.path("ner"), encodertest.TaggerFiles([]string{"B-PER", "I-PER"})))
	u.run(anonymize("--detector", "ner")...)
	require.Equal(t, "text\n<PERSON>\n", u.read("safe.csv"))
	for detector, want := range map[string]string{"ner": "<PERSON>", "staff.sluice": "the <PERSON> wants a gold plan"} {
		u.write("job.yaml", "kind: anonymize\ndata: notes.csv\ntext: text\nout: job.csv\ndetector: "+detector+"\n")
		u.run("run", "job.yaml")
		require.Equal(t, "text\n"+want+"\n", u.read("job.csv"))
	}

	encodertest.Write(t, u.path("plain"), encodertest.BERT)
	u.refused("does not classify tokens", anonymize("--detector", "plain")...)
	u.refused("not/cached", anonymize("--detector", "not/cached")...)
	u.refused("has no type", anonymize("--detector", "staff", "--detect", "town")...)
	u.refused("there is none", anonymize("--detect", "person")...)
}

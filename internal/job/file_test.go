package job

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/usererr"
)

func parseTrain(text string) (*Train, error) {
	spec := &Train{}
	spec.SetDefaults()
	file, err := Parse("job.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return spec, file.Decode(spec)
}

func TestValuesStayAsTyped(t *testing.T) {
	spec, err := parseTrain("kind: train\nname: 007\ntext: body\nlabel_map: {1.0: no, null: 010, spam: ''}\n" +
		"seed: 9007199254740993\nanonymize: false\nsearch: {widths: [[1, 2]]}")
	if err != nil {
		t.Fatal(err)
	}
	want := &Train{}
	want.SetDefaults()
	want.Name, want.Text, want.Seed, want.Anonymize.Disabled = "007", []string{"body"}, 9007199254740993, true
	want.LabelMap, want.Search.Widths = map[string]string{"1.0": "no", "null": "010", "spam": ""}, [][]int{{1, 2}}
	if diff := cmp.Diff(want, spec); diff != "" {
		t.Error(diff)
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"name: x\nprecison: 0.9":      "job.yaml, line 2: unknown key \"precison\"\nNext: did you mean \"precision\"?",
		"search:\n  dropuot: [0.1]":   `did you mean "search.dropout"?`,
		"data: {path: a, encodng: b}": `did you mean "data.encoding"?`,
		"epochs: many":                `line 1: "epochs" must be a whole number`,
		"precision: 0,96":             `"precision" must be a number`,
		"seed: -1":                    "0 or more",
		"name: a\nname: b":            `line 2: the key "name" appears twice`,
		"format: csv":                 "data: {path: FILE, format: ...}",
		"encoding: gbk":               "--set data.encoding=",
		"format: 2":                   "upgrade Sluice",
		"search:\n\tfamilies: cnn":    "indent line 2 with spaces",
		"name:\u00a0a\ntext: b":       "no-break space in line 1",
		"```yaml\nname: a\n```":       "fence in line 1",
		"name: [":                     "not valid YAML",
		"":                            "no keys",
	} {
		if _, err := parseTrain(text); !usererr.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestSetReachesNestedKeysAndKeepsTheRest(t *testing.T) {
	spec, err := parseTrain("data: a.csv\nrecall: {urgent: 0.99}\nanonymize: {off: [url]}")
	assignments := []string{"data.encoding=gbk", "recall.fraud=0.9", "anonymize.pseudonyms=true", "text=[a, b]", "strip=false"}
	for _, assignment := range assignments {
		err = usererr.First(err, Set(spec, assignment))
	}
	if err != nil {
		t.Fatal(err)
	}
	keptOthers := spec.Data.Path == "a.csv" && len(spec.Recall) == 2 && len(spec.Anonymize.Off) == 1
	if !keptOthers || spec.Data.Encoding != "gbk" || !spec.Anonymize.Pseudonyms || len(spec.Text) != 2 || spec.Strip {
		t.Errorf("%+v", spec)
	}
}

func TestAPrintedJobReadsBack(t *testing.T) {
	likeYAML := []string{"null", "~", "no", "007", "1e3", "a: b", "#", " x ", "-", "[", "a\nb"}
	awkward := rapid.OneOf(rapid.String(), rapid.SampledFrom(likeYAML))
	rapid.Check(t, func(t *rapid.T) {
		spec := &Train{}
		spec.SetDefaults()
		spec.Name, spec.Data.Path = awkward.Draw(t, "name"), awkward.Draw(t, "data")
		spec.Text, spec.LabelMap = rapid.SliceOf(awkward).Draw(t, "text"), rapid.MapOf(awkward, awkward).Draw(t, "map")
		spec.Seed, spec.Strip = rapid.Uint64().Draw(t, "seed"), rapid.Bool().Draw(t, "strip")
		text, err := Format(spec)
		if err != nil {
			t.Fatal(err)
		}
		read, err := parseTrain(text)
		if diff := cmp.Diff(spec, read, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatalf("%v\n%s\n%s", err, diff, text)
		}
	})
}

func TestAnotherClientGetsTheDefaults(t *testing.T) {
	var request Request[Train]
	if err := json.Unmarshal([]byte(`{"job": {"name": "x", "seed": 0}}`), &request); err != nil {
		t.Fatal(err)
	}
	if spec := request.Job; spec.Precision != DefaultPrecision || spec.Seed != 0 || spec.Name != "x" {
		t.Errorf("%+v", spec)
	}
}

func TestAnchorTouchesOnlyFiles(t *testing.T) {
	folder := t.TempDir()
	spec := &Train{From: "routing@2", Vectors: "glove.txt"}
	spec.Data.Path, spec.Test.Path, spec.Corpus.Path = "clickhouse:tickets", "-", "text.txt"
	Anchor(spec, folder)
	got := []string{spec.From, spec.Vectors, spec.Data.Path, spec.Test.Path, spec.Corpus.Path, spec.Codebook.Path}
	want := []string{"routing@2", filepath.Join(folder, "glove.txt"), "clickhouse:tickets", "-", filepath.Join(folder, "text.txt"), ""}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzJobFile(f *testing.F) {
	f.Add("kind: train\ntext: &a [b]\noption: *a\nsearch: {widths: [[1]]}\nanonymize: {patterns: [{label: x, regexp: y}]}")
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := parseTrain(text)
		if err == nil {
			err = spec.Validate()
		}
		if err != nil && !usererr.Is(err) {
			t.Error(err)
		}
	})
}

package workflows

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/gates"
	"github.com/sluiceml/sluice/internal/steps/shared/shards"
	"github.com/sluiceml/sluice/internal/store"
)

// The jobs whose steps follow one another, each with a valid job and the steps that it then runs.
var sequences = []struct{ workflow, job, steps string }{
	{"Aggregate", `{"data": "in.csv", "out": "out.csv"}`, "AggregateAnswers"},
	{"Anonymize", `{"data": "in.csv", "text": ["text"], "out": "out.csv"}`, "CutForAnonymizing AnonymizeShards JoinAnonymized"},
	{"Audit", `{"model": "m", "data": "in.csv", "out": "out.csv"}`, "AuditTable"},
	{
		"Calibrate", `{"model": "m", "data": "in.csv"}`,
		"FindParent SnapshotAndAnonymize Recalibrate EvaluateModel RegisterRecalibrated JudgeVersion Promote",
	},
	{
		"Discover", `{"data": "in.csv", "text": ["text"], "out": "out.csv"}`,
		"DrawSample FetchTopicEncoder ClusterTexts IdentifyTopics CutForTopics AssignShards JoinTopics PublishTopics",
	},
	{"Embed", `{"data": "in.csv", "out": "out.txt"}`, "SnapshotCorpus EmbedCorpus ExportVectors"},
	{"Encode", `{"data": "in.csv", "text": ["text"], "out": "out.csv"}`, "ImportEncoder CutForEncoding EncodeShards JoinEncoded"},
	{"EntitiesTag", `{"model": "m", "data": "in.csv", "out": "out.csv"}`, "CutForTagging TagShards JoinTagged"},
	{"EntitiesTeach", `{"name": "m", "examples": ["to [Oslo](city)"]}`, "TeachTypes JudgeVersion Promote"},
	{
		"EntitiesTrain", `{"name": "m", "data": ["in.jsonl"], "vectors": "vectors.txt"}`,
		"SnapshotSpans ImportTaggerVectors ChooseTaggerEncoder FitTagger RegisterTagger JudgeVersion Promote",
	},
	{"Evaluate", `{"model": "m", "data": "in.csv"}`, "EvaluateTable"},
	{
		"Gates", `{"data": "in.csv", "lat": "lat", "lon": "lon", "note": "note", "out": "out.csv"}`,
		"ReadBookings ClusterPlaces LearnChatter NameGates PublishGates",
	},
	{"Impact", `{"data": "in.csv", "formula": "y ~ x + (1 | g)", "out": "out.csv"}`, "SnapshotConversations AnalyzeImpact ExportImpact"},
}

func jobRequest(spec string) job.Request[json.RawMessage] {
	return job.Request[json.RawMessage]{Job: json.RawMessage(spec)}
}

func TestEveryJobRefusesEmptySettingsBeforeAnyStep(t *testing.T) {
	names := []string{"Label", "Monitor", "Predict", "Train"}
	for _, sequence := range sequences {
		names = append(names, sequence.workflow)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			_, err := execute[json.RawMessage](h, name, jobRequest("{}"))
			requireBadInput(t, err, "")
			require.Empty(t, h.started)
		})
	}
}

// succeeding stands in for a step, with the least result that lets the next step run.
func succeeding(step string) replacement {
	switch {
	case step == "ReadBookings":
		return returning(gates.Snapshot{Batches: []store.Ref{"places"}})
	case strings.HasPrefix(step, "Cut"):
		return returning(shards.Shards{Name: "artifacts/shards-test", Count: 1})
	}
	return returning(json.RawMessage("null"))
}

func TestAFailedStepEndsItsRunWithItsMessage(t *testing.T) {
	for _, sequence := range sequences {
		steps := strings.Fields(sequence.steps)
		for i, broken := range steps {
			t.Run(sequence.workflow+"/"+broken, func(t *testing.T) {
				h := newHarness(t)
				for _, step := range steps {
					h.replace(step, succeeding(step))
				}
				h.replace(broken, failing("it broke"))
				_, err := execute[json.RawMessage](h, sequence.workflow, jobRequest(sequence.job))
				requireFailure(t, err, "it broke")
				isCleanUp := func(step string) bool { return step == "DiscardShards" }
				require.Equal(t, steps[:i+1], slices.DeleteFunc(h.started, isCleanUp))
			})
		}
	}
}

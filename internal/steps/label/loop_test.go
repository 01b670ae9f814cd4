package label

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/home"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/labelling/labellingtest"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/crowd"
	"github.com/sluiceml/sluice/models/fitting"
)

const exampleModel = "../../../models/classifier/testdata/tickets.sluice"

// newLoop makes a project whose pool has an address in each text, and this run in charge of it.
func newLoop(t *testing.T) (steps.Env, job.Label) {
	env := steps.Env{Store: store.InFolder(t.TempDir()), Home: home.Folder(t.TempDir()), Host: fitting.Cores(2), Run: "first"}
	pool := "text\n"
	for i := range 100 {
		words := strings.Fields(labellingtest.Text(i))
		pool += fmt.Sprintf("%s %s for ann%d@example.com\n", words[0], words[len(words)-1], i)
	}
	var spec job.Label
	spec.SetDefaults()
	spec.Name, spec.Text, spec.Label, spec.Solo = "desk", []string{"text"}, []string{"topic"}, true
	spec.Pool.Path = filepath.Join(t.TempDir(), "pool.csv")
	must.Succeed(t, os.WriteFile(spec.Pool.Path, []byte(pool), 0o600))
	must.Get(Create(t.Context(), env, CreateInput{Job: spec, Baseline: labelling.Result{Model: exampleModel}}))
	require.Len(t, must.Get(Resume(t.Context(), env, spec)), 1)
	return env, spec
}

func TestARoundsAnswersBecomeAnAnonymizedTrainingTable(t *testing.T) {
	env, spec := newLoop(t)
	batch := labelling.Batch{Round: 1, Size: 40, Random: 40}
	require.Equal(t, 40, must.Get(Choose(t.Context(), env, ChooseInput{Name: spec.Name, Model: exampleModel, Batch: batch})))
	must.Get(With(t.Context(), env.Home, spec.Name, func(project *labelling.Project) (labelling.Imported, error) {
		answers := steps.Pluck(must.Get(project.Tasks(t.Context())), func(task labelling.Item) labelling.Incoming {
			return labelling.Incoming{Answer: crowd.Answer{Task: task.Key, Worker: "labeller", Label: "invoice"}}
		})
		return project.Import(t.Context(), answers, true)
	}))
	must.Get(Wait(t.Context(), env, spec.Name))

	gathered := must.Get(Gather(t.Context(), env, spec))
	require.Equal(t, 40, gathered.Labels)
	table := must.Get(datasets.Open(t.Context(), gathered.Job(spec).Data))
	defer table.Close()
	texts := must.Get(table.Next()).Strings(must.Get(table.Find("text", "")))
	require.Len(t, texts, 40)
	for _, text := range texts {
		require.True(t, strings.HasSuffix(text, " for <EMAIL>"), text)
	}

	finish := FinishInput{Name: spec.Name, Reason: "enough", UnlessOutdated: true}
	must.Get(Record(t.Context(), env, RecordInput{Name: spec.Name, Result: labelling.Result{Round: 1, Digest: "of other answers"}}))
	require.True(t, must.Get(Finish(t.Context(), env, finish)).Outdated, "no model has learned these answers")
	round := labelling.Result{Round: 2, Model: "desk@2", Labels: gathered.Labels, Digest: gathered.Digest}
	must.Get(Record(t.Context(), env, RecordInput{Name: spec.Name, Result: round}))
	result := must.Get(Finish(t.Context(), env, finish))
	require.Equal(t, "desk@2", result.Model)
	require.FileExists(t, result.Report)
}

func TestAnExportMarksTheSampleOnlyIfNoneOfItIsDisputed(t *testing.T) {
	for _, disputed := range []bool{false, true} {
		project, _ := labellingtest.New(t, defaultJob().Quality, 10)
		answerAll := func(dispute bool) {
			var answers []labelling.Incoming
			for _, task := range must.Get(project.Tasks(t.Context())) {
				for worker := range 4 {
					answer := crowd.Answer{Task: task.Key, Worker: fmt.Sprint("seat", worker), Label: labellingtest.Truth(task.Text)}
					if dispute && worker%2 == 0 && !labellingtest.IsGold(task.Text) {
						answer.Label = labellingtest.Wrong(task.Text, 1)
					}
					answers = append(answers, labelling.Incoming{Answer: answer})
				}
			}
			must.Get(project.Import(t.Context(), answers, true))
		}
		answerAll(false)
		must.Succeed(t, project.Record(t.Context(), labelling.Result{Round: 1, Model: "groceries@2"}))
		must.Get(project.OpenRound(t.Context(), labelling.Batch{Round: 2, Size: 5, Random: 5}, labellingtest.Guess))
		answerAll(disputed)

		path := filepath.Join(t.TempDir(), "labels.csv")
		require.GreaterOrEqual(t, must.Get(Export(t.Context(), project, "labels", datasets.Destination{Path: path})), 10)
		header, _, _ := strings.Cut(string(must.Get(os.ReadFile(path))), "\n")
		require.Equal(t, !disputed, strings.Contains(header, "status,round,sampled"), header)
	}
}

func TestALoopEndsIfItsProjectIsNoLongerItsOwn(t *testing.T) {
	env, spec := newLoop(t)
	later := env
	later.Run = "second"
	must.Get(Resume(t.Context(), later, spec))
	_, err := Gather(t.Context(), env, spec)
	require.True(t, usererr.Is(err), "the first run carries on after another took over: %v", err)

	must.Succeed(t, os.WriteFile(spec.Pool.Path, []byte("text\nanother pool\n"), 0o600))
	_, err = Gather(t.Context(), later, spec)
	require.ErrorContains(t, err, "was begun with other tables")

	must.Succeed(t, Delete(env.Home, spec.Name))
	_, err = Wait(t.Context(), later, spec.Name)
	require.ErrorContains(t, err, "was deleted")
}

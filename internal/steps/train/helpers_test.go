package train

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/home"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/linear"
	"github.com/sluiceml/sluice/models/sweep"
)

func newEnv(t *testing.T) steps.Env {
	return steps.Env{Store: store.InFolder(t.TempDir()), Home: home.Folder(t.TempDir()), Host: fitting.Cores(2), Run: "test"}
}

func writeTable(t *testing.T, header string, rows []string) datasets.Source {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table.csv")
	if err := os.WriteFile(path, []byte(header+"\n"+strings.Join(rows, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return datasets.Source{Path: path}
}

func newJob(data datasets.Source) job.Train {
	var spec job.Train
	spec.SetDefaults()
	spec.Name, spec.Data, spec.Text, spec.Label = "test", data, []string{"text"}, []string{"label"}
	return spec
}

// each returns the rows that format gives for 0 to count-1.
func each(count int, format func(i int) string) []string {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = format(i)
	}
	return rows
}

func plainRows(count int) []string {
	return each(count, func(i int) string { return fmt.Sprintf("item w%d,class%d", i, i%3) })
}

// dealt is a split with its rows.
type dealt struct {
	Split
	about    about
	snapshot snapshots.Snapshot
	rows     [roleCount][]datasets.Example
}

func deal(t *testing.T, spec job.Train) (dealt, error) {
	t.Helper()
	return dealIn(t, newEnv(t), spec, "")
}

func dealIn(t *testing.T, env steps.Env, spec job.Train, parent store.Ref) (d dealt, err error) {
	t.Helper()
	ctx, reading := t.Context(), snapshots.ReadingOf(spec)
	tables := snapshots.Input{Data: spec.Data, FitOnly: spec.FitOnly, Feedback: spec.Feedback, Reading: reading, Unlabelled: true}
	if d.snapshot, err = snapshots.Take(ctx, env, tables); err != nil {
		return d, err
	}
	in := SplitInput{Snapshot: d.snapshot.Examples, Labels: reading.Labels, ByTime: spec.Time != "", Parent: parent}
	in.Options, in.Numbers, in.CalibrationRows = len(reading.Inputs.BesideText()), len(spec.Number), spec.CalibrationRows
	if spec.Codebook.Path != "" {
		in.Codebook = must.Get(snapshots.ReadCodebook(ctx, env, snapshots.CodebookInput{Codebook: spec.Codebook, Reading: reading}))
	}
	if d.Split, err = SplitRows(ctx, env, in); err != nil {
		return d, err
	}
	d.about = must.Get(d.loadAbout(ctx, env))
	for role, ref := range []store.Ref{d.fit(), d.tuning(), d.calibration()} {
		if err == nil {
			err = snapshots.EachExample(ctx, env, ref, func(example *datasets.Example) error {
				d.rows[role] = append(d.rows[role], *example)
				return nil
			})
		}
	}
	return d, err
}

// roles returns the roles that rows with each key have. In a cross-fitted table, each fold stands as a role past those.
func (d dealt) roles(key func(datasets.Example) string) map[string]map[Role]int {
	roles := map[string]map[Role]int{}
	for role, rows := range d.rows {
		for _, row := range rows {
			if d.Folds > 0 && role != int(Fit) {
				continue
			}
			role := role
			if d.Folds > 0 && !row.FitOnly {
				role = int(roleCount) + foldOf(row.Unit)
			}
			if roles[key(row)] == nil {
				roles[key(row)] = map[Role]int{}
			}
			roles[key(row)][Role(role)]++
		}
	}
	return roles
}

func byText(example datasets.Example) string { return example.Text }

// trainLinear runs the steps of the workflow for one linear model.
func trainLinear(t *testing.T, env steps.Env, spec job.Train) (dealt, store.Ref, *classifier.Classifier) {
	t.Helper()
	ctx, d := t.Context(), must.Get(dealIn(t, env, spec, ""))
	spec.Model = linear.Name
	trial := must.Get(spec.Plan(d.Profile, sweep.Resources{})).Trials[0]
	fitted := must.Get(FitModel(ctx, env, FitInput{Split: d.Split, Trial: trial, Portion: Portion{Rows: d.Rows.Fit}}))
	selection := must.Get(ChooseVote(ctx, env, VoteInput{Split: d.Split, Finalists: []Fitted{fitted}, Size: 1, Rule: spec.Vote}))
	refit := must.Get(FitModel(ctx, env, FitInput{Split: d.Split, Trial: trial, Portion: Portion{Rows: d.Rows.Fit, WithTuning: true}}))
	ref := must.Get(CalibrateModel(ctx, env, CalibrateInput{
		Split: d.Split, Reading: snapshots.ReadingOf(spec), Selection: selection, Refits: []Fitted{refit},
		Targets: spec.Targets, Dates: d.snapshot.Dates,
		Rewriting: d.snapshot.Rewriting,
	}))
	return d, ref, must.Get(store.Load(ctx, env.Store, ref, classifier.Load))
}

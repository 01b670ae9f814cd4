package train

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/family/catalog"
	"github.com/sluiceml/sluice/models/metrics"
	"github.com/sluiceml/sluice/models/text/anonymize"
)

// Result is what a run that makes a version of a classifier ends with.
type Result struct {
	// PromiseBroken is set if the test table clearly misses the promise. Answer then says so first.
	PromiseBroken bool `json:"promise_broken,omitempty"`

	Model string `json:"model"` // name@version
	registry.Promotion
	Report string `json:"report"`
	Answer string `json:"answer"` // the result in a sentence

	Rows    Rows             `json:"rows"`
	Folds   int              `json:"folds,omitempty"` // of a cross-fitted table, whose tuning and calibration rows fit too
	Metrics metrics.Summary  `json:"metrics"`         // on the calibration rows
	Test    *metrics.Summary `json:"test,omitempty"`
	By      metrics.Segments `json:"by,omitempty"` // of the calibration rows, by each option column
	Merges  []metrics.Merge  `json:"merges,omitempty"`

	Promise         float64                   `json:"promise"` // the certified least precision of automatic rows; 0 if there are none
	RestsOn         string                    `json:"rests_on"`
	RowsNeeded      int                       `json:"rows_needed,omitempty"`       // calibration rows that a promise would take
	TableRowsNeeded int                       `json:"table_rows_needed,omitempty"` // and rows of the whole table
	WithinReach     *calibrate.Reach          `json:"within_reach,omitempty"`
	Recall          []calibrate.RecallPromise `json:"recall,omitempty"`
	Stages          []calibrate.StagePromise  `json:"stages,omitempty"`

	// Encoder is the one that the model uses, or nil. EncoderGain is set if one was tried, whether or not it was kept.
	Encoder     *string      `json:"encoder"`
	EncoderGain *EncoderGain `json:"encoder_gain,omitempty"`

	Baselines []Baseline `json:"baselines,omitempty"`
	Members   []Member   `json:"members,omitempty"`
	VoteGain  float64    `json:"vote_gain"` // over the best member, on the tuning rows
	Trials    int        `json:"trials"`

	Feedback   *snapshots.FeedbackCounts `json:"feedback,omitempty"`
	Anonymized anonymize.Counts          `json:"anonymized"`
	Notes      []string                  `json:"notes,omitempty"`
}

// Member is one voter.
type Member struct {
	Name   string         `json:"name"`
	Family family.Name    `json:"family"`
	Start  family.Start   `json:"start,omitempty"`
	Weight float32        `json:"weight"`
	Score  float64        `json:"score"` // on the tuning rows: accuracy, or macro-F1 if a row can have several labels
	Recipe catalog.Recipe `json:"recipe"`
}

// Made is a classifier that is ready to be registered.
type Made struct {
	Model      store.Ref          `json:"model"`
	Evaluation store.Ref          `json:"evaluation"`
	Snapshot   snapshots.Snapshot `json:"snapshot"`
	Parent     string             `json:"parent,omitempty"`
	Inputs     string             `json:"inputs"` // as in store.Lineage
}

// PublishInput is the record of a training run.
type PublishInput struct {
	Made
	Job       job.Train  `json:"job"`
	Split     Split      `json:"split"`
	Trials    []Fitted   `json:"trials"` // each trial's last fit
	Selection Selection  `json:"elected"`
	Baselines []Baseline `json:"baselines"`
	Encoder   Encoder    `json:"encoder,omitzero"`
}

// Publish registers a trained classifier as a new version, with its report.
func Publish(ctx context.Context, env steps.Env, in PublishInput) (Result, error) {
	about, err := in.Split.loadAbout(ctx, env)
	if err != nil {
		return Result{}, err
	}
	result := Result{
		Rows: in.Split.eachRowOnce(), Folds: in.Split.Folds, Baselines: in.Baselines,
		VoteGain: in.Selection.Gain, Trials: len(in.Trials), Notes: about.Notes,
	}
	for place, member := range in.Selection.Members {
		trial := member.Trial
		result.Members = append(result.Members, Member{
			Name: trial.Name, Family: trial.Recipe.Family, Start: trial.Start, Recipe: trial.Recipe,
			Weight: in.Selection.Vote.Members[place].Weight, Score: member.Quality.Score,
		})
	}
	result.Notes = append(result.Notes, cutNote(about.Lengths, result.Members)...)
	result.Feedback = in.Snapshot.Feedback
	in.describeEncoder(&result)
	return in.publish(ctx, env, &in.Job, result, in.page(result))
}

// cutNote says what share of the texts is longer than the members read.
func cutNote(lengths []int, members []Member) []string {
	limit := 0
	for _, member := range members {
		if read := member.Recipe.TokenLimit(); limit == 0 || read > 0 && read < limit {
			limit = read
		}
	}
	cut := len(slices.DeleteFunc(slices.Clone(lengths), func(length int) bool { return length <= limit }))
	if limit == 0 || cut == 0 {
		return nil
	}
	share := report.Percent(float64(cut) / float64(len(lengths)))
	return []string{fmt.Sprintf("%s of the texts are longer than %d tokens, and are cut there for some or all members; "+
		"--set max_tokens=N reads more.", share, limit)}
}

// publish registers the version, and completes its result and report with the figures that were measured.
func (m Made) publish(ctx context.Context, env steps.Env, spec job.Spec, result Result, page report.Training) (Result, error) {
	e, err := store.JSON[evaluation](ctx, env.Store, m.Evaluation)
	if err != nil {
		return Result{}, err
	}
	summary := e.Calibration.Summary
	version, err := registry.Register(ctx, env, store.Version{
		Name: spec.Title(), Kind: store.Classifier, Model: m.Model,
		Report: store.Name("report", 1, env.Run).With(".html"),
		Metrics: map[string]float64{
			"accuracy": summary.Accuracy, "macro_f1": summary.MacroF1, "coverage": summary.Coverage, "promise": e.Promised,
		},
		Lineage: store.Lineage{Data: path.Base(string(m.Snapshot.Examples)), Inputs: m.Inputs, Parent: m.Parent},
	}, spec)
	if err != nil {
		return Result{}, err
	}
	notes := slices.Concat(m.Snapshot.Notes, result.Notes)
	result.Model, result.Report = version.ID(), env.Store.Locate(version.Report)
	result.Answer = report.Answer(e.Promise, e.Promised, summary, e.Test)
	result.Metrics, result.Anonymized = summary, anonymize.Counts{}
	result.Anonymized.Merge(m.Snapshot.Anonymized)
	result.Promise, result.RestsOn, result.RowsNeeded = e.Promised, e.RestsOn, e.Promise.RowsNeeded
	result.Recall, result.Stages = e.Promise.Recall, e.Promise.Stages
	result.TableRowsNeeded, result.WithinReach = e.Promise.TableRowsNeeded, e.Promise.WithinReach
	result.By, result.Merges = e.Calibration.By, e.Calibration.Merges
	notes = append(notes, report.BelowPromise("held-out rows", e.Calibration.By, e.Promised)...)
	if e.Test != nil {
		result.Test = &e.Test.Summary
		notes = append(notes, report.BelowPromise("test rows", e.Test.By, e.Promised)...)
		_, result.PromiseBroken = report.Missed("the test table", e.Promise, e.Promised, *e.Test)
	}
	if e.Blank.Auto > 0 {
		notes = append(notes, fmt.Sprintf("Of the %s automatic held-out rows, %s have no text, and were decided by their options alone.",
			report.Count(summary.AutoRows), report.Count(e.Blank.Auto)))
	}
	if e.UnseenOptions > 0 {
		notes = append(notes, "In the test table, "+scoring.UnseenOptionNote(int64(e.UnseenOptions)))
	}
	if e.Promise.Since != 0 { // The figures are of the newest rows alone, and those of the baselines are not.
		result.Baselines, page.Baselines = nil, nil
	}

	result.Notes, page.Notes, page.Written = slices.Concat(e.Promise.Shortfalls, notes), notes, version.Created
	if err := completePage(&page, result, e, spec); err != nil {
		return Result{}, err
	}
	return result, env.Store.Put(ctx, version.Report, page.Page().Render)
}

// Package train holds the steps of the main job: from a snapshot of a labelled table to a calibrated, registered classifier.
package train

import (
	"context"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family"
)

const splitVersion = 3

// splitPasses find the classes, find the units in two, and fill and sort the buckets. A parent adds one.
const splitPasses = 5

// SplitInput says what to split.
type SplitInput struct {
	Snapshot store.Ref         `json:"snapshot"`
	Codebook store.Ref         `json:"codebook,omitempty"`
	Parent   store.Ref         `json:"parent,omitempty"` // the classifier to fine-tune, whose rows must not calibrate
	Labels   classifier.Labels `json:"labels"`
	Options  int               `json:"options,omitempty"` // how many option and number columns there are
	Numbers  int               `json:"numbers,omitempty"` // and how many of those are numbers
	ByTime   bool              `json:"by_time,omitempty"`
	// OneFit says that the job asks for exactly one fit, so even a small table is not cross-fitted.
	OneFit bool `json:"one_fit,omitempty"`
	// CalibrationRows is as in job.Train.
	CalibrationRows int `json:"calibration_rows,omitempty"`
}

// Split is a snapshot's rows, shuffled and sorted into their roles.
type Split struct {
	Name    store.Ref      `json:"name"`
	Rows    Rows           `json:"rows"`
	Options int            `json:"options,omitempty"`
	Numbers int            `json:"numbers,omitempty"`
	Profile family.Profile `json:"profile"`
	// Folds is set if the table is cross-fitted. All rows then fit, and those that can be held out also tune and calibrate.
	Folds int `json:"folds,omitempty"`
	// FoldsAfresh says that the parent learned from most rows, so the models that judge them do not start from it.
	FoldsAfresh bool `json:"folds_afresh,omitempty"`
	// Memory is what a classifier of these rows remembers of them. A split of version 1 has none.
	Memory store.Ref `json:"memory,omitempty"`
	Period Period    `json:"period,omitzero"`
}

// Period says which of a table's rows the calibration rows stand for: a share of those from some time on.
type Period struct {
	Since int64   `json:"since,omitempty"`
	Share float64 `json:"share"`
}

// Of returns the snapshot's unlabelled rows, with the part of them that goes with the calibration rows.
func (p Period) Of(snapshot snapshots.Snapshot) registry.Unlabelled {
	return registry.Unlabelled{Rows: snapshot.Unlabelled, Since: p.Since, Share: p.Share}
}

func (p Period) holds(time int64) bool { return p.Since == 0 || time >= p.Since }

// Rows counts the rows in each role.
type Rows struct {
	Fit         int `json:"fit"`
	Tuning      int `json:"tuning"`
	Calibration int `json:"calibration"`
}

// eachRowOnce counts a cross-fitted row under the last of its roles.
func (s Split) eachRowOnce() Rows {
	if s.Folds == 0 {
		return s.Rows
	}
	return Rows{Fit: s.Rows.Fit - s.Rows.Tuning, Tuning: s.Rows.Tuning - s.Rows.Calibration, Calibration: s.Rows.Calibration}
}

func (s Split) fit() store.Ref         { return s.Name.With(".fit") }
func (s Split) tuning() store.Ref      { return s.Name.With(".tuning") }
func (s Split) calibration() store.Ref { return s.Name.With(".calibration") }
func (s Split) about() store.Ref       { return s.Name.With(".about") }

// about is the part of a split that is too large for a workflow's history.
type about struct {
	Task         calibrate.Task    `json:"task"`
	Descriptions map[string]string `json:"descriptions,omitempty"`
	Lengths      []int             `json:"lengths"` // the token counts of a sample of fit rows
	Notes        []string          `json:"notes,omitempty"`
	Table        calibrate.Table   `json:"table"` // without its texts, which are in the memory
}

func (s Split) loadAbout(ctx context.Context, env steps.Env) (about, error) {
	return store.JSON[about](ctx, env.Store, s.about())
}

// heldOutCap returns how many tuning or calibration rows are used, so that their probabilities fit in memory.
// Rows past it are left unused rather than fitted, so that they stay held out in later versions.
func heldOutCap(role Role, classes int) int {
	const mostCells, fewestRows, mostTuning, mostCalibration = 8_000_000, 2000, 10_000, 30_000
	most := mostTuning
	if role == Calibration {
		most = mostCalibration
	}
	return min(max(mostCells/classes, fewestRows), most)
}

// SplitRows finds the classes, gives each row its role, and shuffles the rows.
func SplitRows(ctx context.Context, env steps.Env, in SplitInput) (Split, error) {
	name := store.Name("split", splitVersion, in)
	return store.Once(ctx, env.Store, name, func() (Split, error) {
		split := Split{Name: name, Options: in.Options, Numbers: in.Numbers}
		s := &splitter{in: in, env: env, labelCounts: snapshots.NewLabelCounts(in.Labels), split: split}
		s.passes = passes{host: env.Host, count: splitPasses}
		if in.Parent != "" {
			s.passes.count++
		}
		if err := s.count(ctx); err != nil {
			return Split{}, err
		}
		s.assign()
		if err := s.write(ctx); err != nil {
			return Split{}, err
		}
		s.describe()
		return s.split, store.PutJSON(ctx, env.Store, s.split.about(), s.about)
	})
}

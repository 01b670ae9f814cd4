// Package calibrate turns a classifier's probabilities into decisions that carry a promise.
//
// It follows Angelopoulos, Bates, Candès, Jordan and Lei, "Learn then Test" (2021): cuts are tested in a fixed
// order, from strict to loose, each with an exact binomial test, and the last one before the first failure is kept.
// We depart from it in four ways. The order starts where the confidence model expects the test to be surest of
// passing, which looks at no calibration row's label. One stricter cut is tested first, to fall back on. Rows that
// are not independent count as one trial. A recall target gets a guard of its own, set before the shared cut and
// valid whatever that turns out to be.
//
// Every test must pass on two readings of a table: with its repeated texts as an accident of the export, and with them
// coming again as often as they did. If the newest rows are clearly worse than the rest, they alone certify.
//
// Tune learns all that is learned, from the tuning rows. Certify then only sets cuts, from the calibration rows.
package calibrate

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/family"
)

// Task is what is being decided.
type Task struct {
	Classes    []string `json:"classes"`
	MultiLabel bool     `json:"multi_label,omitempty"`
	// AllowEmpty lets a multi-label row have no tag. Without it, a row gets at least its most probable one.
	AllowEmpty bool `json:"allow_empty,omitempty"`
	// Stages names a cascade's label columns, from coarse to fine. A flat task has at most one.
	Stages []string `json:"stages,omitempty"`
	// Paths gives each class of a cascade its label at each stage. A path is shorter where its branch ends.
	Paths [][]string `json:"paths,omitempty"`
}

// Evidence is what the classifier knows of one row.
type Evidence struct {
	Probabilities []float32 // per class; for a multi-label task, per tag
	// Signals are the same few finite measures for every row, each higher when the answer is more to be trusted,
	// and each spread over a range of about 1 or more: the members' agreement, how familiar the text is.
	Signals []float32
	// Nearness is higher the nearer an encoder finds the text to the training rows. It is 0 if none was asked.
	Nearness float32
	// Copies are the answers that people gave to the same text, if it was repeated.
	Copies []Answer
	// Uncovered marks a row of a kind that no calibration row spoke for. It goes to review.
	Uncovered bool
}

// Judged is a row whose truth is known.
type Judged struct {
	Evidence
	Truth []int32 // a label that the model lacks is -1
	Unit  uint64  // a hash that duplicates, or the rows of one group, share: they count as one trial
	Time  int64   // 0 if it is not known
	// CrossFitted marks evidence from a model like the classifier that did not see the row, which the classifier did.
	CrossFitted bool
	// IsCopy marks a row whose text an earlier row of its unit has.
	IsCopy bool
}

// isTrial is false for a stock phrase and for a copy. Trials show how new texts fare, and Table how repeated ones do.
func (j *Judged) isTrial() bool { return j.Copies == nil && !j.IsCopy }

func trialsAmong(rows []Judged) []Judged {
	return slices.DeleteFunc(slices.Clone(rows), func(row Judged) bool { return !row.isTrial() })
}

func anyCrossFitted(rows []Judged) bool {
	return slices.ContainsFunc(rows, func(row Judged) bool { return row.CrossFitted })
}

// Targets is what the user asks to be promised. Names are classes, tags or labels of an upper stage.
type Targets struct {
	Precision      float64            `json:"precision"`
	ClassPrecision map[string]float64 `json:"class_precision,omitempty"`
	// Recall is the least share of a class's rows that must not be automatically sent elsewhere.
	Recall map[string]float64 `json:"recall,omitempty"`
	// AlwaysReview names the answers that are never automatic.
	AlwaysReview []string `json:"always_review,omitempty"`
}

// CheckRanges reports a target that no number of rows could certify. It needs no data.
func (t Targets) CheckRanges() error {
	if err := checkShare("precision", t.Precision); err != nil {
		return err
	}
	return t.eachNamed(func(kind, name string, target float64) error {
		return checkShare(kind+" of "+name, target)
	})
}

// Check reports a target that is out of range, or that names a label which the task lacks.
func (t Targets) Check(task Task) error {
	if err := t.CheckRanges(); err != nil {
		return err
	}
	checkName := func(kind, name string, _ float64) error {
		if len(task.ClassesUnder(name)) > 0 {
			return nil
		}
		labels := slices.Concat(task.Classes, slices.Concat(task.Paths...))
		return usererr.New("a %s target names %q, which is not a label of the model", kind, name).
			Then("name one of its labels; the nearest is %q", usererr.Nearest(name, labels))
	}
	for _, name := range t.AlwaysReview {
		if err := checkName("review", name, 0); err != nil {
			return err
		}
	}
	return t.eachNamed(checkName)
}

func (t Targets) eachNamed(visit func(kind, name string, target float64) error) error {
	for _, name := range sortedNames(t.ClassPrecision) {
		if err := visit("precision", name, t.ClassPrecision[name]); err != nil {
			return err
		}
	}
	for _, name := range sortedNames(t.Recall) {
		if err := visit("recall", name, t.Recall[name]); err != nil {
			return err
		}
	}
	return nil
}

func checkShare(what string, target float64) error {
	if target > 0 && target < 1 {
		return nil
	}
	return usererr.New("%s is %v, but must be above 0 and below 1", what, target).Then("give a share, such as 0.96")
}

func sortedNames(targets map[string]float64) []string { return slices.Sorted(maps.Keys(targets)) }

// ClassesUnder returns the classes that have the name, or that lie below it in the hierarchy. Case does not count:
// a label's commonest spelling may change from one version to the next.
func (t Task) ClassesUnder(name string) []int32 {
	isNamed := func(label string) bool {
		return strings.EqualFold(family.TrimZeroFraction(label), family.TrimZeroFraction(name))
	}
	var classes []int32
	for i, class := range t.Classes {
		if isNamed(class) || len(t.Paths) > 0 && slices.ContainsFunc(t.Paths[i], isNamed) {
			classes = append(classes, int32(i))
		}
	}
	return classes
}

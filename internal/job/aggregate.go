package job

import (
	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/crowd"
)

// The methods of an Aggregate job.
const (
	MethodAuto       = "auto" // Dawid-Skene where there are enough answers
	MethodMajority   = "majority"
	MethodDawidSkene = "dawid-skene"
)

// AnswerColumns names the columns of a table of answers.
type AnswerColumns struct {
	Task   string `json:"task"`
	Worker string `json:"worker"`
	Label  string `json:"label"`
}

// DefaultAnswerColumns returns the names that Sluice writes.
func DefaultAnswerColumns() AnswerColumns { return AnswerColumns{"task", "worker", "label"} }

// Aggregate turns a crowd's answers into one label a task.
type Aggregate struct {
	Data datasets.Source `json:"data"`
	Out  string          `json:"out"`
	AnswerColumns
	Method        string          `json:"method"`
	Gold          datasets.Source `json:"gold,omitzero"`    // the true labels of some tasks
	MinConfidence float64         `json:"min_confidence"`   // from which a label of Dawid-Skene is reliable
	Strict        bool            `json:"strict,omitempty"` // the vote refuses 2-1-1
}

// Kind implements Spec.
func (*Aggregate) Kind() string { return "aggregate" }

// Title implements Spec.
func (a *Aggregate) Title() string { return fileTitle(a.Out) }

// SetDefaults implements Spec.
func (a *Aggregate) SetDefaults() {
	a.AnswerColumns, a.Method, a.MinConfidence = DefaultAnswerColumns(), MethodAuto, crowd.DefaultCut
}

// Validate implements Spec.
func (a *Aggregate) Validate() error {
	if !(a.MinConfidence > 0.5 && a.MinConfidence <= 1) {
		return usererr.New("--min-confidence is %v; it must be above 0.5, and at most 1", a.MinConfidence)
	}
	methods := []string{MethodAuto, MethodMajority, MethodDawidSkene}
	return usererr.First(checkData(a.Data.Path), checkOut(a.Out), usererr.OneOf("--method", methods, a.Method))
}

// Paths implements Spec.
func (a *Aggregate) Paths() Paths {
	return Paths{Tables: []*datasets.Source{&a.Data, &a.Gold}, Outputs: []*string{&a.Out}}
}

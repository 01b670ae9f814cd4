package job

import (
	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
)

// Evaluate measures a model on a labelled table.
type Evaluate struct {
	Applied
	Top     int      `json:"top"`
	Rules   string   `json:"rules,omitempty"`   // a file of priority rules
	By      []string `json:"by,omitempty"`      // columns, for each of whose values the figures are given too
	Against string   `json:"against,omitempty"` // another model to compare with
	Out     string   `json:"out,omitempty"`     // a file for the rows on which the two differ
}

// Kind implements Spec.
func (*Evaluate) Kind() string { return "evaluate" }

// SetDefaults implements Spec.
func (e *Evaluate) SetDefaults() { e.Top = DefaultTop }

// Paths implements Spec.
func (e *Evaluate) Paths() Paths {
	paths := e.Applied.Paths()
	paths.Files, paths.Models, paths.Outputs = []*string{&e.Rules}, append(paths.Models, &e.Against), []*string{&e.Out}
	return paths
}

// Validate implements Spec.
func (e *Evaluate) Validate() error {
	switch {
	case e.Out != "" && e.Against == "":
		return usererr.New("--out takes the rows on which two models differ, and there is only one").Then("name the other with --against")
	case datasets.Destination{Path: e.Out}.IsClickHouse():
		return usererr.New("the rows on which two models differ can be written only to a file")
	}
	return usererr.First(e.Applied.Validate(), CheckTop(e.Top))
}

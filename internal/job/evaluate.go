package job

import "github.com/sluiceml/sluice/internal/usererr"

// Evaluate measures a model on a labelled table.
type Evaluate struct {
	Applied
	Top int `json:"top"`
}

// Kind implements Spec.
func (*Evaluate) Kind() string { return "evaluate" }

// SetDefaults implements Spec.
func (e *Evaluate) SetDefaults() { e.Top = DefaultTop }

// Validate implements Spec.
func (e *Evaluate) Validate() error { return usererr.First(e.Applied.Validate(), checkTop(e.Top)) }

package job

import "github.com/sluiceml/sluice/internal/usererr"

// Evaluate measures a model on a labelled table.
type Evaluate struct {
	Applied
	Top   int    `json:"top"`
	Rules string `json:"rules,omitempty"` // a file of priority rules
}

// Kind implements Spec.
func (*Evaluate) Kind() string { return "evaluate" }

// SetDefaults implements Spec.
func (e *Evaluate) SetDefaults() { e.Top = DefaultTop }

// Paths implements Spec.
func (e *Evaluate) Paths() Paths {
	paths := e.Applied.Paths()
	paths.Files = []*string{&e.Rules}
	return paths
}

// Validate implements Spec.
func (e *Evaluate) Validate() error { return usererr.First(e.Applied.Validate(), CheckTop(e.Top)) }

package job

import (
	"path/filepath"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
)

// DefaultTop is how many suggestions a row carries unless the job says otherwise.
const DefaultTop = 3

// Applied is what every job that applies a model to a table has.
type Applied struct {
	Model string          `json:"model"`
	Data  datasets.Source `json:"data"`
}

// Title implements Spec.
func (a *Applied) Title() string {
	name, _, _ := strings.Cut(filepath.Base(a.Model), "@")
	if IsModelFile(a.Model) {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	return name
}

// Paths implements Spec.
func (a *Applied) Paths() Paths {
	return Paths{Tables: []*datasets.Source{&a.Data}, Models: []*string{&a.Model}}
}

// Validate implements Spec.
func (a *Applied) Validate() error {
	if a.Model == "" {
		return usererr.New("no model is named").Then("set the key \"model\" to a name, name@version or an exported file")
	}
	return checkData(a.Data.Path)
}

// Predict scores a table.
type Predict struct {
	Applied
	Out     string `json:"out"`
	ID      string `json:"id,omitempty"` // the only input column to keep
	Top     int    `json:"top"`
	Scores  bool   `json:"scores,omitempty"`  // add each class's probability
	Explain bool   `json:"explain,omitempty"` // add the words that weighed most, the text as it was read, and why a row goes to review
	Rules   string `json:"rules,omitempty"`   // a file of priority rules
	// With names more input columns to keep beside ID. It is the only way for text to reach a ClickHouse table.
	With []string `json:"with,omitempty"`
	Sharded
}

// Kind implements Spec.
func (*Predict) Kind() string { return "predict" }

// SetDefaults implements Spec.
func (p *Predict) SetDefaults() { p.Top, p.ShardRows = DefaultTop, usualShardRows }

// Paths implements Spec.
func (p *Predict) Paths() Paths {
	paths := p.Applied.Paths()
	paths.Files, paths.Outputs = []*string{&p.Rules}, []*string{&p.Out}
	return paths
}

// Validate implements Spec.
func (p *Predict) Validate() error {
	return usererr.First(checkOut(p.Out), p.Applied.Validate(), CheckTop(p.Top), p.checkShards())
}

// CheckTop refuses a number of suggestions that makes no sense.
func CheckTop(top int) error {
	if top < 0 {
		return usererr.New("top is %d; it must be 0 or more", top)
	}
	return nil
}

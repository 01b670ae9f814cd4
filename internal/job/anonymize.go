package job

import (
	"path/filepath"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/text/anonymize"
)

// Anonymize copies a table, with the personal data in its text columns replaced.
type Anonymize struct {
	Data      datasets.Source    `json:"data"`
	Text      []string           `json:"text"`
	Personal  []string           `json:"personal,omitempty"` // COLUMN or COLUMN=TYPE
	Out       string             `json:"out"`
	ID        string             `json:"id,omitempty"` // the column that identifies a row; a ClickHouse output needs one
	Spans     bool               `json:"spans,omitempty"`
	Detector  string             `json:"detector,omitempty"` // an entity model, or a checkpoint that classifies tokens
	Detect    []string           `json:"detect,omitempty"`   // the detector's types to replace: TYPE or TYPE=LABEL
	Anonymize anonymize.Settings `json:"anonymize,omitzero"`
	Sharded
}

// Kind implements Spec.
func (*Anonymize) Kind() string { return "anonymize" }

// Title implements Spec.
func (j *Anonymize) Title() string { return fileTitle(j.Out) }

// SetDefaults implements Spec.
func (j *Anonymize) SetDefaults() { j.ShardRows = usualShardRows }

// Seal implements Sealer.
func (j *Anonymize) Seal() { j.Anonymize = j.Anonymize.Sealed() }

// Paths implements Spec.
func (j *Anonymize) Paths() Paths {
	paths := Paths{Tables: []*datasets.Source{&j.Data}, Outputs: []*string{&j.Out}}
	if filepath.Ext(j.Detector) != ModelExtension {
		paths.Encoders = []*string{&j.Detector} // A bare name may be a folder's.
	}
	if !j.DetectorIsCheckpoint() {
		paths.Models = []*string{&j.Detector}
	}
	return paths
}

// DetectorIsCheckpoint reports whether the detector is a folder or a name on the hub, rather than a model of ours.
func (j *Anonymize) DetectorIsCheckpoint() bool {
	return filepath.Ext(j.Detector) != ModelExtension && strings.ContainsAny(j.Detector, "/"+string(filepath.Separator))
}

// Validate implements Spec.
func (j *Anonymize) Validate() error {
	if j.Anonymize.Disabled {
		return usererr.New("with anonymize set to false, this job would copy personal data unchanged").
			Then("to keep one type, name it in anonymize.off")
	}
	if len(j.Detect) > 0 && j.Detector == "" {
		return usererr.New("detect names types of a detector, and there is none").Then("give an entity model with --detector")
	}
	var columns error
	if len(j.Personal) == 0 {
		columns = checkText(j.Text)
	}
	return usererr.First(checkData(j.Data.Path), columns, checkOut(j.Out), j.Anonymize.Check(), j.checkShards())
}

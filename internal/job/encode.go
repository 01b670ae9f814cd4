package job

import (
	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/encoder"
)

// Encode adds the vector of each row's text to a table.
type Encode struct {
	Data      datasets.Source `json:"data"`
	Text      []string        `json:"text"`
	Out       string          `json:"out"`
	Encoder   string          `json:"encoder"`              // a name on the hub, or a folder
	MaxTokens int             `json:"max_tokens,omitempty"` // 0 for the usual limit
	ID        string          `json:"id,omitempty"`         // the only input column to keep
	With      []string        `json:"with,omitempty"`       // more to keep beside it
	Anonymize bool            `json:"anonymize,omitempty"`  // replace personal data before encoding
	Sharded
}

// Kind implements Spec.
func (*Encode) Kind() string { return "encode" }

// Title implements Spec.
func (j *Encode) Title() string { return fileTitle(j.Out) }

// SetDefaults implements Spec.
func (j *Encode) SetDefaults() { j.Encoder, j.ShardRows = encoder.Default, 10_000 }

// Paths implements Spec.
func (j *Encode) Paths() Paths {
	return Paths{Tables: []*datasets.Source{&j.Data}, Encoders: []*string{&j.Encoder}, Outputs: []*string{&j.Out}}
}

// Validate implements Spec.
func (j *Encode) Validate() error {
	if j.Encoder == "" || j.Encoder == NoEncoder || j.Encoder == AutoEncoder {
		return usererr.New("no encoder is named").Then("give --encoder a name or a folder, or leave it out for %s", encoder.Default)
	}
	return usererr.First(
		checkData(j.Data.Path), checkText(j.Text), checkOut(j.Out), j.checkShards(), usererr.Between("max_tokens", j.MaxTokens, 0, 16384),
	)
}

// What a job may give in place of an encoder's name or folder.
const (
	AutoEncoder = "auto" // Sluice chooses
	NoEncoder   = "none"
)

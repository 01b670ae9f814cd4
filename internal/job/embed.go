package job

import (
	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/text/anonymize"
	"github.com/sluiceml/sluice/models/word2vec"
)

// Embed learns word vectors from text.
type Embed struct {
	Data datasets.Source `json:"data"`
	Text []string        `json:"text,omitempty"` // by default the table's only column, or the one called "text"
	Out  string          `json:"out"`
	word2vec.Config
	Anonymize anonymize.Settings `json:"anonymize,omitzero"`
}

// Kind implements Spec.
func (*Embed) Kind() string { return "embed" }

// Title implements Spec.
func (j *Embed) Title() string { return fileTitle(j.Out) }

// SetDefaults implements Spec.
func (j *Embed) SetDefaults() { j.Config = word2vec.Default() }

// Seal implements Sealer.
func (j *Embed) Seal() { j.Anonymize = j.Anonymize.Sealed() }

// Paths implements Spec.
func (j *Embed) Paths() Paths {
	return Paths{Tables: []*datasets.Source{&j.Data}, Outputs: []*string{&j.Out}}
}

// Validate implements Spec.
func (j *Embed) Validate() error {
	if j.Out == "" || (datasets.Destination{Path: j.Out}).IsClickHouse() {
		return usererr.New("the vectors need a file").Then("give --out a name such as vectors.txt or vectors.bin")
	}
	return usererr.First(checkData(j.Data.Path), j.Check(), j.Anonymize.Check())
}

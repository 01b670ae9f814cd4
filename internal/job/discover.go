package job

import (
	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/text/anonymize"
	"github.com/sluiceml/sluice/models/topics"
)

// largestSample bounds the clustering, which compares every pair of texts.
const largestSample = 50_000

// Discover groups a table's unlabelled text into topics.
type Discover struct {
	// Name groups the runs whose topics keep their ids.
	Name string          `json:"name"`
	Data datasets.Source `json:"data"`
	Text []string        `json:"text,omitempty"` // by default, the model's
	// Model, if set, leaves only the rows that it sends to review or finds unfamiliar.
	Model  string `json:"model,omitempty"`
	Topics int    `json:"topics,omitempty"` // 0 for as many as the text shows

	Out         string   `json:"out"`
	CodebookOut string   `json:"codebook_out,omitempty"`
	ID          string   `json:"id,omitempty"`   // the only input column to keep
	With        []string `json:"with,omitempty"` // more to keep beside it

	Encoder   string             `json:"encoder"`
	Sample    int                `json:"sample"`               // the most distinct texts to cluster
	EncodeAll bool               `json:"encode_all,omitempty"` // however long the rows outside the sample take
	Strip     bool               `json:"strip"`
	Anonymize anonymize.Settings `json:"anonymize,omitzero"`
	Sharded
}

// Kind implements Spec.
func (*Discover) Kind() string { return "discover" }

// Title implements Spec.
func (d *Discover) Title() string { return fileTitle(d.Out) }

// SetDefaults implements Spec.
func (d *Discover) SetDefaults() {
	d.Name, d.Encoder, d.Sample, d.Strip, d.ShardRows = "topics", AutoEncoder, 20_000, true, usualShardRows
}

// Paths implements Spec.
func (d *Discover) Paths() Paths {
	return Paths{
		Tables: []*datasets.Source{&d.Data}, Models: []*string{&d.Model}, Encoders: []*string{&d.Encoder},
		Outputs: []*string{&d.Out, &d.CodebookOut},
	}
}

// Seal implements Sealer.
func (d *Discover) Seal() { d.Anonymize = d.Anonymize.Sealed() }

// Validate implements Spec.
func (d *Discover) Validate() error {
	if err := usererr.First(checkData(d.Data.Path), checkOut(d.Out)); err != nil {
		return err
	}
	switch {
	case d.Model == "" && len(d.Text) == 0:
		return checkText(d.Text)
	case d.CodebookOut == d.Out:
		return usererr.New("--out and --codebook-out both name %s", d.Out).Then("give each its own file")
	case d.CodebookOut != "" && !IsFile(d.CodebookOut):
		return usererr.New("--codebook-out must be a file, so that people can edit it").Then("name one, such as codebook.csv")
	case d.Topics < 0 || d.Topics > topics.Most:
		return usererr.New("--topics is %d; it must be from 1 to %d", d.Topics, topics.Most).
			Then("leave it out, and Sluice finds the number")
	}
	return usererr.First(
		usererr.Between("sample", d.Sample, max(d.Topics, 100), largestSample),
		store.CheckName(d.Name), d.Anonymize.Check(), d.checkShards())
}

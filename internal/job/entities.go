package job

import (
	"maps"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/entities"
)

// EntitiesTrain trains a base tagger on files of spans.
type EntitiesTrain struct {
	Data    []datasets.Source `json:"data"`
	Name    string            `json:"name"`
	Text    string            `json:"text,omitempty"` // the column of a table; by default "text", or its only one
	Vectors string            `json:"vectors,omitempty"`
	Encoder string            `json:"encoder,omitempty"` // a name, a folder, AutoEncoder or NoEncoder
	entities.Config
	Release
}

// Kind implements Spec.
func (*EntitiesTrain) Kind() string { return "entities-train" }

// Title implements Spec.
func (j *EntitiesTrain) Title() string { return j.Name }

// SetDefaults implements Spec.
func (j *EntitiesTrain) SetDefaults() { j.Config, j.Encoder = entities.Default(), AutoEncoder }

// Paths implements Spec.
func (j *EntitiesTrain) Paths() Paths {
	return Paths{Tables: pointers(j.Data), Files: []*string{&j.Vectors}, Encoders: []*string{&j.Encoder}}
}

// Validate implements Spec.
func (j *EntitiesTrain) Validate() error {
	if len(j.Data) == 0 {
		return usererr.New("no file of spans was named").Then("set data to a list of files")
	}
	floors := usererr.OneOf("gate.at_least", []string{"precision", "recall", "f1"}, slices.Sorted(maps.Keys(j.Gate.AtLeast))...)
	return usererr.First(checkModelName(j.Name), j.Check(), j.CheckRelease(), floors)
}

// EntitiesTeach makes a version that finds the types of a few examples.
type EntitiesTeach struct {
	Base     string            `json:"base,omitempty"`
	Vectors  string            `json:"vectors,omitempty"` // in place of a base
	Encoder  string            `json:"encoder,omitempty"` // as in EntitiesTrain; AutoEncoder keeps a base's choice
	Support  []datasets.Source `json:"support,omitempty"`
	Examples []string          `json:"examples,omitempty"` // typed as: upgrade me to [Unlimited Plus](plan)
	Name     string            `json:"name"`
	Text     string            `json:"text,omitempty"`
	Decode   string            `json:"decode"`
	KeepBase *bool             `json:"keep_base,omitempty"` // by default as in the model that is taught
}

// Kind implements Spec.
func (*EntitiesTeach) Kind() string { return "entities-teach" }

// Title implements Spec.
func (j *EntitiesTeach) Title() string { return j.Name }

// SetDefaults implements Spec.
func (j *EntitiesTeach) SetDefaults() { j.Decode, j.Encoder = entities.Viterbi, AutoEncoder }

// Paths implements Spec.
func (j *EntitiesTeach) Paths() Paths {
	return Paths{Tables: pointers(j.Support), Files: []*string{&j.Vectors}, Models: []*string{&j.Base}, Encoders: []*string{&j.Encoder}}
}

// Validate implements Spec.
func (j *EntitiesTeach) Validate() error {
	switch {
	case len(j.Support)+len(j.Examples) == 0:
		return usererr.New("there is nothing to teach").Then("give a file of examples, or type one: 'upgrade me to [Unlimited Plus](plan)'")
	case j.Base != "" && j.Vectors != "":
		return usererr.New("a base brings its own word vectors").Then("leave out either --vectors or the base")
	}
	return usererr.First(checkModelName(j.Name), entities.Teaching{Decode: j.Decode}.Check())
}

// EntitiesTag adds the spans that a model finds to a table.
type EntitiesTag struct {
	Applied
	Out  string   `json:"out"`
	Text string   `json:"text,omitempty"` // by default the column that the model was made from, "text", or the only one
	ID   string   `json:"id,omitempty"`   // the only input column to keep
	With []string `json:"with,omitempty"` // more to keep beside it
	Sharded
}

// Kind implements Spec.
func (*EntitiesTag) Kind() string { return "entities-tag" }

// SetDefaults implements Spec.
func (j *EntitiesTag) SetDefaults() { j.ShardRows = usualShardRows }

// Paths implements Spec.
func (j *EntitiesTag) Paths() Paths {
	paths := j.Applied.Paths()
	paths.Outputs = []*string{&j.Out}
	return paths
}

// Validate implements Spec.
func (j *EntitiesTag) Validate() error {
	return usererr.First(checkOut(j.Out), j.Applied.Validate(), j.checkShards())
}

func pointers(sources []datasets.Source) []*datasets.Source {
	all := make([]*datasets.Source, len(sources))
	for i := range sources {
		all[i] = &sources[i]
	}
	return all
}

package job

import (
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/anonymize"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/ensemble"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/sweep"
)

// Train makes a classifier from a labelled table.
type Train struct {
	Name string          `json:"name"`
	Data datasets.Source `json:"data"`

	Text        []string          `json:"text"`
	Option      []string          `json:"option,omitempty"`
	Label       []string          `json:"label,omitempty"` // several make a cascade, from coarse to fine
	Labels      string            `json:"labels,omitempty"`
	Separator   string            `json:"separator,omitempty"`
	LabelMap    map[string]string `json:"label_map,omitempty"`
	LabelSource LabelSource       `json:"label_source,omitzero"`
	Codebook    datasets.Source   `json:"codebook,omitzero"`

	Time  string          `json:"time,omitempty"`
	Group string          `json:"group,omitempty"`
	Test  datasets.Source `json:"test,omitzero"`
	// FitOnly are more tables with the same columns. Their rows are never held out, since they are no random sample.
	FitOnly []datasets.Source `json:"fit_only,omitempty"`
	// CalibrationRows is about how many rows should calibrate in a table that is not cross-fitted, if a tenth is fewer.
	CalibrationRows int `json:"calibration_rows,omitempty"`

	Anonymize anonymize.Settings `json:"anonymize,omitzero"`
	Strip     bool               `json:"strip"`

	Vectors string          `json:"vectors,omitempty"`
	Corpus  datasets.Source `json:"corpus,omitzero"`
	From    string          `json:"from,omitempty"`

	sweep.Settings
	Members int           `json:"members"`
	Vote    ensemble.Rule `json:"vote"`
	calibrate.Targets
	Release
}

// LabelSource tells people's labels from a model's: a row counts only if its Column has one of the values in People.
type LabelSource struct {
	Column string   `json:"column"`
	People []string `json:"people"`
}

// DefaultPrecision is what automatic rows are promised unless the job says otherwise.
const DefaultPrecision = 0.96

const mostMembers = 20

// Kind implements Spec.
func (*Train) Kind() string { return "train" }

// Title implements Spec.
func (t *Train) Title() string { return t.Name }

// SetDefaults implements Spec.
func (t *Train) SetDefaults() {
	t.Settings = sweep.DefaultSettings()
	t.Strip, t.Members, t.Vote, t.Precision = true, 5, ensemble.Probability, DefaultPrecision
}

// Paths implements Spec.
func (t *Train) Paths() Paths {
	paths := Paths{Tables: []*datasets.Source{&t.Data, &t.Test, &t.Corpus, &t.Codebook}, Files: []*string{&t.Vectors}, Models: []*string{&t.From}}
	for i := range t.FitOnly {
		paths.Tables = append(paths.Tables, &t.FitOnly[i])
	}
	return paths
}

// Seal implements Sealer.
func (t *Train) Seal() { t.Anonymize = t.Anonymize.Sealed() }

// Inputs returns how the job reads a row's text and options.
func (t *Train) Inputs() classifier.Inputs {
	return classifier.Inputs{Text: t.Text, Options: t.Option, Strip: t.Strip, Anonymize: t.Anonymize.Sealed()}
}

// Answers returns how the job reads a row's labels.
func (t *Train) Answers() classifier.Labels {
	labels := classifier.Labels{
		Columns: t.Label, Separator: t.Separator, Map: t.LabelMap,
		SourceColumn: t.LabelSource.Column, People: t.LabelSource.People,
	}
	if t.Labels != "" {
		labels.Columns, labels.MultiLabel = []string{t.Labels}, true
	}
	return labels
}

// Validate implements Spec.
func (t *Train) Validate() error {
	if err := usererr.First(checkData(t.Data.Path), checkText(t.Text)); err != nil {
		return err
	}
	switch {
	case len(t.Label) == 0 && t.Labels == "":
		return usererr.New("no label column is named").Then("name it with --label, or with --labels if a row can have several")
	case len(t.Label) > 0 && t.Labels != "":
		return usererr.New("--label and --labels cannot be used together").Then("use --label for one label a row, or --labels for several")
	case (t.LabelSource.Column == "") != (len(t.LabelSource.People) == 0):
		return usererr.New("label_source needs both column and people, the values that mark a person's label")
	case t.CalibrationRows < 0:
		return usererr.New("calibration_rows is %d; it must be a number of rows", t.CalibrationRows)
	case slices.Contains(t.Search.Start, family.Vectors) && t.Vectors == "":
		return usererr.New("search.start lists vectors, but the job has none").Then("name a file with --vectors")
	}
	return usererr.First(
		checkModelName(t.Name),
		usererr.Between("members", t.Members, 1, mostMembers),
		t.checkLeak(),
		usererr.OneOf("vote", []ensemble.Rule{ensemble.Probability, ensemble.Majority}, t.Vote),
		t.Anonymize.Check(),
		t.Settings.Validate(),
		t.CheckRanges(),
		t.CheckRelease(),
		t.checkFloors(),
	)
}

func (t *Train) checkLeak() error {
	for _, label := range t.Answers().Columns {
		if slices.ContainsFunc(slices.Concat(t.Text, t.Option), func(input string) bool { return classifier.Fold(input) == classifier.Fold(label) }) {
			return usererr.New("the column %q is both a label and an input, so the model would only copy it", label)
		}
	}
	return nil
}

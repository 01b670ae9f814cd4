package job

import (
	"cmp"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/ensemble"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/sweep"
	"github.com/sluiceml/sluice/models/text/anonymize"
)

// Train makes a classifier from a labelled table.
type Train struct {
	Name string          `json:"name"`
	Data datasets.Source `json:"data,omitzero"` // may be left out if there is a codebook

	Text        []string          `json:"text"`
	Option      []string          `json:"option,omitempty"`
	Number      []string          `json:"number,omitempty"`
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

	Feedback

	Anonymize anonymize.Settings `json:"anonymize,omitzero"`
	Strip     bool               `json:"strip"`

	Encoder string          `json:"encoder"` // a name, a folder, AutoEncoder or NoEncoder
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
	t.Settings, t.Encoder = sweep.DefaultSettings(), AutoEncoder
	t.Strip, t.Members, t.Vote, t.Precision = true, 5, ensemble.Probability, DefaultPrecision
}

// Paths implements Spec.
func (t *Train) Paths() Paths {
	paths := Paths{
		Tables: []*datasets.Source{&t.Data, &t.Test, &t.Corpus, &t.Codebook},
		Files:  []*string{&t.Vectors}, Models: []*string{&t.From},
	}
	paths.Encoders = []*string{&t.Encoder}
	for i := range t.FitOnly {
		paths.Tables = append(paths.Tables, &t.FitOnly[i])
	}
	for i := range t.FeedbackTables {
		paths.Tables = append(paths.Tables, &t.FeedbackTables[i])
	}
	paths.Tables = append(paths.Tables, &t.Checked)
	return paths
}

// Seal implements Sealer.
func (t *Train) Seal() { t.Anonymize = t.Anonymize.Sealed() }

// WantsEncoder reports whether any of the job's trials could use an encoder.
func (t *Train) WantsEncoder() bool {
	can, _ := t.EncoderUse()
	return can && t.Encoder != "" && t.Encoder != NoEncoder
}

// isCodebookOnly reports whether the job has no labelled rows. Its columns then have the names text and label by default.
func (t *Train) isCodebookOnly() bool { return t.Data.Path == "" && t.Codebook.Path != "" }

// HasOtherRows reports whether the job learns from more than its Data.
func (t *Train) HasOtherRows() bool {
	return t.Codebook.Path != "" || len(t.FitOnly) > 0 || len(t.FeedbackTables) > 0
}

// Inputs returns how the job reads a row's text, options and numbers.
func (t *Train) Inputs() classifier.Inputs {
	inputs := classifier.Inputs{Text: t.Text, Options: t.Option, Numbers: t.Number, Strip: t.Strip, Anonymize: t.Anonymize.Sealed()}
	if t.isCodebookOnly() && len(t.Text) == 0 {
		inputs.Text = []string{"text"}
	}
	return inputs
}

// Answers returns how the job reads a row's labels.
func (t *Train) Answers() classifier.Labels {
	labels := classifier.Labels{
		Columns: t.Label, Separator: t.Separator, Map: t.LabelMap,
		SourceColumn: t.LabelSource.Column, People: t.LabelSource.People,
	}
	if t.Labels != "" {
		labels.Columns, labels.MultiLabel = []string{t.Labels}, true
	} else if t.isCodebookOnly() && len(t.Label) == 0 {
		labels.Columns = []string{"label"}
	}
	return labels
}

// Validate implements Spec.
func (t *Train) Validate() error {
	if err := usererr.First(checkData(cmp.Or(t.Data.Path, t.Codebook.Path)), checkText(t.Inputs().Text), t.checkEncoder()); err != nil {
		return err
	}
	switch {
	case t.isCodebookOnly() && len(t.FitOnly) > 0:
		return usererr.New("fit_only adds to a table, and the job has none").Then("give one of those tables as the data")
	case len(t.Answers().Columns) == 0:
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
		t.checkRoles(),
		t.checkFeedback(t.Answers().Columns),
		usererr.OneOf("vote", []ensemble.Rule{ensemble.Probability, ensemble.Majority}, t.Vote),
		t.Anonymize.Check(),
		t.Settings.Validate(),
		t.CheckRanges(),
		t.CheckRelease(),
		t.checkFloors(),
	)
}

func (t *Train) checkRoles() error {
	for _, label := range t.Answers().Columns {
		if HasColumn(slices.Concat(t.Text, t.Option, t.Number), label) {
			return usererr.New("the column %q is both a label and an input, so the model would only copy it", label)
		}
	}
	for _, number := range t.Number {
		if HasColumn(t.Option, number) {
			return usererr.New("the column %q is both an option and a number", number).
				Then("keep --number for a measurement, or --option for a code")
		}
	}
	return nil
}

func (t *Train) checkEncoder() error {
	switch can, must := t.EncoderUse(); {
	case must && !t.WantsEncoder():
		return usererr.New("the pretrained family needs an encoder").Then("leave out --encoder none, or choose another --model")
	case !can && !slices.Contains([]string{"", AutoEncoder, NoEncoder}, t.Encoder):
		return usererr.New("none of the model families that the job names uses an encoder").Then("leave out --encoder, or --model")
	}
	return nil
}

// HasColumn reports whether a column is among some names, whatever its case and outer spaces.
func HasColumn(names []string, column string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return classifier.Fold(name) == classifier.Fold(column) })
}

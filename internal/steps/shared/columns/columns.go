// Package columns reads a classifier's inputs and answers from a table, the same way for training, prediction and evaluation.
package columns

import (
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/classifier"
)

// Inputs are the text, option and number columns of one table.
type Inputs struct {
	text, options, numbers []datasets.Column
}

// NeedInputs is what a table must be opened with for FindInputs.
func NeedInputs(inputs classifier.Inputs) datasets.Need {
	return datasets.Named(inputs.Columns()...)
}

// FindInputs looks up the input columns. With hints, a message about a missing one names its flag.
func FindInputs(table *datasets.Reader, inputs classifier.Inputs, hints bool) (found Inputs, err error) {
	if found.text, err = FindAll(table, inputs.Text, flag(hints, "--text")); err != nil {
		return found, err
	}
	if found.options, err = FindAll(table, inputs.Options, flag(hints, "--option")); err != nil {
		return found, err
	}
	found.numbers, err = FindAll(table, inputs.Numbers, flag(hints, "--number"))
	return found, err
}

// Text returns the columns of text.
func (in Inputs) Text() []datasets.Column { return in.text }

// Read returns a batch's rows. It fails on a cell of a number column that is neither a number nor blank.
func (in Inputs) Read(batch *datasets.Batch) ([]classifier.Input, error) {
	numbers, err := NumbersByRow(batch, in.numbers)
	if err != nil {
		return nil, err
	}
	texts, options := ByRow(batch, in.text), ByRow(batch, in.options)
	inputs := make([]classifier.Input, batch.Len())
	for i := range inputs {
		inputs[i] = classifier.Input{Text: texts(i), Options: options(i), Numbers: numbers(i)}
	}
	return inputs, nil
}

// ReadText is Read for a job that reads nothing beside the text.
func (in Inputs) ReadText(batch *datasets.Batch) []classifier.Input {
	inputs, _ := Inputs{text: in.text}.Read(batch) // Only numbers can fail.
	return inputs
}

// Answers are the label columns of one table.
type Answers struct {
	labels  classifier.Labels
	columns []datasets.Column
	source  []datasets.Column // none, or the one that says who labelled the row
	clean   func([]string) []string
}

// Answer is what a row is labelled with.
type Answer struct {
	Labels []string // a label, a cascade's path, or tags
	// Unusable is empty, or says why the row does not count as labelled, in words that complete "3 rows ...".
	Unusable string
	Padded   bool // a label had spaces around it
}

// Reasons for which a row does not count as labelled.
const (
	NoLabel    = "left out for having no label"
	NotByHuman = "left out as not labelled by a person"
)

// NeedAnswers is what a table must be opened with for FindAnswers.
func NeedAnswers(labels classifier.Labels) datasets.Need {
	return datasets.Named(append([]string{labels.SourceColumn}, labels.Columns...)...)
}

// FindAnswers looks up the label columns. With hints, a message about a missing one names its flag.
func FindAnswers(table *datasets.Reader, labels classifier.Labels, hints bool) (found Answers, err error) {
	found = Answers{labels: labels, clean: labels.Cleaner()}
	name := "--label"
	if labels.MultiLabel {
		name = "--labels"
	}
	if found.columns, err = FindAll(table, labels.Columns, flag(hints, name)); err != nil {
		return found, err
	}
	// Beside the training table, one that does not say who labelled its rows is taken to be people's work.
	if labels.SourceColumn != "" && (hints || table.Has(labels.SourceColumn)) {
		found.source, err = FindAll(table, []string{labels.SourceColumn}, flag(hints, "label_source.column"))
	}
	return found, err
}

// databaseNull is how ClickHouse, MySQL and PostgreSQL write NULL into CSV and TSV.
const databaseNull = `\N`

// Read returns a batch's answers.
func (a Answers) Read(batch *datasets.Batch) []Answer {
	cells, source := ByRow(batch, a.columns), ByRow(batch, a.source)
	if a.labels.MultiLabel {
		tags := batch.Lists(a.columns[0], a.labels.Separator)
		cells = func(i int) []string { return tags[i] }
	}
	answers := make([]Answer, batch.Len())
	for i := range answers {
		answers[i].Padded = slices.ContainsFunc(cells(i), func(label string) bool { return label != strings.TrimSpace(label) })
		for stage, label := range cells(i) {
			if label == databaseNull {
				cells(i)[stage] = ""
			}
		}
		answers[i].Labels = a.clean(cells(i))
		switch {
		case len(answers[i].Labels) == 0 && !a.labels.MultiLabel:
			answers[i].Unusable = NoLabel
		case len(a.source) > 0 && !a.isPerson(source(i)[0]):
			answers[i].Unusable = NotByHuman
		}
	}
	return answers
}

func (a Answers) isPerson(source string) bool {
	source = strings.TrimSpace(source)
	return slices.ContainsFunc(a.labels.People, func(person string) bool { return strings.EqualFold(person, source) })
}

// NeedKept is what a table must be opened with for Kept and KeptWith.
func NeedKept(id string, others ...string) datasets.Need {
	if id == "" {
		return datasets.All()
	}
	return datasets.Named(append([]string{id}, others...)...)
}

// Kept returns what an output keeps of each batch: the column id, or every column if that is "".
func Kept(table *datasets.Reader, id string) (func(*datasets.Batch) datasets.Values, error) {
	if id == "" {
		return datasets.KeepAll, nil
	}
	column, err := table.Find(id, "--id")
	return func(batch *datasets.Batch) datasets.Values { return datasets.Keep(batch, column) }, err
}

// KeptWith returns what the output keeps of each batch: the id and the columns asked for with it, or else all.
func KeptWith(table *datasets.Reader, id string, others []string) (func(*datasets.Batch) datasets.Values, error) {
	keep, err := Kept(table, id)
	if err != nil || id == "" || len(others) == 0 {
		return keep, err
	}
	with, err := FindAll(table, append([]string{id}, others...), "--with")
	return func(batch *datasets.Batch) (kept datasets.Values) {
		for i, column := range with {
			if !slices.Contains(with[:i], column) {
				kept = datasets.Join(kept, datasets.Keep(batch, column))
			}
		}
		return kept
	}, err
}

func flag(hints bool, name string) string {
	if hints {
		return name
	}
	return ""
}

// FindAll looks up columns, as Reader.Find does.
func FindAll(table *datasets.Reader, names []string, flag string) ([]datasets.Column, error) {
	columns := make([]datasets.Column, len(names))
	for i, name := range names {
		var err error
		if columns[i], err = table.Find(name, flag); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// ByRow returns the cells of some columns, row by row.
func ByRow(batch *datasets.Batch, columns []datasets.Column) func(row int) []string {
	return transposed(steps.Pluck(columns, batch.Strings), batch.Len())
}

// NumbersByRow is ByRow for columns of numbers, with NaN for a blank.
func NumbersByRow(batch *datasets.Batch, columns []datasets.Column) (_ func(row int) []float64, err error) {
	numbers := make([][]float64, len(columns))
	for i, column := range columns {
		if numbers[i], err = batch.Floats(column); err != nil {
			return nil, err
		}
	}
	return transposed(numbers, batch.Len()), nil
}

func transposed[T any](columns [][]T, rows int) func(row int) []T {
	width := len(columns)
	cells := make([]T, rows*width)
	for position, column := range columns {
		for row, cell := range column {
			cells[row*width+position] = cell
		}
	}
	return func(row int) []T { return cells[row*width : (row+1)*width : (row+1)*width] }
}

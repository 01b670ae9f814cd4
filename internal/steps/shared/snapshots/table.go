// Package snapshots checks a labelled table, anonymizes it into a stored file of examples, and finds which of those are
// one piece of evidence. Training, calibration, labelling and the comparison of versions all start from it.
package snapshots

import (
	"context"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/metrics"
	"github.com/sluiceml/sluice/models/text/anonymize"
)

// Limits on what a table's labels and options may be. Past them it is refused.
const (
	MostClasses      = 10_000
	MostOptionValues = 100_000 // in one column
	LongestLabel     = 500     // bytes, of a label or an option's value
)

// Reading says which columns become an example. With no label columns, the table is a corpus.
type Reading struct {
	Inputs classifier.Inputs `json:"inputs"`
	Labels classifier.Labels `json:"labels"`
	Time   string            `json:"time,omitempty"`
	Group  string            `json:"group,omitempty"`
}

// ReadingOf returns how a job reads its training table.
func ReadingOf(spec job.Train) Reading {
	return Reading{Inputs: spec.Inputs(), Labels: spec.Answers(), Time: spec.Time, Group: spec.Group}
}

// ForTest returns how an extra test table is read: none of its rows is held out, so it needs no time or group.
func (r Reading) ForTest() Reading { return Reading{Inputs: r.Inputs, Labels: r.Labels} }

// ForCorpus returns how unlabelled text is read.
func (r Reading) ForCorpus() Reading {
	r.Inputs.Options, r.Inputs.Numbers = nil, nil
	return Reading{Inputs: r.Inputs}
}

// table is an open source with its columns found.
type table struct {
	*datasets.Reader
	inputs          columns.Inputs
	answers         *columns.Answers // nil in a corpus
	time, group     *datasets.Column
	sampled         *datasets.Column // in an export of labels
	fitOnly         bool
	timeIsGuess     bool                   // the job names no time column, so one that cannot be read is no fault
	earlier         *classifier.Classifier // as in Input, or nil
	keepsUnlabelled bool
	blankIsNoAnswer bool // even among tags
}

func (r Reading) needs(fitOnly bool) []datasets.Need {
	needs := []datasets.Need{columns.NeedInputs(r.Inputs), columns.NeedAnswers(r.Labels), datasets.Named(r.Time, r.Group)}
	if isCorpus := len(r.Labels.Columns) == 0; isCorpus { // Its only column may have any name.
		return append(needs, datasets.All())
	}
	if fitOnly {
		return needs
	}
	if r.Time == "" {
		needs = append(needs, datasets.Times())
	}
	return append(needs, datasets.Named(StatusColumn, RoundColumn, SampledColumn))
}

// open finds the columns in a source. One whose rows only train needs no time, group or source of labels.
func (r Reading) open(ctx context.Context, source datasets.Source, fitOnly bool) (*table, error) {
	reader, err := datasets.Open(ctx, source, r.needs(fitOnly)...)
	if err != nil {
		return nil, err
	}
	t := &table{Reader: reader, fitOnly: fitOnly}
	if err := t.find(r); err != nil {
		_ = reader.Close() // It was only read.
		return nil, err
	}
	return t, nil
}

func (t *table) find(r Reading) (err error) {
	if isCorpus := len(r.Labels.Columns) == 0; isCorpus {
		if len(t.Columns()) == 1 {
			r.Inputs.Text = t.Columns()
		}
		t.inputs, err = columns.FindInputs(t.Reader, r.Inputs, false)
		return err
	}
	if t.inputs, err = columns.FindInputs(t.Reader, r.Inputs, !t.fitOnly); err != nil {
		return err
	}
	answers, err := columns.FindAnswers(t.Reader, r.Labels, !t.fitOnly)
	if t.answers = &answers; err != nil {
		return err
	}
	if t.time, err = t.optional(r.Time, "--time"); err != nil {
		return err
	}
	if t.group, err = t.optional(r.Group, "--group"); err == nil && !t.fitOnly && t.isExport() {
		t.sampled, err = t.optional(SampledColumn, "")
	}
	return err
}

func (t *table) optional(name, flag string) (*datasets.Column, error) {
	if name == "" || t.fitOnly && !t.Has(name) {
		return nil, nil
	}
	column, err := t.Find(name, flag)
	return &column, err
}

// findDates makes a table whose job names no time column read one all the same, to notice drift, and returns its name.
// Of several it takes the one with the latest dates, which is no date of birth or of signing up.
func (t *table) findDates() string {
	if t.time != nil || t.answers == nil || t.fitOnly {
		return ""
	}
	dated := t.TimeColumns()
	if len(dated) == 0 {
		return ""
	}
	t.time, t.timeIsGuess = &dated[0], true
	return t.Columns()[dated[0]]
}

// readBatch is a batch as it goes into a snapshot.
type readBatch struct {
	examples, unlabelled []datasets.Example
	numbers              []int // of the examples' rows
	positions            []int // of the examples in the batch
	remarks              []remark
	found                anonymize.Counts
}

// remark is something that the user should know about a row.
type remark struct {
	row  int
	what string // completes "3 rows ..."
}

func (r *readBatch) remarkIf(holds bool, row int, what string) {
	if holds {
		r.remarks = append(r.remarks, remark{row, what})
	}
}

// read anonymizes a batch, and keeps only its examples.
func (t *table) read(batch *datasets.Batch, preparer *classifier.Preparer) (readBatch, error) {
	answers := make([]columns.Answer, batch.Len())
	if t.answers != nil {
		answers = t.answers.Read(batch)
	}
	times, err := t.times(batch)
	if err != nil {
		return readBatch{}, err
	}
	inputs, err := t.inputs.Read(batch)
	if err != nil {
		return readBatch{}, err
	}
	groups := make([]string, batch.Len())
	if t.group != nil {
		groups = batch.Strings(*t.group)
	}
	read := readBatch{examples: make([]datasets.Example, 0, batch.Len()), found: anonymize.Counts{}}
	learned, chosen := t.learnedEarlier(preparer), t.chosen(batch)
	for i, input := range inputs {
		if t.blankIsNoAnswer && len(answers[i].Labels) == 0 {
			continue
		}
		if answers[i].Unusable != "" {
			read.remarks = append(read.remarks, remark{batch.Row(i), answers[i].Unusable})
			if t.keepsUnlabelled {
				row := preparer.Prepare(input, nil)
				read.unlabelled = append(read.unlabelled, datasets.Example{Text: row.Text, Options: row.Options, Time: times[i]})
			}
			continue
		}
		for _, label := range answers[i].Labels {
			if len(label) > LongestLabel {
				return readBatch{}, usererr.New("row %d has a label of more than %d bytes", batch.Row(i), LongestLabel).
					Then("check that --label names the labels, and not free text")
			}
		}
		row, undated := preparer.Prepare(input, read.found), t.time != nil && !t.timeIsGuess && times[i] == 0
		read.remarkIf(undated, batch.Row(i), "used only for fitting, for having no time")
		read.remarkIf(chosen[i], batch.Row(i), "chosen by the labelling loop for being hard, and so no part of the random sample")
		read.remarkIf(answers[i].Padded, batch.Row(i), "with spaces around the label, which are ignored")
		read.remarkIf(t.answers != nil && strings.TrimSpace(row.Text) == "", batch.Row(i), "with no text to learn from")
		read.numbers, read.positions = append(read.numbers, batch.Row(i)), append(read.positions, i)
		read.examples = append(read.examples, datasets.Example{
			Text: row.Text, Options: row.Options, Labels: answers[i].Labels, Unit: unitOf(groups[i], row.Text, row.Options), Time: times[i],
			FitOnly: t.fitOnly || undated || chosen[i] || learned(input, row), Chosen: chosen[i],
		})
	}
	return read, nil
}

// learnedEarlier returns a function, for one goroutine, that tells the rows that the earlier classifier learned from.
func (t *table) learnedEarlier(preparer *classifier.Preparer) func(classifier.Input, family.Row) bool {
	if t.earlier == nil {
		return func(classifier.Input, family.Row) bool { return false }
	}
	recognizer := t.earlier.NewRecognizer()
	return func(input classifier.Input, row family.Row) bool {
		if t.earlier.Learned.Has(classifier.HashOf(row)) {
			return false // It is known by its hash, as any other row would be.
		}
		text, found := preparer.Find(input)
		return recognizer.Learned(text, found, row.Options)
	}
}

func (t *table) times(batch *datasets.Batch) ([]int64, error) {
	micros := make([]int64, batch.Len())
	if t.time == nil {
		return micros, nil
	}
	times, err := batch.Times(*t.time)
	if err != nil && t.timeIsGuess {
		return micros, nil
	}
	for i, when := range times {
		if !when.IsZero() {
			micros[i] = when.UnixMicro()
		}
	}
	return micros, err
}

// unitOf hashes a row's group, or else its normalized text and options; it is 0 for a blank text with no group.
// Roles follow from it, so it must never change: rows that one version held out would train the next.
func unitOf(group, text string, options []string) uint64 {
	if group = strings.TrimSpace(group); group != "" {
		return xxh3.HashString("group\x1f" + group)
	}
	return classifier.HashOf(family.Row{Text: text, Options: options})
}

// contentHash covers all that an example holds.
func contentHash(example *datasets.Example) uint64 {
	seed := Mix(example.Unit) ^ uint64(example.Time)
	if example.FitOnly {
		seed = Mix(seed + 1 + uint64(metrics.Indicator(example.Chosen)))
	}
	return classifier.ExtendHash(classifier.ExtendHash(xxh3.HashStringSeed(example.Text, seed), example.Options), example.Labels)
}

// Mix is SplitMix64's finalizer: it turns related numbers into unrelated ones.
func Mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// TextHash is the hash by which classifier.Learned knows an example: of its text and options, whatever its group.
func TextHash(example *datasets.Example) uint64 { return unitOf("", example.Text, example.Options) }

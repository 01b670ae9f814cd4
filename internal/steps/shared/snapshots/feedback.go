package snapshots

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/metrics"
)

// FeedbackCounts says what became of the rows of feedback.
type FeedbackCounts struct {
	Rows    int `json:"rows"`
	Answers int `json:"answers"` // from people
	Sampled int `json:"sampled"` // the answers that are a random sample of the rows, and so can be held out
}

// gatheredFeedback holds the answers back, since which of them are a sample is known only after the last row.
type gatheredFeedback struct {
	*snapshotWriter
	answers   gathered
	positions []int // of each answer among the routes
	routes    []routed
	traffics  []traffic
	versions  map[string]int32
	byID      map[string]int // the position of each row of a log
}

// addFeedback adds people's answers to the snapshot. Those that are not in a random sample of the traffic are Chosen.
func (w *snapshotWriter) addFeedback(ctx context.Context, env steps.Env, scratch string, preparer *classifier.Preparer) error {
	f := &gatheredFeedback{snapshotWriter: w, versions: map[string]int32{}, byID: map[string]int{}}
	if err := f.answers.Create(scratch); err != nil {
		return err
	}
	defer f.answers.Close()
	for _, source := range w.in.Feedback.FeedbackSources() {
		if err := f.read(ctx, env, source, preparer); err != nil {
			return err
		}
	}
	countTraffic(f.traffics, f.routes)
	if err := f.findAutomation(ctx, env); err != nil {
		return err
	}
	return f.moveAnswers()
}

func (f *gatheredFeedback) read(ctx context.Context, env steps.Env, source datasets.Source, preparer *classifier.Preparer) error {
	t, err := f.in.Reading.openFeedback(ctx, f.in.Feedback, source)
	if err != nil {
		return err
	}
	defer t.Close()
	if t.answers != nil {
		f.Dates = cmp.Or(f.Dates, t.findDates())
	}
	work := func(batch *datasets.Batch) (feedbackBatch, error) { return t.readFeedback(batch, preparer) }
	consume := func(read feedbackBatch) error { return f.take(source.String(), t.sourced, read) }
	err = steps.MapBatches(ctx, env.Host, t.Reader, func() steps.Worker[feedbackBatch] { return work }, consume)
	f.Notes = append(f.Notes, t.Notes()...)
	return err
}

func (f *gatheredFeedback) take(source string, sourced bool, read feedbackBatch) error {
	first := len(f.routes)
	for i, row := range read.written {
		if id := strings.TrimSpace(read.ids[i]); id != "" {
			if _, twice := f.byID[id]; twice {
				continue
			}
			f.byID[strings.Clone(id)] = len(f.routes)
		}
		f.routes = append(f.routes, f.routeOf(row, source))
	}
	read.remarks = slices.DeleteFunc(read.remarks, func(r remark) bool { return r.what == columns.NoLabel || r.what == columns.NotByHuman })
	var answers []datasets.Example
	for i, example := range read.examples {
		position, known := first+read.positions[i], true
		if read.written == nil {
			position, known = f.byID[strings.TrimSpace(read.ids[read.positions[i]])]
		}
		if !known {
			read.remarks = append(read.remarks, remark{read.numbers[i], "left out for having an id that the feedback lacks"})
			continue
		}
		row := &f.routes[position]
		row.answered, f.traffics[row.version].unsourced = true, f.traffics[row.version].unsourced || !sourced
		answers, f.positions = append(answers, example), append(f.positions, position)
	}
	return usererr.First(f.note(source, read.readBatch), f.answers.add(answers, hashSums{}))
}

// routeOf takes a table that names no version as the work of one.
func (f *gatheredFeedback) routeOf(written scoring.WrittenRow, source string) routed {
	name := cmp.Or(written.Version, source)
	version, seen := f.versions[name]
	if !seen {
		name, version = strings.Clone(name), int32(len(f.traffics))
		f.versions[name], f.traffics = version, append(f.traffics, traffic{name: name})
	}
	row := routed{version: version, predicted: answerKey(written.Predicted)}
	if !math.IsNaN(written.Confidence) {
		row.confidence = float32(written.Confidence)
	}
	switch {
	case written.Decision == scoring.Review:
		row.route = reviewed
	case written.Decision == scoring.Auto && written.SpotCheck:
		row.route = spotted
	case written.Decision == scoring.Auto:
		row.route = unchecked
	}
	return row
}

// answerKey is the same for the same labels, in any order, as predict joins them.
func answerKey(joined string) (key uint32) {
	for label := range strings.SplitSeq(joined, "|") {
		key += uint32(xxh3.HashString(classifier.Fold(label)))
	}
	return key
}

// findAutomation tells a version that automates nothing from one whose automatic rows were left out of the table.
// If the store no longer has it, the other versions' rows show whether the tables are whole.
func (f *gatheredFeedback) findAutomation(ctx context.Context, env steps.Env) error {
	whole := slices.ContainsFunc(f.traffics, func(t traffic) bool { return !t.isFiltered() })
	for i := range f.traffics {
		t := &f.traffics[i]
		if t.rows[unchecked].rows+t.rows[spotted].rows > 0 {
			continue
		}
		version, err := env.Store.Resolve(ctx, t.name)
		if err != nil && !usererr.Is(err) {
			return err
		}
		promise, known := version.Metrics["promise"]
		t.automatesNothing = known && promise == 0 || !known && whole && strings.Contains(t.name, "@")
	}
	return nil
}

// moveAnswers moves the answers into the snapshot.
func (f *gatheredFeedback) moveAnswers() error {
	file, err := f.answers.Reopen()
	if err != nil {
		return err
	}
	// Without a source of labels, a blank may be no answer or no tag, and a sample would lack the rows with no tag.
	blanksUnclear := f.untagged && slices.ContainsFunc(f.traffics, func(t traffic) bool { return t.unsourced })
	counts, positions := &FeedbackCounts{Rows: len(f.routes)}, f.positions
	for number := range file.Blocks() {
		block, err := file.Block(number)
		if err != nil {
			return err
		}
		kept := block[:0]
		for i, example := range block {
			row := f.routes[positions[i]]
			t := &f.traffics[row.version]
			if t.isPrefilled() && row.route != reviewed && f.mayBeTheModels(&example, row) {
				continue
			}
			example.Chosen = example.FitOnly || blanksUnclear || !t.samples(row, drawOf(&example, row))
			example.FitOnly, counts.Sampled = example.Chosen, counts.Sampled+int(metrics.Indicator(!example.Chosen))
			kept = append(kept, example)
		}
		positions, counts.Answers = positions[len(block):], counts.Answers+len(kept)
		if err := f.labelled.add(kept, sumHashes(kept)); err != nil {
			return err
		}
	}
	f.Feedback, f.Notes = counts, append(f.Notes, f.describe(*counts, blanksUnclear)...)
	return nil
}

func (f *gatheredFeedback) mayBeTheModels(example *datasets.Example, row routed) bool {
	labels := example.Labels
	if !f.in.Reading.Labels.MultiLabel {
		labels = labels[len(labels)-1:]
	}
	return row.predicted == answerKey("") || row.predicted == answerKey(strings.Join(labels, "|"))
}

// drawOf returns a number from 0 to 1 that follows from the text, so that a row keeps its role from night to night, and
// copies are sampled together as spot checks are. Blank texts have only their time and confidence to differ by.
func drawOf(example *datasets.Example, row routed) float64 {
	hash := TextHash(example)
	if hash == 0 {
		hash = classifier.ExtendHash(uint64(example.Time)^uint64(math.Float32bits(row.confidence)), example.Options)
	}
	return float64(Mix(^hash)>>11) / (1 << 53) // A row's fold follows from mix(hash).
}

func (f *gatheredFeedback) describe(counts FeedbackCounts, blanksUnclear bool) []string {
	notes := []string{fmt.Sprintf("Of %s rows of feedback, people answered %s. Of those, %s are a random sample, which also calibrates.",
		report.Count(counts.Rows), report.Count(counts.Answers), report.Count(counts.Sampled))}
	if blanksUnclear {
		return append(notes, "Feedback only trains, since a blank may mean no answer or no tag. Tell them apart with label_source.")
	}
	var prefilled, filtered, unanswered []string
	for _, t := range f.traffics {
		switch {
		case t.isPrefilled():
			prefilled = append(prefilled, t.name)
		case t.isFiltered():
			filtered = append(filtered, t.name)
		case t.sampleShare() == 0:
			unanswered = append(unanswered, t.name)
		}
	}
	return slices.Concat(notes,
		finding(prefilled, "Most automatic rows of %s have a label, which may be the model's own. Of those, only corrections train, "+
			"and no row calibrates. Leave the label blank where no person answered, or set label_source."),
		finding(filtered, "The feedback on %s only trains, since it lacks the automatic rows. Give every row that was scored."),
		finding(unanswered, "The feedback on %s only trains, since it has no answer to a spot check, or none to a third of the reviews."))
}

// feedbackTable is an open table that has decisions, or answers, or both.
type feedbackTable struct {
	table
	written *scoring.Written // nil if it has only answers
	id      datasets.Column  // which joins the two, if they are apart
	sourced bool             // it says who gave each label
}

// openFeedback opens one of the feedback's sources. It may be empty, as on the first night.
func (r Reading) openFeedback(ctx context.Context, feedback job.Feedback, source datasets.Source) (*feedbackTable, error) {
	decides := source != feedback.Checked
	answers := !decides || feedback.Checked.Path == ""
	var needs []datasets.Need
	if decides {
		needs = append(needs, scoring.NeedWritten())
	}
	if answers {
		needs = append(needs, r.needs(false)...)
	}
	reader, err := datasets.OpenMaybeEmpty(ctx, source, append(needs, datasets.Named(feedback.JoinColumn()))...)
	if err != nil {
		return nil, err
	}
	t := &feedbackTable{table: table{Reader: reader}, id: steps.Absent}
	t.sourced = r.Labels.SourceColumn != "" && reader.Has(r.Labels.SourceColumn)
	if feedback.Checked.Path != "" {
		t.id, err = reader.Find(feedback.JoinColumn(), "--id")
	}
	if decides && err == nil {
		t.written = new(scoring.Written)
		*t.written, err = scoring.FindWritten(reader, "decision", "spot_check")
	}
	if answers && err == nil {
		err = t.findAnswers(r)
	}
	if err != nil {
		_ = reader.Close() // It was only read.
		return nil, err
	}
	return t, nil
}

func (t *feedbackTable) findAnswers(r Reading) error {
	if text := r.Inputs.Text[0]; t.written != nil && !t.Has(text) && t.Has("id") {
		return usererr.New("the feedback has ids, and no column %q", text).
			Then("name the table of ids, texts and people's labels with --checked")
	}
	if t.blankIsNoAnswer = !t.sourced; !t.sourced {
		r.Labels.SourceColumn = ""
	}
	return t.find(r)
}

type feedbackBatch struct {
	readBatch
	written []scoring.WrittenRow
	ids     []string
}

func (t *feedbackTable) readFeedback(batch *datasets.Batch, preparer *classifier.Preparer) (read feedbackBatch, err error) {
	if read.ids = steps.Texts(batch, t.id); t.written != nil {
		read.written, err = t.written.Read(batch)
	}
	if t.answers != nil && err == nil {
		read.readBatch, err = t.read(batch, preparer)
	}
	return read, err
}

// checkFeedback finds a missing column, and feedback that was given as the data, where it would pass for a random sample.
func (r Reading) checkFeedback(ctx context.Context, spec job.Train) error {
	for _, source := range spec.FeedbackSources() {
		t, err := r.openFeedback(ctx, spec.Feedback, source)
		if err != nil {
			return err
		}
		_ = t.Close() // It was only read.
	}
	if len(spec.FeedbackTables) == 0 || spec.Data.Path == "" {
		return nil
	}
	t, err := r.open(ctx, spec.Data, false)
	if err != nil {
		return err
	}
	if t.Has("decision") && t.Has("spot_check") {
		err = usererr.New("%s is given as the labelled table, but its columns decision and spot_check show that it is feedback", spec.Data).
			Then("name the labelled table first, and this one after --feedback; if it is a random sample, remove those columns")
	}
	return usererr.First(err, t.Close())
}

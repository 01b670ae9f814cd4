package evaluate

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/metrics"
)

// comparer pairs two models' answers, as the promotion check does. A nil one compares nothing.
type comparer struct {
	ctx    context.Context
	models [2]comparedModel
	out    *datasets.Writer // nil unless the rows that differ are written
	remove func()
	result Compared
}

// comparedModel keeps a model's answers, and on disk the rows as it read them. Which of those it has learned from, or
// has learned a near-duplicate of, is known only after the last.
type comparedModel struct {
	*reader
	rows    snapshots.Spool
	answers []*registry.Answer
}

func destination(spec job.Evaluate) datasets.Destination {
	return datasets.Destination{Path: spec.Out, Input: spec.Data}
}

func newComparer(ctx context.Context, env steps.Env, spec job.Evaluate, models []*reader) (*comparer, error) {
	if len(models) == 1 {
		return nil, nil
	}
	folder, remove, err := env.Scratch()
	if err != nil {
		return nil, err
	}
	c := &comparer{ctx: ctx, remove: remove, result: Compared{Against: models[1].ID, Differences: &Differences{Out: spec.Out}}}
	c.result.MultiLabel = models[0].classifier().Task().MultiLabel
	for i := 0; i < len(c.models) && err == nil; i++ {
		c.models[i].reader = models[i]
		err = c.models[i].rows.Create(filepath.Join(folder, strconv.Itoa(i)))
	}
	if spec.Out != "" && err == nil {
		c.out, err = datasets.Create(ctx, destination(spec))
	}
	return c, err
}

func (c *comparer) close() {
	if c == nil {
		return
	}
	if c.out != nil {
		c.out.Abort()
	}
	for i := range c.models {
		c.models[i].rows.Close()
	}
	c.remove()
}

func (c *comparer) add(batch judgedBatch) error {
	if c == nil {
		return nil
	}
	var labelled, differing []int
	ours, theirs := batch.byModel[0], batch.byModel[1]
	for i := range batch.Len() {
		if ours.truths[i].Unusable != "" || theirs.truths[i].Unusable != "" {
			continue
		}
		if labelled = append(labelled, i); ours.answers[i].Given != theirs.answers[i].Given {
			differing = append(differing, i)
			c.addDifference(batch, i)
		}
	}
	for m, own := range batch.byModel {
		model := &c.models[m]
		model.answers = append(model.answers, steps.Pluck(labelled, func(i int) *registry.Answer { return &own.answers[i] })...)
		if err := model.rows.Add(steps.Pluck(labelled, func(i int) datasets.Example { return own.examples[i] })); err != nil {
			return err
		}
	}
	if c.out == nil {
		return nil
	}
	kept, err := datasets.KeepAll(batch.Batch).Take(differing)
	if err != nil {
		return err
	}
	return c.out.Write(kept, predictions("", ours, differing), predictions("against_", theirs, differing))
}

func (c *comparer) addDifference(batch judgedBatch, i int) {
	const mostListed = 100
	d, ours, theirs := c.result.Differences, batch.byModel[0], batch.byModel[1]
	d.Rows++
	d.Better += int(metrics.Indicator(ours.answers[i].Quality > theirs.answers[i].Quality))
	d.Worse += int(metrics.Indicator(ours.answers[i].Quality < theirs.answers[i].Quality))
	if len(d.First) == mostListed {
		return
	}
	d.First = append(d.First, report.Difference{
		Row: batch.Row(i), Label: strings.Clone(strings.Join(ours.truths[i].Labels, "|")), Text: metrics.Excerpt(ours.examples[i].Text),
		Predicted: answerOf(ours.Predictions[i]), Against: answerOf(theirs.Predictions[i]),
	})
}

func answerOf(p classifier.Prediction) string {
	if p.Path != nil {
		return strings.Join(p.Path, "|")
	}
	return strings.Join(p.Labels, "|")
}

// predictions returns one model's columns for some of a batch's rows.
func predictions(prefix string, j judged, rows []int) datasets.Values {
	return datasets.Join(
		datasets.Text(prefix+"predicted", steps.Pluck(rows, func(i int) string { return answerOf(j.Predictions[i]) })),
		datasets.Number(prefix+"confidence", steps.Pluck(rows, func(i int) float64 { return j.Predictions[i].Confidence })),
		datasets.Text(prefix+"decision", steps.Pluck(rows, func(i int) string { return scoring.Decision(&j.Predictions[i]) })))
}

func (c *comparer) finish() (Compared, error) {
	if c == nil {
		return Compared{}, nil
	}
	ours, theirs := &c.models[0], &c.models[1]
	if _, _, err := theirs.forgetLearned(c.ctx); err != nil {
		return Compared{}, err
	}
	units, rows, err := ours.forgetLearned(c.ctx)
	if err != nil {
		return Compared{}, err
	}
	var pairing registry.Pairing
	if err := pairing.AddAnswers(ours.classifier().Task(), units, rows, ours.answers, theirs.answers); err != nil {
		return Compared{}, err
	}
	if len(pairing.Rows) > 0 {
		c.result.Comparison = pairing.Compare()
	}
	if c.out != nil {
		err = c.out.Commit()
	}
	return c.result, err
}

// forgetLearned drops the answers to rows that the model has learned from, since those would flatter it.
func (m *comparedModel) forgetLearned(ctx context.Context) (*snapshots.Units, snapshots.Scan, error) {
	file, err := m.rows.Reopen()
	if err != nil {
		return nil, nil, err
	}
	rows := func(visit func(*datasets.Example) error) error { return usererr.First(ctx.Err(), file.Each(visit)) }
	units, err := snapshots.FindUnits(rows)
	if err != nil {
		return nil, nil, err
	}
	known, err := units.KnownTo(&m.classifier().Memory, rows, snapshots.RecognizedBy(m.classifier()))
	for i := range known {
		if known[i] {
			m.answers[i] = nil
		}
	}
	return units, rows, err
}

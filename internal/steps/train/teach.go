package train

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/sweep"
)

// sampleCorpus returns a random sample of the corpus's distinct texts. It leaves out the table's own: a student that had
// learned a held-out text from its teacher would look better on that row than on fresh ones.
func (in EncodeInput) sampleCorpus(ctx context.Context, env steps.Env, labelled []string) ([]string, error) {
	if in.Unlabelled == 0 {
		return nil, nil
	}
	type ranked struct {
		rank uint64
		text string
	}
	hashOf := func(text string) uint64 { return classifier.HashOf(family.Row{Text: text}) }
	known := map[uint64]bool{hashOf(""): true}
	for _, text := range labelled {
		known[hashOf(text)] = true
	}
	var sample []ranked
	trim := func() {
		slices.SortFunc(sample, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
		sample = slices.Compact(sample)
		sample = sample[:min(len(sample), in.Unlabelled)]
	}
	err := snapshots.EachExample(ctx, env, in.Corpus, func(example *datasets.Example) error {
		if !known[hashOf(example.Text)] {
			sample = append(sample, ranked{xxhash.Sum64String(example.Text), strings.Clone(example.Text)})
		}
		if len(sample) > 2*in.Unlabelled {
			trim()
		}
		return nil
	})
	trim()
	return steps.Pluck(sample, func(r ranked) string { return r.text }), err
}

// fitTrial fits a trial's recipe. If it has a teacher, that learns from the same rows, so that in a cross-fit no held-out
// label reaches the student, and then labels the corpus for it (Hinton et al. 2015, with hard labels).
func fitTrial(ctx context.Context, trial sweep.Trial, training family.Training) (family.Model, error) {
	if trial.Teacher == nil {
		return trial.Recipe.Fit(ctx, training)
	}
	teaching := training
	teaching.Host = fitting.Cores(training.Host.Threads())
	teacher, err := trial.Teacher.Fit(ctx, teaching)
	if err != nil {
		return nil, err
	}
	var examples family.InMemory
	for i := range training.Examples.Blocks() {
		block, err := training.Examples.Block(i)
		if examples = append(examples, block...); err != nil {
			return nil, err
		}
	}
	const rowsAtATime = 1024
	scorer, scores, blank := teacher.NewScorer(), make([]float32, rowsAtATime*teacher.Width()), make([]string, training.Task.Options)
	for texts := range slices.Chunk(training.Unlabelled, rowsAtATime) {
		rows := steps.Pluck(texts, func(text string) family.Row { return family.Row{Text: text, Options: blank} })
		if err := scorer.Score(ctx, rows, scores); err != nil {
			return nil, err
		}
		for i, row := range rows {
			own := scores[i*teacher.Width():][:teacher.Width()]
			examples = append(examples, family.Example{Row: row, Labels: []int32{int32(slices.Index(own, slices.Max(own)))}})
		}
	}
	rand.New(rand.NewPCG(training.Seed, 0)).Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
	training.Examples = examples
	return trial.Recipe.Fit(ctx, training)
}

package labelling

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/sluiceml/sluice/models/crowd"
)

// Training is what people's answers give a model.
type Training struct {
	Labels int // rows that have a label from a vote or from an expert
	// Sample is the rows of the random sample that have all their answers. None is left out for what those answers are:
	// a row in review has its leading label, and one that no label fits has crowd.NoneOfTheAbove.
	Sample []Item
	Chosen []Item // the other labelled rows
	Digest string // changes with any of them
}

// Training returns what the answers so far can teach.
func (p *Project) Training(ctx context.Context) (training Training, err error) {
	err = p.read(ctx, func(t *txn) { training = t.training() })
	return training, err
}

func (t *txn) training() Training {
	training, digest := Training{Labels: t.count(Reliable) + t.count(Ruled)}, sha256.New()
	for _, item := range all(t, (*Item).taskFields,
		selectTask+`WHERE state IN ('reliable', 'ruled') OR drawn > 0 AND state IN ('review', 'discarded') ORDER BY id`) {
		if item.State == Discarded {
			item.Label = crowd.NoneOfTheAbove
		} else if item.State == InReview && t.err == nil {
			for _, verdict := range crowd.New(t.votes(item.id)).Vote(t.quality.Rule()) {
				item.Label = verdict.Label
			}
		}
		if item.Drawn > 0 {
			training.Sample = append(training.Sample, item)
		} else {
			training.Chosen = append(training.Chosen, item)
		}
		digest.Write(fmt.Appendln(nil, item.id, item.Drawn, item.Label))
	}
	training.Digest = hex.EncodeToString(digest.Sum(nil)[:16])
	return training
}

// Outdated reports whether the latest round has been trained on, but has since been opened again or changed its labels.
func (p *Project) Outdated(ctx context.Context) (outdated bool, err error) {
	err = p.read(ctx, func(t *txn) {
		_, trained := t.latestResult()
		outdated = trained && t.pending() > 0 || t.labelsChanged()
	})
	return outdated, err
}

// latestResult returns that of the latest round that asked anything, if it has one.
func (t *txn) latestResult() (Result, bool) {
	return first(t, func(r *Result) []any { return []any{asJSON(r)} },
		`SELECT result FROM rounds WHERE number = ? AND number > 0 AND result IS NOT NULL`, t.round())
}

func (t *txn) labelsChanged() bool {
	last, trained := t.latestResult()
	if last.Digest == "" { // It is of format 1.
		return trained && last.Labels != t.training().Labels
	}
	return last.Digest != t.training().Digest
}

package snapshots

import (
	"context"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/classifier"
)

// VerdictMode says whether rows are decided as predict would, or as rows of the classifier's own table.
type VerdictMode bool

// The modes.
const (
	Live    VerdictMode = false
	HeldOut VerdictMode = true
)

// EachVerdict visits a classifier's verdict on each row, in order.
func EachVerdict(ctx context.Context, model *classifier.Classifier, rows Scan, mode VerdictMode,
	visit func(*datasets.Example, classifier.Verdict),
) error {
	const rowsAtATime = 4096
	decider, index := model.NewDecider(), classifier.NewIndex(model.Task())
	var waiting []*datasets.Example
	decide := func() error {
		defer func() { waiting = waiting[:0] }()
		visitOne := func(i int, verdict classifier.Verdict) { visit(waiting[i], verdict) }
		if mode == Live {
			return decider.Decide(ctx, steps.Pluck(waiting, AsRow), job.DefaultTop, visitOne)
		}
		own := steps.Pluck(waiting, func(e *datasets.Example) classifier.HeldOut { return AsHeldOut(e, index) })
		return decider.DecideHeldOut(ctx, own, job.DefaultTop, visitOne)
	}
	err := rows(func(example *datasets.Example) error {
		if waiting = append(waiting, example); len(waiting) < rowsAtATime {
			return nil
		}
		return decide()
	})
	if err != nil {
		return err
	}
	return decide()
}

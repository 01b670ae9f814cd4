package label

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/metrics"
)

// StopReason says why a loop with these finished rounds should end, or returns "".
func StopReason(spec job.Label, rounds []labelling.Result) string {
	switch last := rounds[len(rounds)-1]; {
	case meetsGoal(spec, last):
		return fmt.Sprintf("the goal of automating %s of rows is met", report.Percent(spec.Goal))
	case spec.Budget > 0 && last.Asked >= spec.Budget:
		return fmt.Sprintf("the budget of %d rows is spent", spec.Budget)
	case last.Round >= spec.Rounds:
		return fmt.Sprintf("round %d was the last", last.Round)
	case onPlateau(spec.Plateau, rounds):
		return "accuracy has reached a plateau"
	}
	return ""
}

// meetsGoal takes the labelled table's word only from a job that asks for no sample.
func meetsGoal(spec job.Label, last labelling.Result) bool {
	speaksForPool := last.CalibratedOn == labelling.OnSample || spec.Sample == 0
	keepsPromise := last.Promise > 0 && !last.PromiseBroken
	return spec.Goal > 0 && speaksForPool && keepsPromise && last.CoverageInterval.Low >= spec.Goal
}

// onPlateau needs evidence that accuracy has stopped rising, which a lack of evidence that it rises is not. More labels
// also bring a promise, and then more automatic rows, while accuracy stays as it is.
func onPlateau(plateau job.Plateau, rounds []labelling.Result) bool {
	last := rounds[len(rounds)-1]
	if plateau.Rounds == 0 || len(rounds) <= plateau.Rounds || last.RecentGain == nil {
		return false
	}
	before := rounds[len(rounds)-1-plateau.Rounds]
	automatesMore := last.RowsNeeded > 0 || last.Coverage-before.Coverage >= plateau.Gain
	return last.Labels > before.Labels && last.RecentGain.High < plateau.Gain && !automatesMore
}

// CompareInput names two models of a loop.
type CompareInput struct {
	Job     job.Train `json:"job"` // that made the later one
	Later   string    `json:"later"`
	Earlier string    `json:"earlier"`
}

// Compare bounds the later model's gain in accuracy, on the rows that measured it. It returns nil if the earlier model
// has been deleted, or no row is new to both.
func Compare(ctx context.Context, env steps.Env, in CompareInput) (_ *metrics.Interval, err error) {
	var contest registry.Contest
	if contest.Current, err = env.Store.Resolve(ctx, in.Earlier); usererr.Is(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if contest.New, err = env.Store.Resolve(ctx, in.Later); err != nil {
		return nil, err
	}
	rows, err := snapshotOf(ctx, env, in.Job, cmp.Or(in.Job.Test, in.Job.Data))
	if err != nil {
		return nil, err
	}
	contest.HeldOut = []store.Ref{rows}
	pairing, err := registry.PairClassifiers(ctx, env, contest)
	if err != nil || len(pairing.Rows) == 0 {
		return nil, err
	}
	var won, lost int
	for _, row := range pairing.Rows {
		if row.New.Quality > row.Current.Quality {
			won++
		} else if row.New.Quality < row.Current.Quality {
			lost++
		}
	}
	return new(pairedGain(won, lost, len(pairing.Rows))), nil
}

// pairedGain is the 95% interval of Bonett and Price (2012) for a difference of paired shares. It adds a row won and a
// row lost, so that a few rows on which two models agree do not pass for proof that they are equal.
func pairedGain(won, lost, rows int) metrics.Interval {
	const standardErrors = 1.96
	n := float64(rows + 2)
	up, down := float64(won+1)/n, float64(lost+1)/n
	gain := up - down
	reach := standardErrors * math.Sqrt((up+down-gain*gain)/n)
	return metrics.Interval{Low: max(gain-reach, -1), High: min(gain+reach, 1)}
}

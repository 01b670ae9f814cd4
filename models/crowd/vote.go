package crowd

import (
	"cmp"
	"slices"
)

// Rule is a voting rule. A label with more than half of the votes is reliable, and a tie never is.
type Rule struct {
	// Strict refuses a label that leads with exactly half of the votes, as in 2-1-1.
	Strict bool
	// Solo accepts one worker's answer. Otherwise a task needs two workers, since nothing checks a single answer.
	Solo bool
}

// rounding is the slack for sums of shared votes, such as three thirds.
const rounding = 1e-9

type count struct {
	label int32
	votes float64
}

// tally sums the votes for each label that has any, in the order of the labels.
func tally(ballots []ballot) []count {
	sorted := slices.Clone(ballots)
	slices.SortStableFunc(sorted, func(a, b ballot) int { return cmp.Compare(a.label, b.label) })
	var counts []count
	for i, b := range sorted {
		if i == 0 || b.label != sorted[i-1].label {
			counts = append(counts, count{label: b.label})
		}
		counts[len(counts)-1].votes += b.weight
	}
	return counts
}

// Vote applies rule to every task, in sorted order. The confidence is the label's share of the votes.
// A tie suggests the first of its labels in sorted order.
func (c *Crowd) Vote(rule Rule) []Verdict {
	verdicts := make([]Verdict, len(c.tasks))
	for task, ballots := range c.ballots {
		var first count
		var second, total float64
		for _, n := range tally(ballots) {
			total += n.votes
			if n.votes > first.votes+rounding {
				first, second = n, first.votes
			} else {
				second = max(second, n.votes)
			}
		}
		share, leads := first.votes/total, first.votes > second+rounding
		reliable := share > 0.5+rounding || (!rule.Strict && leads && share > 0.5-rounding)
		verdicts[task] = c.verdict(task, first.label, share, reliable && (rule.Solo || !hasOneWorker(ballots)))
	}
	return verdicts
}

func (c *Crowd) verdict(task int, label int32, confidence float64, reliable bool) Verdict {
	name := c.labels[label]
	return Verdict{Task: c.tasks[task], Label: name, Confidence: confidence, Reliable: reliable && name != NoneOfTheAbove}
}

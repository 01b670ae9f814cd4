package calibrate

import (
	"slices"

	"github.com/sluiceml/sluice/models/metrics"
)

// ManyCopies is how many rows of a table a text must have for its labels to stand on their own.
const ManyCopies = 10

// Table describes the whole table that calibration rows were drawn from. Its zero value is a table of them alone.
type Table struct {
	Rows int `json:"rows"`
	// Texts are those that have ManyCopies, or whose copies disagree. They are sorted by hash.
	Texts []RepeatedText `json:"texts,omitempty"`
	// Alike counts the rows of all other repeated texts.
	Alike []Answer `json:"alike,omitempty"`
}

// RepeatedText is a text that several rows have, with the same options.
type RepeatedText struct {
	Hash    uint64   `json:"hash"`
	Answers []Answer `json:"answers"`
	// Frequent marks a stock phrase. It is sure to come again, so its copies are held out one by one.
	Frequent bool `json:"frequent,omitempty"`
}

// Answer is a label or a set of tags, and how many rows have it.
type Answer struct {
	Labels []int32 `json:"labels"`
	Rows   int     `json:"rows"`
	// Chosen is how many of the rows are no random sample. They tell the text's answer, but not how often it comes.
	Chosen int `json:"chosen,omitempty"`
}

// AddAnswer counts more rows among a text's answers. It may change the given slice.
func AddAnswer(answers []Answer, more Answer) []Answer {
	at := slices.IndexFunc(answers, func(answer Answer) bool { return metrics.SameLabels(answer.Labels, more.Labels) })
	if at < 0 {
		return append(answers, more)
	}
	answers[at].Rows += more.Rows
	answers[at].Chosen += more.Chosen
	return answers
}

// Without returns a text's answers less one row with these labels, if there is one.
func Without(answers []Answer, labels []int32) (others []Answer) {
	for _, answer := range answers {
		if metrics.SameLabels(answer.Labels, labels) {
			answer.Rows--
		}
		if answer.Rows > 0 {
			others = append(others, answer)
		}
	}
	return others
}

func countRows(answers []Answer, labels []int32) (all, agreeing int) {
	for _, answer := range answers {
		if all += answer.Rows; metrics.SameLabels(answer.Labels, labels) {
			agreeing += answer.Rows
		}
	}
	return all, agreeing
}

// supports reports whether the labels of a text's copies allow one more copy to be given these automatically.
func (p *Policy) supports(copies []Answer, labels []int32) bool {
	all, agreeing := countRows(copies, labels)
	if len(p.Pools) == 0 || p.FewCopiesHeld && all < ManyCopies || float64(agreeing) < p.Pools[p.poolOf(labels)].Target*float64(all) {
		return false
	}
	return !slices.ContainsFunc(p.Guards, func(guard Guard) bool {
		return !guard.covers(labels) && slices.ContainsFunc(copies, func(a Answer) bool { return guard.covers(a.Labels) })
	})
}

// copyOutcome is how some rows of repeated texts would fare if they came again.
type copyOutcome struct {
	labels, truth []int32
	rows          float64
}

func (c copyOutcome) wrong() bool { return !metrics.SameLabels(c.labels, c.truth) }

// judgeCopies answers each row of a repeated text from the text's other rows, as a classifier that has learned the text
// will answer the next copy. Held-out rows cannot show that, since all copies of a text are held out together.
// It returns the rows that would be automatic, and counts them as if the table had only judged rows.
func (p *Policy) judgeCopies(table Table, judged int) (outcomes []copyOutcome) {
	share := float64(judged) / float64(max(table.Rows, judged, 1))
	for _, text := range table.Texts {
		for _, own := range text.Answers {
			others := Without(text.Answers, own.Labels)
			commonest := slices.MaxFunc(others, func(a, b Answer) int { return a.Rows - b.Rows }).Labels
			if !slices.Contains(commonest, metrics.Unknown) && p.supports(others, commonest) {
				outcomes = append(outcomes, copyOutcome{commonest, own.Labels, share * float64(own.Rows-own.Chosen)})
			}
		}
	}
	for _, alike := range table.Alike {
		if !p.FewCopiesHeld && !slices.Contains(alike.Labels, metrics.Unknown) {
			outcomes = append(outcomes, copyOutcome{alike.Labels, alike.Labels, share * float64(alike.Rows-alike.Chosen)})
		}
	}
	return outcomes
}

// fewCopiesMislead reports whether texts with few copies are filed so inconsistently that, answered from their earlier
// labels, they would use up a good part of the errors that the target allows.
func (p *Policy) fewCopiesMislead(table Table) bool {
	const shareOfAllowed, fewestErrors = 0.125, 4
	table.Texts = slices.DeleteFunc(slices.Clone(table.Texts), func(text RepeatedText) bool {
		all, _ := countRows(text.Answers, nil)
		return all > ManyCopies
	})
	allowed, excess := 1-p.Targets.Precision, 0.0
	for _, outcome := range p.judgeCopies(table, table.Rows) {
		excess += outcome.rows * (indicator(outcome.wrong()) - allowed)
	}
	return excess > max(shareOfAllowed*allowed*float64(table.Rows), fewestErrors)
}

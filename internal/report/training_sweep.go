package report

import (
	"cmp"
	"fmt"
	"slices"
)

func (t Training) sweepBlocks() []Block {
	var blocks []Block
	if len(t.Members) > 1 {
		members := Table{Columns: slices.Concat(Texts("Member", "Family"), Numbers("Weight", "Tuning "+t.Metric))}
		for _, member := range t.Members {
			members.Rows = append(members.Rows, []string{member.Name, member.Family, Decimal(member.Weight, 2), Percent(member.Score)})
		}
		blocks = append(blocks, Paragraph(fmt.Sprintf("%d models vote. On the tuning rows, "+
			"the vote's %s is %+.1f points from its best member's.",
			len(t.Members), t.Metric, 100*t.VoteGain)), members)
	}
	if len(t.Trials) == 0 {
		return blocks
	}
	trials := slices.SortedStableFunc(slices.Values(t.Trials), func(a, b Trial) int { return cmp.Compare(b.Score, a.Score) })
	table := Table{Columns: slices.Concat(Texts("Trial", "Family", "Settings"), Numbers("Tuning "+t.Metric), Texts("Outcome"))}
	for _, trial := range trials {
		score := "–"
		if trial.Score > 0 {
			score = Percent(trial.Score)
		}
		table.Rows = append(table.Rows, []string{trial.Name, trial.Family, trial.Settings, score, trial.Outcome})
	}
	return append(blocks, t.trialFigures(trials), table)
}

// trialFigures draws the first few of the trials, which come best first.
func (t Training) trialFigures(trials []Trial) Figures {
	const mostBars = 10
	scores := Bars{Axis: Axis{Label: "tuning " + t.Metric, Max: 1, Percent: true}}
	curves := XY{X: Axis{Label: "epoch", Whole: true}, Y: Axis{Label: "training loss"}}
	for _, trial := range trials {
		if trial.Score > 0 && len(scores.Bars) < mostBars {
			votes := slices.ContainsFunc(t.Members, func(member Member) bool { return member.Name == trial.Name })
			scores.Bars = append(scores.Bars, Bar{trial.Name, trial.Score, Percent(trial.Score), !votes})
		}
		if len(trial.Losses) > 0 && len(curves.Series) < len(palette) {
			epochs := make([]float64, len(trial.Losses))
			for i := range epochs {
				epochs[i] = float64(i + 1)
			}
			curves.Series = append(curves.Series, Series{Name: trial.Name, X: epochs, Y: trial.Losses})
		}
	}
	var figures Figures
	if len(scores.Bars) > 1 {
		figures = append(figures, Figure{Title: "Best trials", Caption: "Members of the vote are blue.", Chart: scores})
	}
	if len(curves.Series) > 0 {
		figures = append(figures, Figure{Title: "Learning curves", Chart: curves})
	}
	return figures
}

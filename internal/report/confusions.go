package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/models/metrics"
)

// ConfusionTable lists pairs of a true label and the one that was given instead.
func ConfusionTable(confusions []metrics.Confusion) Table {
	table := Table{Columns: slices.Concat(Texts("Labelled", "Predicted"), Numbers("Rows"))}
	for _, pair := range confusions {
		table.Rows = append(table.Rows, []string{pair.Truth, pair.Predicted, Count(pair.Rows)})
	}
	return table
}

// quoted shows a row's text on one line.
func quoted(text string) string { return "“" + strings.Join(strings.Fields(text), " ") + "”" }

func (p Performance) confusionBlocks() []Block {
	if len(p.Result.Confusions) == 0 {
		return nil
	}
	table := ConfusionTable(p.Result.Confusions)
	table.Columns = append(table.Columns, Texts("Examples")...)
	for i, pair := range p.Result.Confusions {
		var examples []string
		for _, example := range pair.Examples {
			examples = append(examples, quoted(example))
		}
		table.Rows[i] = append(table.Rows[i], strings.Join(examples, "\n"))
	}
	about := "Examples appear as the model saw them, after any anonymization."
	if p.Blank > 0 {
		about += fmt.Sprintf(" The %s rows with no text are left out here.", Count(p.Blank))
	}
	return []Block{Paragraph(about), table}
}

// MergeAdvice says in a sentence what the best of some merges would gain, or returns "" if there is none.
func MergeAdvice(merges []metrics.Merge) string {
	if len(merges) == 0 {
		return ""
	}
	return fmt.Sprintf("Merging %q into %q would automate about %s more of the rows; the report says how.",
		merges[0].From, merges[0].Into, Percent(merges[0].CoverageGain))
}

func (p Performance) mergeBlocks() []Block {
	if len(p.Result.Merges) == 0 {
		return nil
	}
	table := Table{Columns: slices.Concat(Texts("Merge", "Into"), Numbers("Rows confused", "More rows automatic"))}
	for _, merge := range p.Result.Merges {
		table.Rows = append(table.Rows, []string{merge.From, merge.Into, Count(merge.Confused), "about " + Percent(merge.CoverageGain)})
	}
	best := p.Result.Merges[0]
	return []Block{
		Paragraph("If the same people handle both classes of a pair, or could not tell them apart either, make them one. " +
			"Each gain is an estimate for that merge alone, as a share of all rows at the same precision."),
		table,
		Paragraph("To merge the first pair, train again with this in the job file:"),
		Code(fmt.Sprintf("label_map:\n  %q: %q", best.From, best.Into)),
	}
}

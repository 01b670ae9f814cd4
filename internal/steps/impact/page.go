package impact

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sluiceml/sluice/internal/report"
)

// listedLevels bounds a table of the report; the exported tables have every level.
const listedLevels = 200

func (s *analyzer) page(title, input string) report.Page {
	page := report.Page{Kind: "Impact report", Title: title, Answer: s.answer(), Input: input, Written: time.Now()}
	if s.Savings != nil {
		page.Lead = []report.Block{s.Savings.Facts()}
		page.Sections = []report.Section{s.Savings.section(), s.Savings.causeSection(), s.Savings.groupSection()}
	}
	if s.Effect != nil {
		page.Lead, page.Sections = []report.Block{s.Effect.Facts()}, s.Effect.sections()
	}
	for _, warning := range s.Warnings {
		page.Lead = append(page.Lead, report.Warning(warning))
	}
	if len(s.Notes) > 0 {
		page.Lead = append(page.Lead, report.List(s.Notes))
	}
	page.Sections = append(page.Sections,
		s.modelSection(),
		report.Section{Title: "How the groups differ", Blocks: []report.Block{s.groupFigures()}},
		report.Section{Title: "Residuals", Blocks: []report.Block{residualFigures(s.diagnostics)}})
	return page
}

func (s *Savings) section() report.Section {
	section := report.Section{Title: "Savings", Blocks: []report.Block{report.Paragraph(fmt.Sprintf(
		"Savings compare the total handle time with what the same conversations would have taken had nobody used %s. "+
			"They are usage times impact. Usage is how much it was used, with long conversations counting for more; impact is what each "+
			"unit of use saved.", s.subject()))}}
	if s.Unit != "" {
		section.Blocks = append(section.Blocks, report.Paragraph("Handle time is read as "+s.Unit+"."))
	}
	if len(s.Months) > 1 {
		section.Blocks = append(section.Blocks, monthFigures(s.Months))
	}
	section.Blocks = append(section.Blocks, s.Table("Month", s.Months))
	if len(s.ByTreatment) > 0 {
		section.Blocks = append(section.Blocks,
			report.Paragraph("Each treatment alone, with the others as they were. These need not add up to the total."),
			s.Table("Treatment", s.ByTreatment))
	}
	return section
}

func (s *Savings) causeSection() report.Section {
	return report.Section{Title: causeTitle, Blocks: []report.Block{
		s.naiveFigure(),
		report.Note(fmt.Sprintf("The savings are causal only if, among conversations that are alike in all that the model knows, "+
			"the use of %s has nothing to do with how long they would have taken anyway. If agents reach for it in the easy conversations "+
			"of an issue type, the savings are overstated; if in the hard ones, understated. "+
			"Only a randomized trial can rule that out.", s.subject())),
		s.Total.support(),
	}}
}

// weight orders levels by what they saved in all.
func (s Saving) weight() float64 {
	if s.Hours == nil {
		return s.Share.Estimate * float64(s.Rows)
	}
	return s.Hours.Estimate
}

func (s *Savings) groupSection() report.Section {
	section := report.Section{Title: "Where the time was saved"}
	for _, group := range s.Groups {
		levels := slices.Clone(group.Levels)
		slices.SortStableFunc(levels, func(a, b Saving) int { return cmp.Compare(b.weight(), a.weight()) })
		summary := fmt.Sprintf("By %s: all %d", group.Group, len(levels))
		if len(levels) > listedLevels {
			summary = fmt.Sprintf("By %s: the %d of %s that saved the most (--out writes them all)", group.Group, listedLevels,
				report.Count(len(levels)))
			levels = levels[:listedLevels]
		}
		section.Blocks = append(section.Blocks, levelFigure(group.Group, group.Levels, s.Overall),
			report.Details{Summary: summary, Blocks: []report.Block{s.Table(group.Group, levels)}})
	}
	return section
}

func (s *analyzer) modelSection() report.Section {
	section := report.Section{Title: "The model", Blocks: []report.Block{s.FitFacts(), FixedTable(s.Fixed), s.RandomTable()}}
	if formula, fixed := s.WithHabits(); formula != s.Formula {
		why := report.Paragraph("A mixed model shrinks each group towards the average, so part of what sets an agent apart can " +
			"still be charged to a feature that such agents favour. The estimate therefore comes from the same model with each " +
			"group's mean usage added.")
		section.Blocks = append(section.Blocks, report.Details{
			Summary: "The estimate also adjusts for habits of use",
			Blocks:  []report.Block{why, report.Facts{{Name: "Formula", Value: formula}}, FixedTable(fixed)},
		})
	}
	return section
}

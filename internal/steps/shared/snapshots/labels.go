package snapshots

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
)

// LabelCounts counts a table's answers, and makes its classes of them.
type LabelCounts struct {
	Described int // rows that come from a codebook
	labels    classifier.Labels
	spellings map[string]map[string]int // by folded label: the rows with each way of writing it
	classes   map[string]*classCount    // by classifier.PathKey
	Rows      int
	untagged  int
	severally int // rows with more than one tag
}

type classCount struct {
	path []string
	rows int
}

// NewLabelCounts has counted no row.
func NewLabelCounts(labels classifier.Labels) *LabelCounts {
	return &LabelCounts{labels: labels, spellings: map[string]map[string]int{}, classes: map[string]*classCount{}}
}

// pathsOf returns the path of each class that an answer names.
func (c *LabelCounts) pathsOf(answer []string) [][]string {
	if !c.labels.MultiLabel {
		return [][]string{answer}
	}
	return slices.Collect(slices.Chunk(answer, 1))
}

// Add counts one row, unless the labels pass their limit.
func (c *LabelCounts) Add(answer []string) error {
	c.Rows++
	if len(answer) == 0 {
		c.untagged++
	} else if len(answer) > 1 {
		c.severally++
	}
	for _, label := range answer {
		folded := classifier.Fold(label)
		ways := c.spellings[folded]
		if ways == nil {
			ways = map[string]int{}
			c.spellings[strings.Clone(folded)] = ways
		}
		ways[strings.Clone(label)]++ // Assigning replaces the key, which must not hold on to the block.
	}
	for _, path := range c.pathsOf(answer) {
		c.class(path).rows++
	}
	if len(c.classes) > MostClasses {
		return c.labelsError(fmt.Sprintf("has more than %d different labels", MostClasses))
	}
	return nil
}

func (c *LabelCounts) class(path []string) *classCount {
	key := classifier.PathKey(path...)
	if c.classes[key] == nil {
		count := &classCount{}
		for _, label := range path {
			count.path = append(count.path, strings.Clone(label))
		}
		c.classes[strings.Clone(key)] = count
	}
	return c.classes[key]
}

func (c *LabelCounts) column() string { return c.labels.Columns[len(c.labels.Columns)-1] }

func (c *LabelCounts) name() string { return fmt.Sprintf("the column %q", c.column()) }

// Check refuses labels that no classifier could be learned from.
func (c *LabelCounts) Check() error {
	const fewestRowsToJudge = 50
	switch {
	case len(c.classes) == 0:
		return usererr.New("%s has no label in any row", c.name()).Then("check that it is the right column")
	case len(c.classes) == 1 && c.untagged == 0:
		return usererr.New("%s has only one class, so there is nothing to tell apart", c.name()).
			Then("add rows of other classes, or check that it is the right column")
	case c.Rows-c.Described >= fewestRowsToJudge && len(c.classes) >= c.Rows && !c.labels.MultiLabel:
		return c.labelsError("has a different label in every row")
	}
	return c.checkSeparator()
}

// checkSeparator refuses tags that seem to be joined by something other than "|", as each such set would become one tag.
func (c *LabelCounts) checkSeparator() error {
	if !c.labels.MultiLabel || c.labels.Separator != "" || c.severally > 0 {
		return nil
	}
	for _, separator := range []string{",", ";", " "} {
		for label := range c.spellings {
			if strings.Contains(label, separator) {
				return usererr.New("no row of %s has tags joined by \"|\", but some hold %q", c.name(), separator).
					Then("if that separates tags add --separator '%s'; if it is part of a tag add --separator '|'", separator)
			}
		}
	}
	return nil
}

// spelling returns the commonest way of writing a label.
func (c *LabelCounts) spelling(label string) string {
	ways := c.spellings[classifier.Fold(label)]
	most := 0
	for _, way := range slices.Sorted(maps.Keys(ways)) {
		if ways[way] > most {
			label, most = way, ways[way]
		}
	}
	return label
}

// Task returns the classes, in an order that follows from their names alone.
func (c *LabelCounts) Task() calibrate.Task {
	task := calibrate.Task{MultiLabel: c.labels.MultiLabel, AllowEmpty: c.untagged > 0, Stages: c.labels.Columns}
	leaves := map[string]int{}
	for _, class := range c.classes {
		leaves[classifier.Fold(class.path[len(class.path)-1])]++
	}
	for _, key := range slices.Sorted(maps.Keys(c.classes)) {
		var path []string
		for _, label := range c.classes[key].path {
			path = append(path, c.spelling(label))
		}
		name := path[len(path)-1]
		if leaves[classifier.Fold(name)] > 1 { // such as "other" under several parents
			name = strings.Join(path, columns.PathSeparator)
		}
		task.Classes = append(task.Classes, name)
		if len(task.Stages) > 1 {
			task.Paths = append(task.Paths, path)
		}
	}
	return task
}

// Notes returns what the user should know about the labels.
func (c *LabelCounts) Notes() []string {
	var notes, merged []string
	for _, folded := range slices.Sorted(maps.Keys(c.spellings)) {
		if ways := c.spellings[folded]; len(ways) > 1 {
			merged = append(merged, strings.Join(slices.Sorted(maps.Keys(ways)), " = "))
		}
	}
	if len(merged) > 0 {
		notes = append(notes, "Labels that differ only in case, or as 2 and 2.0 do, were merged: "+someOf(merged)+".")
	}
	if c.untagged > 0 {
		notes = append(notes, fmt.Sprintf("%d rows have no tag, and teach the model that none applies. "+
			"Remove them if they are merely unlabelled.", c.untagged))
	}
	return append(notes, c.measurementNotes()...)
}

// someOf lists the first few items.
func someOf(items []string) string {
	const shown = 5
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}

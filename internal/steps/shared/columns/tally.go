package columns

import (
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/metrics"
)

// Tally counts a classifier's verdicts against the answers in a table.
type Tally struct {
	*metrics.Tally
	index    classifier.Index
	model    *classifier.Classifier
	by       []string
	segments []metrics.SegmentTally // for each of those columns
	unknown  map[string]int32       // labels that the classifier lacks, by key
}

// MostSegments is how many values a column may have for figures to be given by each.
const MostSegments = 1000

// NewTally returns an empty tally, which also gives figures by the values of some columns.
func NewTally(model *classifier.Classifier, by []string) *Tally {
	return &Tally{
		Tally: metrics.NewTally(model.Task().Classes), index: classifier.NewIndex(model.Task()), model: model,
		by: by, segments: make([]metrics.SegmentTally, len(by)), unknown: map[string]int32{},
	}
}

// Decided copies what a tally needs of a verdict.
func Decided(verdict classifier.Verdict) metrics.Row {
	return metrics.Row{
		Probabilities: steps.Pluck(verdict.Suggestions, func(class int32) float32 { return verdict.Probabilities[class] }),
		Held:          verdict.Reason.IsHold(),
		Predicted:     slices.Clone(verdict.Labels),
		Suggestions:   slices.Clone(verdict.Suggestions),
		Confidence:    verdict.Confidence,
		Auto:          verdict.Auto,
		Blank:         strings.TrimSpace(verdict.Row.Text) == "",
		Text:          verdict.Row.Text,
	}
}

// Count adds one decided row with its cleaned answer, and its value in each of the tally's columns.
func (t *Tally) Count(row metrics.Row, answer, values []string) {
	row.Truth, row.Predicted, row.Suggestions = t.index.Classes(answer), t.merge(row.Predicted), t.merge(row.Suggestions)
	for i, class := range row.Truth {
		if class >= 0 {
			continue
		}
		label := strings.Join(answer, PathSeparator)
		if t.model.Task().MultiLabel {
			label = answer[i]
		}
		key := classifier.Fold(strings.Clone(label))
		if _, seen := t.unknown[key]; !seen {
			t.unknown[key] = t.Index(strings.Clone(label))
		}
		row.Truth[i] = t.unknown[key]
	}
	t.Add(row)
	for column := range t.segments {
		if segments := &t.segments[column]; segments.Len() <= MostSegments {
			segments.Add(classifier.Fold(values[column]), strings.TrimSpace(values[column]), row)
		}
	}
}

// Overflowing returns the first column with more than MostSegments values, or "". Result leaves out such columns.
func (t *Tally) Overflowing() string {
	for column, name := range t.by {
		if t.segments[column].Len() > MostSegments {
			return name
		}
	}
	return ""
}

// Result returns every figure, with the segments and the suggested merges.
func (t *Tally) Result() metrics.Result {
	result := t.Tally.Result()
	result.By = metrics.Segments{}
	for column, name := range t.by {
		if t.segments[column].Len() <= MostSegments {
			result.By[name] = t.segments[column].Result(t.model.Promised())
		}
	}
	task, target := t.model.Task(), t.model.Text.Promise.Target
	if task.MultiLabel || len(task.Classes) <= 2 {
		return result
	}
	// A promise keeps some way above its target. Where a few rows were all right, they overstate how far.
	precision := min(max(result.Summary.AutoPrecision, target), (1+target)/2)
	result.Merges = t.Merges(precision, func(a, b int32) bool {
		if int(max(a, b)) >= len(task.Classes) {
			return false
		}
		// The key label_map renames a label, so in a cascade it can join only siblings.
		parents := func(class int32) []string { return task.Paths[class][:len(task.Paths[class])-1] }
		return task.Paths == nil || slices.Equal(parents(a), parents(b))
	})
	return result
}

// merge rewrites classes in place as answers name them, with none twice.
func (t *Tally) merge(classes []int32) []int32 {
	merged := classes[:0]
	for _, class := range classes {
		if class = t.index.Merged(class); !slices.Contains(merged, class) {
			merged = append(merged, class)
		}
	}
	return merged
}

// UnknownLabels returns how many different labels were counted that the classifier lacks.
func (t *Tally) UnknownLabels() int { return len(t.unknown) }

// PathSeparator joins the stages of a cascade's path where it is shown as one name.
const PathSeparator = " > "

package columns

import (
	"slices"
	"strings"

	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/metrics"
)

// Tally counts a classifier's verdicts against the answers in a table.
type Tally struct {
	*metrics.Tally
	index      classifier.Index
	multiLabel bool
	unknown    map[string]int32 // labels that the classifier lacks, by key
}

// NewTally returns an empty tally.
func NewTally(task calibrate.Task) *Tally {
	return &Tally{Tally: metrics.NewTally(task.Classes), index: classifier.NewIndex(task), multiLabel: task.MultiLabel, unknown: map[string]int32{}}
}

// Decided copies what a tally needs of a verdict.
func Decided(verdict classifier.Verdict) metrics.Row {
	return metrics.Row{
		Predicted:   slices.Clone(verdict.Labels),
		Suggestions: slices.Clone(verdict.Suggestions),
		Confidence:  verdict.Confidence,
		Auto:        verdict.Auto,
		Blank:       strings.TrimSpace(verdict.Row.Text) == "",
		Text:        verdict.Row.Text,
	}
}

// Count adds one decided row with its cleaned answer.
func (t *Tally) Count(row metrics.Row, answer []string) {
	row.Truth, row.Predicted, row.Suggestions = t.index.Classes(answer), t.merge(row.Predicted), t.merge(row.Suggestions)
	for i, class := range row.Truth {
		if class >= 0 {
			continue
		}
		label := strings.Join(answer, PathSeparator)
		if t.multiLabel {
			label = answer[i]
		}
		key := classifier.Fold(strings.Clone(label))
		if _, seen := t.unknown[key]; !seen {
			t.unknown[key] = t.Index(strings.Clone(label))
		}
		row.Truth[i] = t.unknown[key]
	}
	t.Add(row)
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

package classifier

import (
	"slices"
	"strings"

	"github.com/sluiceml/sluice/models/calibrate"
)

// Labels says where a table keeps its answers, so that later tables are read as the training table was.
type Labels struct {
	Columns    []string          `json:"columns"` // one, or a cascade's from coarse to fine
	MultiLabel bool              `json:"multi_label,omitempty"`
	Separator  string            `json:"separator,omitempty"` // between tags; "" means "|"
	Map        map[string]string `json:"map,omitempty"`       // renames labels; one that becomes "" is dropped
	// If SourceColumn is set, only rows in which it has one of the values in People count as labelled.
	SourceColumn string   `json:"source_column,omitempty"`
	People       []string `json:"people,omitempty"`
}

// SameForm reports whether both give one label, both tags, or both a cascade of as many stages.
func (l Labels) SameForm(other Labels) bool {
	return l.MultiLabel == other.MultiLabel && len(l.Columns) == len(other.Columns)
}

// Cleaner returns the function that turns a row's label cells, or its tags, into its answer: trimmed and renamed,
// with no tag twice, and with a cascade's path ending at its first blank. The answer reuses the given slice.
func (l Labels) Cleaner() func(cells []string) []string {
	renamed := map[string]string{}
	for from, to := range l.Map {
		renamed[Fold(from)] = strings.TrimSpace(to)
	}
	return func(cells []string) []string {
		answer := cells[:0]
		for _, cell := range cells {
			label := strings.TrimSpace(cell)
			if len(renamed) > 0 {
				if to, found := renamed[Fold(label)]; found {
					label = to
				}
			}
			switch {
			case !l.MultiLabel && label == "":
				return answer
			case !l.MultiLabel || label != "" && !slices.ContainsFunc(answer, func(tag string) bool { return Fold(tag) == Fold(label) }):
				answer = append(answer, label)
			}
		}
		return answer
	}
}

// PathKey identifies the class that a tag, a label or a cascade's path stands for.
func PathKey(path ...string) string {
	if len(path) == 0 {
		return ""
	}
	key := Fold(path[0])
	for _, label := range path[1:] {
		key += "\x1f" + Fold(label)
	}
	return key
}

// Index finds the classes that an answer names.
type Index struct {
	multiLabel bool
	classes    map[string]int32
	merged     []int32 // by class
}

// NewIndex returns the index of a task's classes.
func NewIndex(task calibrate.Task) Index {
	index := Index{multiLabel: task.MultiLabel, classes: make(map[string]int32, len(task.Classes))}
	for class, name := range task.Classes {
		path := []string{name}
		if task.Paths != nil {
			path = task.Paths[class]
		}
		if index.class(path...) < 0 {
			index.classes[PathKey(path...)] = int32(class)
		}
		index.merged = append(index.merged, index.class(path...))
	}
	return index
}

// Merged returns the class that Classes gives for a class's own name. It is another only in a model that was trained
// while 2 and 2.0 were two labels.
func (x Index) Merged(class int32) int32 { return x.merged[class] }

// Classes returns the class of a cleaned answer, or the classes of its tags. A label that the task lacks is -1.
func (x Index) Classes(answer []string) []int32 {
	if !x.multiLabel {
		return []int32{x.class(answer...)}
	}
	classes := make([]int32, len(answer))
	for i, tag := range answer {
		classes[i] = x.class(tag)
	}
	return classes
}

func (x Index) class(path ...string) int32 {
	if class, found := x.classes[PathKey(path...)]; found {
		return class
	}
	return -1
}

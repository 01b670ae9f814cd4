// Package metrics scores a classifier's decisions against the truth, one row at a time.
//
// Precision, recall and F1 are those of Sokolova and Lapalme, "A systematic analysis of performance measures for
// classification tasks" (2009), except that macro-F1 is the mean of the labels' F1, over the labels that occur in
// the truth. A share of nothing is 0, never NaN, so that every result can travel as JSON.
package metrics

import "slices"

// Unknown stands for a true label that the model lacks, when its name is not at hand.
const Unknown int32 = -1

const unknownName = "(not in the model)"

// Row is one decision and its truth. Labels are indices from Tally.Index, each at most once in a list.
type Row struct {
	Truth       []int32
	Predicted   []int32
	Suggestions []int32
	Confidence  float64
	Auto        bool
	Blank       bool   // the row has no text, so its mistake says nothing of which labels are alike
	Text        string // optional; may be kept as an example of a confusion, so it must be anonymized
}

// Tally accumulates rows. Its memory follows the labels, not the rows. It is not safe for concurrent use.
type Tally struct {
	names      []string
	indices    map[string]int32
	labels     []labelCounts
	confusions map[pair]*Confusion
	bins       [curveBins]bin
	deciles    [reliabilityBins]bin

	rows, right, auto, autoRight, suggested int
}

type labelCounts struct {
	truth, predicted, right     int
	auto, autoRight, sentAstray int
}

// NewTally returns an empty tally in which label i is classes[i].
func NewTally(classes []string) *Tally {
	t := &Tally{
		names:      slices.Clone(classes),
		indices:    make(map[string]int32, len(classes)),
		labels:     make([]labelCounts, len(classes)),
		confusions: map[pair]*Confusion{},
	}
	for i, name := range classes {
		t.indices[name] = int32(i)
	}
	return t
}

// Index returns a label's index. A label that the model lacks gets a new one, and so always counts as missed.
func (t *Tally) Index(label string) int32 {
	index, known := t.indices[label]
	if !known {
		index = int32(len(t.names))
		t.indices[label] = index
		t.names = append(t.names, label)
		t.labels = append(t.labels, labelCounts{})
	}
	return index
}

// Add counts one row. It keeps none of the row's slices.
func (t *Tally) Add(row Row) {
	right := SameLabels(row.Truth, row.Predicted)
	t.rows++
	t.right += count(right)
	t.auto += count(row.Auto)
	t.autoRight += count(row.Auto && right)
	t.suggested += count(!row.Auto && containsAll(row.Suggestions, row.Truth))
	t.addConfidence(row.Confidence, right)

	for _, label := range row.Predicted {
		counts, hit := &t.labels[label], slices.Contains(row.Truth, label)
		counts.predicted++
		counts.right += count(hit)
		counts.auto += count(row.Auto)
		counts.autoRight += count(row.Auto && hit)
	}
	for _, label := range row.Truth {
		if label == Unknown {
			label = t.Index(unknownName)
		}
		t.labels[label].truth++
		if !slices.Contains(row.Predicted, label) {
			t.labels[label].sentAstray += count(row.Auto)
			t.addConfusions(label, row)
		}
	}
}

// SameLabels reports whether two lists, each without repeats, hold the same labels.
func SameLabels(a, b []int32) bool {
	return len(a) == len(b) && containsAll(a, b) && containsAll(b, a)
}

func containsAll(list, wanted []int32) bool {
	for _, label := range wanted {
		if !slices.Contains(list, label) {
			return false
		}
	}
	return true
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

func share(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

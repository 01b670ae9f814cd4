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
	// Probabilities, which are optional, are those of the Suggestions.
	Probabilities []float32
	Confidence    float64
	Auto          bool
	Held          bool   // it goes to review however sure its answer is
	Blank         bool   // the row has no text, so its mistake says nothing of which labels are alike
	Text          string // optional; may be kept as an example of a confusion, so it must be anonymized
}

// Tally accumulates rows. Its memory follows the labels, and a bounded sample of the rows.
// It is not safe for concurrent use.
type Tally struct {
	counts
	names      []string
	indices    map[string]int32
	confusions map[pair]*Confusion
	bins       [curveBins]bin
	deciles    [reliabilityBins]bin
	ranked     rankedSample
}

// counts are all that a Summary needs. Its zero value has no row.
type counts struct {
	labels map[int32]labelCounts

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
	}
	return index
}

// Add counts one row. It keeps none of the row's slices.
func (t *Tally) Add(row Row) {
	if unknown := slices.Index(row.Truth, Unknown); unknown >= 0 {
		row.Truth = slices.Clone(row.Truth)
		for i := unknown; i < len(row.Truth); i++ {
			if row.Truth[i] == Unknown {
				row.Truth[i] = t.Index(unknownName)
			}
		}
	}
	t.addConfidence(row.Confidence, t.add(row))
	t.ranked.add(row)
	for _, label := range row.Truth {
		if !slices.Contains(row.Predicted, label) {
			t.addConfusions(label, row)
		}
	}
}

func (c *counts) add(row Row) (right bool) {
	right = SameLabels(row.Truth, row.Predicted)
	c.rows++
	c.right += count(right)
	c.auto += count(row.Auto)
	c.autoRight += count(row.Auto && right)
	c.suggested += count(!row.Auto && containsAll(row.Suggestions, row.Truth))
	if c.labels == nil {
		c.labels = map[int32]labelCounts{}
	}
	for _, label := range row.Predicted {
		own, hit := c.labels[label], slices.Contains(row.Truth, label)
		own.predicted++
		own.right += count(hit)
		own.auto += count(row.Auto)
		own.autoRight += count(row.Auto && hit)
		c.labels[label] = own
	}
	for _, label := range row.Truth {
		own := c.labels[label]
		own.truth++
		own.sentAstray += count(row.Auto && !slices.Contains(row.Predicted, label))
		c.labels[label] = own
	}
	return right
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

// Indicator is 1 if something holds, and otherwise 0.
func Indicator(holds bool) float64 { return float64(count(holds)) }

package metrics

import "strings"

// Segments holds, for each of some columns, the figures of the rows with each of its values.
type Segments map[string]map[string]Segment

// Segment is the figures of the rows that share a value.
type Segment struct {
	Summary
	// BelowPromise says that the whole interval of its automatic rows' precision lies below the model's promise.
	BelowPromise bool `json:"below_promise"`
}

// SegmentTally counts rows by the values of one column. Its zero value has no row.
type SegmentTally struct {
	byKey map[string]*segmentCounts
}

type segmentCounts struct {
	counts
	value string
}

// Add counts a row. Values with the same key are one segment, which is named by the first.
func (t *SegmentTally) Add(key, value string, row Row) {
	if t.byKey == nil {
		t.byKey = map[string]*segmentCounts{}
	}
	if t.byKey[key] == nil {
		t.byKey[strings.Clone(key)] = &segmentCounts{value: strings.Clone(value)}
	}
	t.byKey[key].add(row)
}

// Len returns the number of segments.
func (t *SegmentTally) Len() int { return len(t.byKey) }

// Result returns each value's figures, beside a promised precision.
func (t *SegmentTally) Result(promise float64) map[string]Segment {
	segments := map[string]Segment{}
	for _, own := range t.byKey {
		summary := own.Summary()
		segments[own.value] = Segment{Summary: summary, BelowPromise: summary.Intervals.AutoPrecision.High < promise}
	}
	return segments
}

package audit

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// The limits of a sample.
const (
	sampleRows  = 50_000
	sampleBytes = 32 << 20
)

// Sample is a bounded random sample of a table's distinct labelled rows, whatever their order. Its zero value is empty.
type Sample struct {
	rows    map[uint64]Row // by a key that is spread evenly
	bytes   int
	dropped uint64 // the keys above math.MaxUint64 - dropped are left out
}

// Add offers a row whose labels are all the classifier's. It copies what it keeps.
func (s *Sample) Add(row Row) {
	key := row.Hash
	for _, label := range slices.Sorted(slices.Values(row.Labels)) {
		key = (key ^ key>>29 + uint64(label) + 1) * 0x9E3779B97F4A7C15
	}
	kept, seen := s.rows[key]
	if key > math.MaxUint64-s.dropped || seen && kept.Text <= row.Text {
		return
	}
	if s.rows == nil {
		s.rows = map[uint64]Row{}
	}
	row.Text, row.Options = strings.Clone(row.Text), slices.Clone(row.Options)
	for i, option := range row.Options {
		row.Options[i] = strings.Clone(option)
	}
	s.rows[key] = row
	s.bytes += len(row.Text) - len(kept.Text)
	for len(s.rows) > sampleRows || s.bytes > sampleBytes {
		s.shrink()
	}
}

func (s *Sample) shrink() {
	s.dropped += (math.MaxUint64 - s.dropped) / 8
	for key, row := range s.rows {
		if key > math.MaxUint64-s.dropped {
			s.bytes -= len(row.Text)
			delete(s.rows, key)
		}
	}
}

// shuffled returns the rows in a fixed random order.
func (s *Sample) shuffled() []Row {
	rows := make([]Row, 0, len(s.rows))
	for _, key := range slices.Sorted(maps.Keys(s.rows)) {
		rows = append(rows, s.rows[key])
	}
	return rows
}

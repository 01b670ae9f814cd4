package impact

import (
	"cmp"
	"context"
	"hash/fnv"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/mixed/formula"
)

// This file samples the columns that a job does not name, among which confounders.go searches.
// None of their values is stored: only which rows are alike.

const (
	mostUnusedColumns = 100
	mostSampledRows   = 60_000
	mostUnusedLevels  = 64 // rarer values share one level
	leastLevelRows    = 10
	numberBins        = 16 // for a column of more values than mostUnusedLevels
)

// unused describes the last bundle of a snapshot's file, which has each unused column's level in each sampled row.
type unused struct {
	Columns []unusedColumn `json:"columns"`
	Halved  uint           `json:"halved"` // how often the sample was
	Size    int64          `json:"size"`
}

type unusedColumn struct {
	Name   string `json:"name"`
	Levels int    `json:"levels"`
	IsTime bool   `json:"is_time,omitempty"`
}

// isSampled picks rows by a hash of their position, since a stride could fall in step with the table's order.
func isSampled(position int, halved uint) bool {
	return rand.NewPCG(uint64(position), 1).Uint64()&(1<<halved-1) == 0
}

// unusedNames looks at the first rows for the other columns that hold neither free text nor ids.
func unusedNames(ctx context.Context, j job.Impact, used []string) (names []string) {
	if len(j.Treatments) == 0 {
		return nil
	}
	table, err := datasets.Open(ctx, j.Data, datasets.Named(used...), datasets.All())
	if err != nil {
		return nil // The job's own columns may still be readable.
	}
	defer table.Close()
	batch, err := table.Next()
	if err != nil {
		return nil
	}
	taken := map[datasets.Column]bool{}
	for _, name := range slices.Concat(used, []string{j.HandleTime}) {
		if column, err := table.Find(name, ""); err == nil {
			taken[column] = true
		}
	}
	for _, name := range table.Columns() {
		column, err := table.Find(name, "")
		if err != nil || taken[column] || formula.SameColumn(name, "") || namesHandleTime(name) || len(names) == mostUnusedColumns {
			continue
		}
		var first sampledColumn
		for _, cell := range batch.Strings(column) {
			first.add(cell)
		}
		if first.isOrdered() || len(first.counts()) <= batch.Len()/2 {
			names = append(names, name)
		}
	}
	return names
}

// namesHandleTime reports whether a column is the handle time or a part of it. The treatment changes those, so adjusting for them
// would bias any effect.
func namesHandleTime(name string) bool {
	words := wordsOf(name)
	return len(words) == 1 && unitNamed(name).name != "" || slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"handle", "handling", "handletime", "aht", "duration", "talk", "wrap"}, word)
	})
}

// sampledColumn holds some cells of an unused column.
type sampledColumn struct {
	name   string
	source datasets.Column
	cells  []sampledCell
	parser cells.TimeParser
}

type sampledCell struct {
	value  float64 // as a number, a duration or a time; NaN if it is none
	hash   uint32  // of its text; 0 if it is blank
	isTime bool
}

func (c *sampledColumn) add(text string) {
	cell := sampledCell{value: math.NaN()}
	if text = strings.TrimSpace(text); text != "" {
		hash := fnv.New32a()
		_, _ = hash.Write([]byte(text)) // A hash never fails.
		cell.hash = hash.Sum32() | 1
	}
	if text != "" && cells.LooksNumeric(text) {
		if number, ok := cells.ParseNumber(text, cmp.Or(cells.DecimalMarkOf(text), ".")); ok {
			cell.value = number
		} else if seconds, ok := cells.ParseDuration(text, cells.MinutesAndSeconds); ok {
			cell.value = seconds
		} else if at, ok := c.parser.Parse(text); ok {
			cell.value, cell.isTime = float64(at.Unix()), true
		}
	}
	c.cells = append(c.cells, cell)
}

// mostly reports whether most of the cells that are not missing pass a test.
func (c *sampledColumn) mostly(test func(sampledCell) bool) bool {
	balance := 0
	for _, cell := range c.cells {
		if test(cell) {
			balance++
		} else if cell.hash != 0 {
			balance--
		}
	}
	return balance > 0
}

func (c *sampledColumn) isOrdered() bool {
	return c.mostly(func(cell sampledCell) bool { return !math.IsNaN(cell.value) })
}

func (c *sampledColumn) counts() map[uint32]int {
	counts := map[uint32]int{}
	for _, cell := range c.cells {
		counts[cell.hash]++
	}
	return counts
}

// levels gives a level to each common value, or to each quantile of a column of many numbers. All other cells have level 0.
func (c *sampledColumn) levels() []int32 {
	codes, counts := make([]int32, len(c.cells)), c.counts()
	if len(counts) > mostUnusedLevels && c.isOrdered() {
		var sorted []float64
		for _, cell := range c.cells {
			if !math.IsNaN(cell.value) {
				sorted = append(sorted, cell.value)
			}
		}
		slices.Sort(sorted)
		for i, cell := range c.cells {
			if below, found := slices.BinarySearch(sorted, cell.value); found {
				codes[i] = int32(1 + below*numberBins/len(sorted))
			}
		}
		return codes
	}
	common := slices.SortedFunc(maps.Keys(counts), func(a, b uint32) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	common = slices.DeleteFunc(common[:min(len(common), mostUnusedLevels)],
		func(hash uint32) bool { return counts[hash] < leastLevelRows })
	for i, cell := range c.cells {
		codes[i] = int32(1 + slices.Index(common, cell.hash))
	}
	return codes
}

// sampler keeps the unused columns of at most mostSampledRows rows from all over a table.
type sampler struct {
	columns   []*sampledColumn
	positions []int
	seen      int
	halved    uint
}

func newSampler(table *datasets.Reader, names []string) (*sampler, error) {
	s := &sampler{}
	for _, name := range names {
		source, err := table.Find(name, "")
		if err != nil {
			return nil, err
		}
		s.columns = append(s.columns, &sampledColumn{name: name, source: source})
	}
	return s, nil
}

func (s *sampler) add(batch *datasets.Batch) {
	kept := len(s.positions)
	for i := 0; i < batch.Len() && len(s.columns) > 0; i++ {
		if isSampled(s.seen+i, s.halved) {
			s.positions = append(s.positions, s.seen+i)
		}
	}
	for _, column := range s.columns {
		texts := batch.Strings(column.source)
		for _, position := range s.positions[kept:] {
			column.add(texts[position-s.seen])
		}
	}
	for s.seen += batch.Len(); len(s.positions) > mostSampledRows; {
		s.halve()
	}
}

func (s *sampler) halve() {
	s.halved++
	kept := 0
	for i, position := range s.positions {
		if isSampled(position, s.halved) {
			s.positions[kept] = position
			for _, column := range s.columns {
				column.cells[kept] = column.cells[i]
			}
			kept++
		}
	}
	s.positions = s.positions[:kept]
	for _, column := range s.columns {
		column.cells = column.cells[:kept]
	}
}

func (s *sampler) finish() (unused, *bundle.Bundle) {
	about, b := unused{Halved: s.halved}, bundle.New()
	for c, column := range s.columns {
		codes, isTime := column.levels(), column.mostly(func(cell sampledCell) bool { return cell.isTime })
		about.Columns = append(about.Columns, unusedColumn{column.name, int(slices.Max(codes)) + 1, isTime})
		bundle.PutTensor(columnEntries(b, c), codesEntry, codes)
	}
	return about, b
}

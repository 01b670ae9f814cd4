package mixed

import (
	"maps"
	"slices"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/mixed/formula"
)

// grouping assigns each row a level: the combination of some categories.
type grouping struct {
	name    string
	levels  []string
	columns []int
	// joins[i] numbers the pairs of a level of the first i+1 columns and a level of the next.
	joins []map[uint64]int32
}

// singleGroup returns the grouping that puts all rows together.
func singleGroup() *grouping { return &grouping{levels: []string{""}} }

func pairKey(a, b int32) uint64 { return uint64(a)<<32 | uint64(b) }

// newGrouping reads the sample once for each input but the first, to find the combinations that occur.
func newGrouping(group formula.Group, sample *Sample) (*grouping, error) {
	first := columnIndex(sample.columns, group.Inputs[0])
	g := &grouping{name: group.Name, levels: sample.columns[first].Levels, columns: []int{first}}
	for _, input := range group.Inputs[1:] {
		if err := g.join(columnIndex(sample.columns, input), sample); err != nil {
			return nil, err
		}
	}
	return g, g.checkLevels(len(g.levels))
}

func (g *grouping) checkLevels(count int) error {
	if count > MaxLevels {
		return usererr.New("the group %s has more than %d levels", g.name, MaxLevels).Then("group by a column that many rows share")
	}
	return nil
}

func (g *grouping) join(column int, sample *Sample) error {
	pairs := map[uint64]int32{}
	var levels []int32
	err := sample.Scan(func(chunk Chunk) error {
		levels = g.assign(chunk, levels)
		for i, level := range levels {
			pairs[pairKey(level, int32(chunk.Values[column][i]))] = 0
		}
		return g.checkLevels(len(pairs))
	})
	if err != nil {
		return err
	}
	var names []string
	for rank, key := range slices.Sorted(maps.Keys(pairs)) {
		pairs[key] = int32(rank)
		names = append(names, g.levels[key>>32]+":"+sample.columns[column].Levels[uint32(key)])
	}
	g.levels, g.columns, g.joins = names, append(g.columns, column), append(g.joins, pairs)
	return nil
}

// assign returns the level of each row, in the memory of buffer.
func (g *grouping) assign(chunk Chunk, buffer []int32) []int32 {
	levels := resize(buffer, len(chunk.Rows))
	if len(g.columns) == 0 {
		clear(levels)
		return levels
	}
	for i, level := range chunk.Values[g.columns[0]] {
		levels[i] = int32(level)
	}
	for j, pairs := range g.joins {
		for i, level := range chunk.Values[g.columns[j+1]] {
			levels[i] = pairs[pairKey(levels[i], int32(level))]
		}
	}
	return levels
}

package mixed

import (
	"slices"

	"github.com/sluiceml/sluice/internal/usererr"
)

// maxClusterEffects bounds a cluster, whose elimination takes the cube of its size.
const maxClusterEffects = 256

// layout orders the unknowns so that the mixed-model equations are block diagonal at first, and dense only after that.
//
// Levels of the largest group never share a row, so each is a cluster that can be eliminated alone. If that group is
// nested in others, a cluster is instead one outer level with all inside it. The other groups, X and y are dense.
type layout struct {
	parts    []*part
	clusters []cluster
	sparse   int       // the number of unknowns in clusters
	dense    int       // the number of others, with y last
	place    [][]int32 // by part and level: the index of its first unknown
	home     [][]int32 // by part and level: its cluster; nil for a dense part
	storage  int       // the numbers in all panels
}

// cluster is a diagonal block. Its rows form a panel of (size, size+neighbours).
type cluster struct {
	first, size int
	neighbours  []int32 // the dense unknowns that it touches, ascending, counted from the first dense one
	start       int     // of its panel
	members     []member
}

// member is one level of one part.
type member struct{ part, level int32 }

func (c *cluster) width() int { return c.size + len(c.neighbours) }

func newLayout(parts []*part, cross crossProducts) (*layout, error) {
	l := &layout{parts: parts, place: make([][]int32, len(parts))}
	l.findClusters(cross)
	for i, p := range parts {
		l.place[i] = make([]int32, len(p.levels))
		for level, c := range l.home[i] {
			l.clusters[c].members = append(l.clusters[c].members, member{int32(i), int32(level)})
		}
	}
	for c := range l.clusters {
		cl := &l.clusters[c]
		cl.first = l.sparse
		for _, m := range cl.members {
			l.place[m.part][m.level] = int32(l.sparse)
			l.sparse += parts[m.part].width()
		}
		cl.size = l.sparse - cl.first
	}
	for i, p := range parts {
		for level := 0; l.home[i] == nil && level < len(p.levels); level++ {
			l.place[i][level] = int32(l.sparse + l.dense)
			l.dense += p.width()
		}
	}
	if l.dense > maxCrossed {
		const problem = "the model has %d effects crossed with its largest group, %s; the limit is %d"
		return nil, usererr.New(problem, l.dense, parts[0].name, maxCrossed).
			Then("merge rare levels of the other groups, or give them fewer random slopes")
	}
	l.findNeighbours(cross)
	return l, nil
}

// findClusters climbs from the largest group to ever wider ones that contain it, while the clusters stay small.
func (l *layout) findClusters(cross crossProducts) {
	l.home = make([][]int32, len(l.parts))
	l.home[0] = identity(len(l.parts[0].levels))
	outer := 0
	for i := 1; i < len(l.parts)-1; i++ {
		links := cross.between(outer, i).pairs
		if len(links) != len(l.parts[outer].levels) {
			continue
		}
		parent := make([]int32, len(links))
		for _, link := range links {
			parent[link[0]] = link[1]
		}
		home, sizes := make([][]int32, len(l.parts)), make([]int, len(l.parts[i].levels))
		for j, inner := range l.home {
			for _, c := range inner {
				home[j] = append(home[j], parent[c])
				sizes[parent[c]] += l.parts[j].width()
			}
		}
		// A cluster larger than the outer group would cost more than it takes from the dense part.
		if slices.Max(sizes) <= min(maxClusterEffects, l.parts[i].effects()) {
			home[i] = identity(len(sizes))
			l.home, outer = home, i
		}
	}
	l.clusters = make([]cluster, len(l.parts[outer].levels))
}

func identity(n int) []int32 {
	values := make([]int32, n)
	for i := range values {
		values[i] = int32(i)
	}
	return values
}

func (l *layout) findNeighbours(cross crossProducts) {
	for i := range l.parts {
		for j := i + 1; j < len(l.parts); j++ {
			if (l.home[i] == nil) == (l.home[j] == nil) {
				continue
			}
			for _, pair := range cross.between(i, j).pairs {
				inside, outside := member{int32(i), pair[0]}, member{int32(j), pair[1]}
				if l.home[i] == nil {
					inside, outside = outside, inside
				}
				c := &l.clusters[l.home[inside.part][inside.level]]
				for k := range l.parts[outside.part].width() {
					c.neighbours = append(c.neighbours, l.place[outside.part][outside.level]+int32(k-l.sparse))
				}
			}
		}
	}
	for i := range l.clusters {
		c := &l.clusters[i]
		slices.Sort(c.neighbours)
		c.neighbours = slices.Compact(c.neighbours)
		c.start = l.storage
		l.storage += c.size * c.width()
	}
}

// target is where a small matrix goes in the upper triangle: its element (i, j) is at start + i·down + j·across.
type target struct {
	start        int
	down, across int32
}

// locate returns the target of the products of two levels, in storage that has the panels and then the dense matrix.
func (l *layout) locate(a, b member) target {
	row, column := int(l.place[a.part][a.level]), int(l.place[b.part][b.level])
	if row > column {
		t := l.locate(b, a)
		return target{t.start, t.across, t.down}
	}
	if row >= l.sparse {
		return target{l.storage + (row-l.sparse)*l.dense + column - l.sparse, int32(l.dense), 1}
	}
	c := &l.clusters[l.home[a.part][a.level]]
	offset := column - c.first
	if column >= l.sparse {
		rank, _ := slices.BinarySearch(c.neighbours, int32(column-l.sparse))
		offset = c.size + rank
	}
	return target{c.start + (row-c.first)*c.width() + offset, int32(c.width()), 1}
}

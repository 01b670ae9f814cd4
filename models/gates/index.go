package gates

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// stripIndex finds the points near a point. It holds them in east-west strips, each sorted from west to east.
type stripIndex struct {
	height  float64
	entries []entry
	strips  map[int32][]entry
}

type entry struct {
	point
	id, strip int32
}

// neighbour is an indexed point and its squared distance from the point asked about.
type neighbour struct {
	id     int32
	square float32
}

// newStripIndex indexes points for sweeps that reach so many metres. A point's id is its position in points.
func newStripIndex(points []point, reach float64) *stripIndex {
	index := &stripIndex{height: reach, entries: make([]entry, len(points)), strips: map[int32][]entry{}}
	for i, p := range points {
		index.entries[i] = entry{p, int32(i), int32(math.Floor(p.y / reach))}
	}
	byStrip := func(a, b entry) int { return cmp.Compare(a.strip, b.strip) }
	if !slices.IsSortedFunc(index.entries, byStrip) {
		slices.SortFunc(index.entries, byStrip)
	}
	for strip := range runs(index.entries, func(a, b entry) bool { return a.strip == b.strip }) {
		slices.SortFunc(strip, func(a, b entry) int {
			if a.x != b.x {
				return cmp.Compare(a.x, b.x)
			}
			return cmp.Compare(a.id, b.id)
		})
		index.strips[strip[0].strip] = strip
	}
	return index
}

// sweep calls visit for each wanted point with the points within reach of it, itself included, in a slice that it reuses.
func (x *stripIndex) sweep(wanted func(id int32) bool, visit func(id int32, near []neighbour)) {
	var near []neighbour
	for strip := range runs(x.entries, func(a, b entry) bool { return a.strip == b.strip }) {
		around := [3][]entry{x.strips[strip[0].strip-1], strip, x.strips[strip[0].strip+1]}
		for _, centre := range strip {
			if !wanted(centre.id) {
				continue
			}
			near = near[:0]
			for i := range around {
				for len(around[i]) > 0 && around[i][0].x < centre.x-x.height {
					around[i] = around[i][1:]
				}
				near = appendNear(near, around[i], centre.point, x.height)
			}
			visit(centre.id, near)
		}
	}
}

// near returns the points within radius of centre.
func (x *stripIndex) near(centre point, radius float64) []neighbour {
	var near []neighbour
	for row := math.Floor((centre.y - radius) / x.height); row*x.height <= centre.y+radius; row++ {
		strip := x.strips[int32(row)]
		west := sort.Search(len(strip), func(i int) bool { return strip[i].x >= centre.x-radius })
		near = appendNear(near, strip[west:], centre, radius)
	}
	return near
}

func appendNear(near []neighbour, strip []entry, centre point, radius float64) []neighbour {
	east, limit := centre.x+radius, radius*radius
	for i := 0; i < len(strip) && strip[i].x <= east; i++ {
		if square := strip[i].squareTo(centre); square < limit {
			near = append(near, neighbour{strip[i].id, float32(square)})
		}
	}
	return near
}

// runs yields the longest stretches of items that are the same as their first.
func runs[T any](items []T, same func(a, b T) bool) func(yield func([]T) bool) {
	return func(yield func([]T) bool) {
		for start, end := 0, 0; start < len(items); start = end {
			for end++; end < len(items) && same(items[start], items[end]); {
				end++
			}
			if !yield(items[start:end]) {
				return
			}
		}
	}
}

package gates

import (
	"cmp"
	"math"
	"slices"
)

const (
	tailFreedom   = 4   // degrees of freedom of the Student's t that models GPS error
	leastVariance = 4.0 // square metres, so that a shape never collapses onto one pin
	shapeRounds   = 8
)

// shape is a two-dimensional Student's t distribution: a centre that strays do not pull, and a spread along a kerb.
type shape struct {
	centre     point
	xx, xy, yy float64
	weight     float64
}

func roundShape(centre point, spread float64) shape {
	return shape{centre: centre, xx: spread * spread, yy: spread * spread, weight: 1}
}

// fitShape fits a shape to sites, of which there must be some weight.
func fitShape(sites []site) shape {
	s := roundShape(sites[0].point, math.MaxFloat32) // so wide that the first round takes the plain mean
	for range shapeRounds {
		s = s.refit(sites, func(int) float64 { return 1 })
	}
	return s
}

// refit is one round of expectation-maximization, in which site i belongs to the shape by share(i).
func (s shape) refit(sites []site, share func(i int) float64) shape {
	var weight, pull, x, y, xx, xy, yy float64
	for i, at := range sites {
		w, d := at.weight*share(i), at.minus(s.centre)
		u := w * (tailFreedom + 2) / (tailFreedom + s.mahalanobis(at.point))
		weight, pull = weight+w, pull+u
		x, y = x+u*d.x, y+u*d.y
		xx, xy, yy = xx+u*d.x*d.x, xy+u*d.x*d.y, yy+u*d.y*d.y
	}
	if pull == 0 {
		return s
	}
	x, y = x/pull, y/pull
	return shape{point{s.centre.x + x, s.centre.y + y}, xx/pull - x*x + leastVariance, xy/pull - x*y, yy/pull - y*y + leastVariance, weight}
}

func (s shape) determinant() float64 { return s.xx*s.yy - s.xy*s.xy }

// mahalanobis returns the squared distance from the centre in units of the spread.
func (s shape) mahalanobis(p point) float64 {
	d := p.minus(s.centre)
	return (s.yy*d.x*d.x - 2*s.xy*d.x*d.y + s.xx*d.y*d.y) / s.determinant()
}

// density returns the votes per square metre that the shape expects at p.
func (s shape) density(p point) float64 {
	base := 1 + s.mahalanobis(p)/tailFreedom
	return s.weight / (2 * math.Pi * math.Sqrt(s.determinant()) * base * base * base) // the power is tailFreedom/2 + 1
}

// width returns the spread along the shorter axis, in metres.
func (s shape) width() float64 {
	return math.Sqrt((s.xx+s.yy)/2 - math.Hypot((s.xx-s.yy)/2, s.xy))
}

// radius returns the distance from the centre that holds the given share of the sites' weight. It reorders sites.
func (s shape) radius(sites []site, share float64) float64 {
	slices.SortFunc(sites, func(a, b site) int { return cmp.Compare(a.squareTo(s.centre), b.squareTo(s.centre)) })
	left, last := share*s.weight, 0
	for ; last < len(sites)-1 && left > sites[last].weight; last++ {
		left -= sites[last].weight
	}
	return sites[last].metresTo(s.centre)
}

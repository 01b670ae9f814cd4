package gates

import (
	"cmp"
	"math"
	"slices"
)

const (
	kernelWeight  = 16.0 // the kernel widens until it holds this many votes
	narrowest     = 14.0 // metres of kernel radius: gates 25 m apart stay apart
	crowdWeight   = 80   // votes, on so many sites, that make a narrower kernel safe
	crowdSites    = 20
	peakSigmas    = 2.2  // standard errors by which a peak must rise above its saddle
	notedSigmas   = 1.7  // the same where notes will merge the false peaks
	peakRatio     = 1.5  // and the least ratio of the two, however many the bookings
	fringeShare   = 0.02 // of the peak's density, below which a site is scatter
	widest        = 40.0 // metres of kernel radius
	closestPeaks  = 15.0 // metres
	linksPerSite  = 8
	kernelRings   = 64
	scatterRatio  = 2.5  // how far above the thinnest sites a gate's sites must be
	thinnestShare = 0.05 // of the sites
	highestFringe = 0.3  // of the peak's density
)

// densityGraph is the density of votes at each site, and the links between neighbouring sites.
type densityGraph struct {
	sites    []site
	index    *stripIndex
	density  []float64 // votes per square metre
	variance []float64 // of the density's logarithm
	links    [][linksPerSite]int32
}

// peaks returns for each site the site at the peak of its cluster, or NoGate.
func (t *densityGraph) peaks(sigmas float64) []int32 {
	maxima := t.climb()
	merged, saddle := t.mergePeaks(maxima, sigmas)
	scatter := scatterRatio * t.lowDensity()
	peaks := make([]int32, len(t.sites))
	for i := range t.sites {
		peak, lowest := maxima[i], t.density[i] // lowest is the deepest dip on the way to the peak
		for ; merged[peak] != peak; peak = merged[peak] {
			lowest = min(lowest, saddle[peak])
		}
		if height := t.density[peak]; lowest < max(fringeShare*height, min(scatter, highestFringe*height)) {
			peak = NoGate
		}
		peaks[i] = peak
	}
	return peaks
}

func newDensityGraph(sites []site) *densityGraph {
	n := len(sites)
	t := &densityGraph{sites, nil, make([]float64, n), make([]float64, n), make([][linksPerSite]int32, n)}
	points := make([]point, n)
	for i, s := range sites {
		points[i] = s.point
	}
	t.index = newStripIndex(points, widest)
	t.index.sweep(func(int32) bool { return true }, t.measure)
	return t
}

// measure estimates the density at a site with a biweight kernel, and links the site to its nearest neighbours.
func (t *densityGraph) measure(id int32, near []neighbour) {
	square := t.kernelSquare(near)
	var sum, sumOfSquares float64
	var nearest [linksPerSite]neighbour
	for i := range nearest {
		nearest[i] = neighbour{id, float32(max(square, pinReach*pinReach))}
	}
	for _, other := range near {
		if u := 1 - float64(other.square)/square; u > 0 {
			weighted := t.sites[other.id].weight * u * u
			sum, sumOfSquares = sum+weighted, sumOfSquares+weighted*u*u
		}
		if slot := linksPerSite - 1; other.square < nearest[slot].square && other.id != id {
			for ; slot > 0 && other.square < nearest[slot-1].square; slot-- {
				nearest[slot] = nearest[slot-1]
			}
			nearest[slot] = other
		}
	}
	t.density[id], t.variance[id] = sum/square*3/math.Pi, sumOfSquares/(sum*sum)
	for i, link := range nearest {
		t.links[id][i] = link.id
	}
}

// kernelSquare returns the squared radius that holds kernelWeight votes, within the kernel's bounds.
// In a crowd whose coordinates are fine enough, it may be narrower.
func (t *densityGraph) kernelSquare(near []neighbour) float64 {
	const ringArea = widest * widest / kernelRings
	var rings [kernelRings + 1]struct{ votes, sites float32 }
	for _, other := range near {
		ring := &rings[int(other.square/ringArea)]
		ring.votes, ring.sites = ring.votes+float32(t.sites[other.id].weight), ring.sites+1
	}
	var votes, sites float32
	for i, ring := range rings[:kernelRings] {
		square := float64(i+1) * ringArea
		votes, sites = votes+ring.votes, sites+ring.sites
		if votes >= kernelWeight && square >= narrowest*narrowest || votes >= crowdWeight && sites >= crowdSites {
			return square
		}
	}
	return widest * widest
}

func (t *densityGraph) higher(a, b int32) bool {
	return t.density[a] > t.density[b] || t.density[a] == t.density[b] && a < b
}

// climb returns the local maximum that each site reaches by always stepping to its densest neighbour.
func (t *densityGraph) climb() []int32 {
	uphill := make([]int32, len(t.sites))
	for i := range uphill {
		uphill[i] = int32(i)
		for _, link := range t.links[i] {
			if t.higher(link, uphill[i]) {
				uphill[i] = link
			}
		}
	}
	for i := range uphill {
		uphill[i] = root(uphill, int32(i))
	}
	return uphill
}

// root follows parents to the end, shortening the path as it goes.
func root(parents []int32, i int32) int32 {
	for parents[i] != i {
		parents[i] = parents[parents[i]]
		i = parents[i]
	}
	return i
}

// saddleLink is a link between the clusters of two local maxima. Its height is the lower density of its two sites.
type saddleLink struct{ low, from, to int32 }

func (t *densityGraph) saddleLinks(maxima []int32) []saddleLink {
	highest := map[[2]int32]int32{}
	for i, links := range t.links {
		for _, link := range links {
			if maxima[i] == maxima[link] {
				continue
			}
			low, pair := link, [2]int32{min(maxima[i], maxima[link]), max(maxima[i], maxima[link])}
			if t.higher(link, int32(i)) {
				low = int32(i)
			}
			if best, seen := highest[pair]; !seen || t.higher(low, best) {
				highest[pair] = low
			}
		}
	}
	saddleLinks := make([]saddleLink, 0, len(highest))
	for pair, low := range highest {
		saddleLinks = append(saddleLinks, saddleLink{low, pair[0], pair[1]})
	}
	slices.SortFunc(saddleLinks, func(a, b saddleLink) int {
		return cmp.Or(cmp.Compare(t.density[b.low], t.density[a.low]), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
	})
	return saddleLinks
}

// mergePeaks visits the saddles from the highest down. A local maximum that does not stand out above its first saddle is merged
// into the one across that saddle. It returns what each maximum was merged into (itself if nothing) and at what density.
func (t *densityGraph) mergePeaks(maxima []int32, sigmas float64) (merged []int32, saddle []float64) {
	merged, saddle = slices.Clone(maxima), make([]float64, len(maxima))
	clusters := slices.Clone(maxima)
	for _, p := range t.saddleLinks(maxima) {
		high, low := root(clusters, p.from), root(clusters, p.to)
		if t.higher(low, high) {
			high, low = low, high
		}
		if high != low && !t.standsOut(low, high, p.low, sigmas) {
			clusters[low], merged[low], saddle[low] = high, high, t.density[p.low]
		}
	}
	return merged, saddle
}

func (t *densityGraph) standsOut(peak, rival, saddle int32, sigmas float64) bool {
	rise := math.Log(t.density[peak] / t.density[saddle])
	noise := math.Sqrt(t.variance[peak] + t.variance[saddle])
	return rise > max(sigmas*noise, math.Log(peakRatio)) && t.sites[peak].metresTo(t.sites[rival].point) >= closestPeaks
}

// lowDensity returns a low quantile of the density, from a sample of the sites.
func (t *densityGraph) lowDensity() float64 {
	const sampleSize = 4096
	var sample []float64
	for i := 0; i < len(t.density); i += len(t.density)/sampleSize + 1 {
		sample = append(sample, t.density[i])
	}
	slices.Sort(sample)
	return sample[int(thinnestShare*float64(len(sample)))]
}

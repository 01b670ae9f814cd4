package gates

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

const (
	splitMetres = 16.0 // between the centres of two words' users, and of the two gates
	splitSigmas = 2.6  // of the rank-sum test, allowing for the many pairs of words tried
	halfSigmas  = 1.5  // by which each half must favour a word of its own
	splitUsers  = 4
	splitWords  = 40 // the commonest words of a cluster that are tried
	splitRounds = 15
	wordOdds    = 6 // how much likelier a word is at its own gate than at the other
	splitDepth  = 5
)

// users are the spots, as positions in a cluster and in order, at which a word was written.
type users struct {
	spots  []int32
	centre point
}

// splitByNotes cuts a cluster in two, and so on, wherever people at one end write other words than people at the other.
// This finds a quiet gate on the flank of a busy one, where the density has no dip.
func splitByNotes(cluster []*spot, depth int) [][]*spot {
	one, other, found := mostSeparatedWords(cluster)
	if !found || depth == splitDepth {
		return [][]*spot{cluster}
	}
	halves, apart := separate(cluster, one, other)
	first, second := countWords(halves[0]), countWords(halves[1])
	if !apart || !first.favours(second, halfSigmas) || !second.favours(first, halfSigmas) {
		return [][]*spot{cluster}
	}
	return append(splitByNotes(halves[0], depth+1), splitByNotes(halves[1], depth+1)...)
}

// mostSeparatedWords returns the users of the two words that are most surely written in different spots.
func mostSeparatedWords(cluster []*spot) (one, other users, found bool) {
	words := commonWords(cluster)
	best := splitSigmas
	for i, a := range words {
		for _, b := range words[:i] {
			if a.centre.metresTo(b.centre) < splitMetres*0.75 { // dropping shared spots moves them further apart
				continue
			}
			onlyA, onlyB := without(a.spots, b.spots), without(b.spots, a.spots)
			if min(len(onlyA), len(onlyB)) < splitUsers {
				continue
			}
			a, b := locate(cluster, onlyA), locate(cluster, onlyB)
			if a.centre.metresTo(b.centre) < splitMetres {
				continue
			}
			if sigmas := rankSum(cluster, a, b); sigmas > best {
				one, other, found, best = a, b, true, sigmas
			}
		}
	}
	return one, other, found
}

func commonWords(cluster []*spot) []users {
	type use struct {
		word  Word
		voter Voter
	}
	spots, used := map[Word][]int32{}, map[use]bool{}
	for i, s := range cluster {
		for _, booking := range s.bookings {
			for _, word := range booking.Note {
				if at := spots[word]; word != Gap && !used[use{word, booking.Voter}] && (at == nil || at[len(at)-1] != int32(i)) {
					spots[word], used[use{word, booking.Voter}] = append(at, int32(i)), true
				}
			}
		}
	}
	words := slices.SortedFunc(maps.Keys(spots), func(a, b Word) int {
		return cmp.Or(cmp.Compare(len(spots[b]), len(spots[a])), cmp.Compare(a, b))
	})
	var common []users
	for _, word := range words[:min(len(words), splitWords)] {
		if len(spots[word]) >= splitUsers {
			common = append(common, locate(cluster, spots[word]))
		}
	}
	return common
}

// locate finds the median position of some spots.
func locate(cluster []*spot, spots []int32) users {
	xs, ys := make([]float64, len(spots)), make([]float64, len(spots))
	for i, at := range spots {
		xs[i], ys[i] = cluster[at].x, cluster[at].y
	}
	slices.Sort(xs)
	slices.Sort(ys)
	low, high := (len(spots)-1)/2, len(spots)/2
	return users{spots, point{(xs[low] + xs[high]) / 2, (ys[low] + ys[high]) / 2}}
}

func without(spots, sorted []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(spots), func(s int32) bool {
		_, shared := slices.BinarySearch(sorted, s)
		return shared
	})
}

// rankSum is the Mann-Whitney statistic, in standard errors, of two words' users along the line between their centres.
func rankSum(cluster []*spot, a, b users) float64 {
	axis := b.centre.minus(a.centre)
	along := make([]float64, len(a.spots))
	for i, s := range a.spots {
		along[i] = cluster[s].minus(a.centre).dot(axis)
	}
	slices.Sort(along)
	passed := 0
	for _, s := range b.spots {
		rank, _ := slices.BinarySearch(along, cluster[s].minus(a.centre).dot(axis))
		passed += rank
	}
	m, n := float64(len(a.spots)), float64(len(b.spots))
	return (float64(passed) - m*n/2) / math.Sqrt(m*n*(m+n+1)/12)
}

// separate fits a shape to each word's end of the cluster, and gives each spot to the likelier one.
func separate(cluster []*spot, one, other users) (halves [2][]*spot, apart bool) {
	sites := sitesOf(cluster)
	odds := slices.Repeat([]float64{1}, len(sites))
	for _, s := range one.spots {
		odds[s] = wordOdds
	}
	for _, s := range other.spots {
		odds[s] = 1.0 / wordOdds
	}
	spread := one.centre.metresTo(other.centre) / 3
	a, b := roundShape(one.centre, spread), roundShape(other.centre, spread)
	shares := make([]float64, len(sites))
	for range splitRounds {
		for i, s := range sites {
			first := a.density(s.point) * odds[i]
			shares[i] = first / (first + b.density(s.point))
		}
		a = a.refit(sites, func(i int) float64 { return shares[i] })
		b = b.refit(sites, func(i int) float64 { return 1 - shares[i] })
	}
	for _, s := range cluster {
		if a.density(s.point) >= b.density(s.point) {
			halves[0] = append(halves[0], s)
		} else {
			halves[1] = append(halves[1], s)
		}
	}
	return halves, min(len(halves[0]), len(halves[1])) >= splitUsers && a.centre.metresTo(b.centre) >= splitMetres*0.75
}

func sitesOf(cluster []*spot) []site {
	sites := make([]site, len(cluster))
	for i, s := range cluster {
		sites[i] = site{s.point, s.weight}
	}
	return sites
}

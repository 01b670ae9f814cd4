package gates

import "math"

const (
	mergeReach  = 150.0 // metres between centres
	mergeNotes  = 20    // at each cluster, without which their being alike shows nothing
	alikeSigmas = 3.3
)

// wordCounts is how many of a cluster's notes hold each word.
type wordCounts struct {
	notes float64
	words map[Word]float64
}

func countWords(cluster []*spot) wordCounts {
	counts := wordCounts{words: map[Word]float64{}}
	for _, s := range cluster {
		for i, booking := range s.bookings {
			if len(booking.Note) == 0 || i > 0 && booking.Voter == s.bookings[i-1].Voter {
				continue
			}
			counts.notes++
			for _, word := range booking.Note {
				counts.words[word]++
			}
		}
	}
	delete(counts.words, Gap)
	return counts
}

// sigmasAbove is the z statistic of the share a/ofA over the share b/ofB. It is 0 where the shares cannot be compared.
func sigmasAbove(a, ofA, b, ofB float64) float64 {
	pooled := (a + b) / (ofA + ofB)
	if ofA == 0 || ofB == 0 || pooled == 0 || pooled >= 1 {
		return 0
	}
	return (a/ofA - b/ofB) / math.Sqrt(pooled*(1-pooled)*(1/ofA+1/ofB))
}

// favours reports whether some word that could be a name is clearly commoner here than in other.
func (c wordCounts) favours(other wordCounts, sigmas float64) bool {
	for word, here := range c.words {
		there := other.words[word]
		isCommon, isTwiceAsCommon := here >= 1.5*leastShare*c.notes, here*other.notes >= 2*there*c.notes
		if isCommon && isTwiceAsCommon && sigmasAbove(here, c.notes, there, other.notes) >= sigmas {
			return true
		}
	}
	return false
}

// mergeByNotes joins clusters that touch and at which people write the same things: stretches of one long kerb.
func mergeByNotes(clusters [][]*spot) [][]*spot {
	var merged, noted [][]*spot
	var counts []wordCounts
	var centres []point
	var radii []float64
	var parents []int32
	for _, cluster := range clusters {
		words := countWords(cluster)
		if words.notes < mergeNotes {
			merged = append(merged, cluster)
			continue
		}
		sites := sitesOf(cluster)
		fitted := fitShape(sites)
		noted, counts, parents = append(noted, cluster), append(counts, words), append(parents, int32(len(parents)))
		centres, radii = append(centres, fitted.centre), append(radii, fitted.radius(sites, radiusShare))
	}
	newStripIndex(centres, mergeReach).sweep(func(int32) bool { return true }, func(a int32, near []neighbour) {
		for _, other := range near {
			b := other.id
			touch := b < a && centres[a].metresTo(centres[b]) < radii[a]+radii[b]+siteSide
			if touch && !counts[a].favours(counts[b], alikeSigmas) && !counts[b].favours(counts[a], alikeSigmas) {
				parents[root(parents, a)] = root(parents, b)
			}
		}
	})
	for i, cluster := range noted {
		if into := root(parents, int32(i)); into != int32(i) {
			noted[into], noted[i] = append(noted[into], cluster...), nil
		}
	}
	for _, cluster := range noted {
		if cluster != nil {
			merged = append(merged, cluster)
		}
	}
	return merged
}

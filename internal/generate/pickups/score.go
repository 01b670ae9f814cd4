package pickups

import (
	"slices"
	"strings"

	"github.com/sluiceml/sluice/models/gates"
)

const (
	matchMetres = 20
	findable    = 30 // bookings
)

// Published is a gate that Sluice published.
type Published struct {
	Place, Service, Name string
	Centre               gates.Pin
}

// Quality compares published gates with the truth.
type Quality struct {
	Precision, Recall, F1 float64 // recall is of the gates with 30 bookings or more
	NameAccuracy          float64 // of the matched gates: every key word, and no word foreign to the name but a preposition
}

// Score matches each true gate, busiest first, with the nearest unmatched published gate within 20 m.
func Score(truth []Gate, published []Published, languages []Language) Quality {
	left := map[[2]string][]Published{}
	for _, gate := range published {
		key := [2]string{gate.Place, gate.Service}
		left[key] = append(left[key], gate)
	}
	var matched, wanted, found, named float64
	for _, gate := range truth {
		key := [2]string{gate.Place, gate.Service}
		slices.SortFunc(left[key], func(a, b Published) int {
			return int(100 * (a.Centre.Metres(gate.Centre) - b.Centre.Metres(gate.Centre)))
		})
		hit := len(left[key]) > 0 && left[key][0].Centre.Metres(gate.Centre) <= matchMetres
		if gate.Bookings >= findable {
			if wanted++; hit {
				found++
			}
		}
		if hit {
			if matched++; rightName(strings.ToLower(left[key][0].Name), gate.Keys, languages) {
				named++
			}
			left[key] = left[key][1:]
		}
	}
	precision, recall := matched/float64(len(published)), found/wanted
	return Quality{precision, recall, 2 * precision * recall / (precision + recall), named / matched}
}

func rightName(name string, keys []string, languages []Language) bool {
	for _, key := range keys {
		if !strings.Contains(name, key) {
			return false
		}
	}
	for word := range strings.FieldsSeq(name) {
		if !slices.ContainsFunc(languages, func(l Language) bool { return l.namesWith(word) }) {
			return false
		}
	}
	return true
}

// namesWith reports whether word is part of a spot's name or of a preposition.
func (l Language) namesWith(word string) bool {
	if l.space == "" {
		return strings.Trim(word, l.spots+l.at) == ""
	}
	return slices.Contains(strings.FieldsFunc(l.spots+","+l.at, func(r rune) bool { return strings.ContainsRune(" ,?", r) }), word)
}

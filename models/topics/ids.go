package topics

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	sameTopic = 0.7 // the cosine between two topics' keywords from which they are taken for one
	idWords   = 5
)

// Known is a topic that some run has found.
type Known struct {
	ID       string             `json:"id"`
	Keywords map[string]float32 `json:"keywords"`
}

// KeepIDs returns an id for each topic, and known with these topics entered. A topic takes the id of the known one that
// it is most like, unless another is more so. Any other gets a new id, made of its name.
// Keywords are compared because vectors cannot be, from one encoder to another.
func KeepIDs(found []Description, known []Known) (ids []string, updated []Known) {
	type match struct{ found, known int }
	var matches []match
	var cosines []float64
	for i, d := range found {
		words := slices.Sorted(maps.Keys(d.Keywords))
		for j, k := range known {
			if c := cosine(words, d.Keywords, k.Keywords); c >= sameTopic {
				matches, cosines = append(matches, match{i, j}), append(cosines, c)
			}
		}
	}
	ids, updated = make([]string, len(found)), slices.Clone(known)
	taken := map[string]bool{}
	for _, at := range descending(cosines) {
		if m := matches[at]; ids[m.found] == "" && !taken[known[m.known].ID] {
			ids[m.found], updated[m.known].Keywords = known[m.known].ID, found[m.found].Keywords
			taken[ids[m.found]] = true
		}
	}
	for _, k := range known {
		taken[k.ID] = true
	}
	for i, d := range found {
		if ids[i] != "" {
			continue
		}
		words := strings.Fields(strings.NewReplacer(",", "", "'", "").Replace(d.Name))
		stem := cmp.Or(strings.Join(words[:min(len(words), idWords)], "_"), "unnamed")
		ids[i] = stem
		for number := 2; taken[ids[i]]; number++ {
			ids[i] = stem + "_" + strconv.Itoa(number)
		}
		if taken[ids[i]] = true; len(d.Keywords) > 0 { // Nothing could recognize one with none.
			updated = append(updated, Known{ids[i], d.Keywords})
		}
	}
	return ids, updated
}

// cosine takes a's words in order, since the order of a sum changes its rounding.
func cosine(words []string, a, b map[string]float32) float64 {
	var product, aSquared, bSquared float64
	for _, word := range words {
		product, aSquared = product+float64(a[word]*b[word]), aSquared+float64(a[word]*a[word])
	}
	if product == 0 {
		return 0
	}
	for _, word := range slices.Sorted(maps.Keys(b)) {
		bSquared += float64(b[word] * b[word])
	}
	return product / math.Sqrt(aSquared*bSquared)
}

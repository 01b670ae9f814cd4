package crowd

import (
	"math"
	"slices"
	"unicode"
)

const (
	nearDuplicate = 0.8 // the Jaccard similarity of character trigrams from which two texts are one
	// With these, a pair at that similarity shares a band 99.8% of the time.
	bands, hashesPerBand = 16, 5
	bucketCap            = 64 // bounds the comparisons for texts that share a template
)

// Distinct keeps texts that are not near-duplicates of one another, ignoring case, punctuation and the values of
// numbers. It finds candidates by MinHash (Broder 1997, "On the resemblance and containment of documents") and then
// compares them exactly, so it never refuses a text that is not a near-duplicate. The zero value is empty.
type Distinct struct {
	texts   [][]uint32
	buckets map[uint64][]int32
}

// Add keeps text and returns true, unless it nearly repeats a text that was kept.
func (d *Distinct) Add(text string) bool {
	grams := trigrams(text)
	keys := bandKeys(grams)
	var candidates []int32
	for _, key := range keys {
		candidates = append(candidates, d.buckets[key]...)
	}
	slices.Sort(candidates)
	for _, other := range slices.Compact(candidates) {
		if jaccard(grams, d.texts[other]) >= nearDuplicate {
			return false
		}
	}
	if d.buckets == nil {
		d.buckets = map[uint64][]int32{}
	}
	for _, key := range keys {
		if len(d.buckets[key]) < bucketCap {
			d.buckets[key] = append(d.buckets[key], int32(len(d.texts)))
		}
	}
	d.texts = append(d.texts, grams)
	return true
}

// trigrams returns the sorted, distinct hashes of the trigrams of text, of which there is at least one.
func trigrams(text string) []uint32 {
	var grams []uint32
	before, last := ' ', ' '
	push := func(r rune) {
		grams = append(grams, uint32(mix(uint64(before)<<42|uint64(last)<<21|uint64(r))))
		before, last = last, r
	}
	for _, r := range text {
		switch {
		case unicode.IsDigit(r):
			if last != '0' {
				push('0')
			}
		case unicode.IsLetter(r) || unicode.IsMark(r):
			push(unicode.ToLower(r))
		case last != ' ':
			push(' ')
		}
	}
	if last != ' ' || len(grams) == 0 {
		push(' ')
	}
	slices.Sort(grams)
	return slices.Clip(slices.Compact(grams))
}

func bandKeys(grams []uint32) (keys [bands]uint64) {
	for band := range keys {
		for h := range hashesPerBand {
			least, salt := uint64(math.MaxUint64), uint64(band*hashesPerBand+h+1)<<32
			for _, gram := range grams {
				least = min(least, mix(salt|uint64(gram)))
			}
			keys[band] = mix(keys[band] ^ least)
		}
	}
	return keys
}

// mix is the finalizer of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func jaccard(a, b []uint32) float64 {
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] < b[j]:
			i++
		case a[i] > b[j]:
			j++
		default:
			shared, i, j = shared+1, i+1, j+1
		}
	}
	return float64(shared) / float64(len(a)+len(b)-shared)
}

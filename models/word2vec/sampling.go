package word2vec

import "math"

// random is SplitMix64 (Steele, Lea and Flood 2014): small enough to be inlined in the loop over words.
type random uint64

func newRandom(seed, stream uint64) random {
	r := random(seed)
	r = random(r.next() ^ stream)
	return random(r.next())
}

func (r *random) next() uint64 {
	*r += 0x9e3779b97f4a7c15
	z := uint64(*r)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// below maps the high half of bits to [0, n).
func below(bits uint64, n int) int { return int(bits >> 32 * uint64(n) >> 32) }

func threshold(probability float64) uint32 { return uint32(min(probability, 1) * math.MaxUint32) }

// keepThresholds gives each word's chance of surviving subsampling, by the formula of the authors' program.
func keepThresholds(counts []int64, total int64, sample float64) []uint32 {
	keep := make([]uint32, len(counts))
	for word, count := range counts {
		ratio := 1.0
		if sample > 0 {
			ratio = sample * float64(total) / float64(count)
		}
		keep[word] = threshold(math.Sqrt(ratio) + ratio)
	}
	return keep
}

// noise draws words in proportion to their counts to the power 3/4, by the alias method (Vose 1991).
type noise []struct {
	stay  uint32
	alias int32
}

func newNoise(counts []int64) noise {
	weights, total := make([]float64, len(counts)), 0.0
	for word, count := range counts {
		weights[word] = math.Pow(float64(count), 0.75)
		total += weights[word]
	}
	table := make(noise, len(counts))
	var light, heavy []int32
	for word := range weights {
		weights[word] *= float64(len(counts)) / total
		table[word].alias = int32(word)
		if weights[word] < 1 {
			light = append(light, int32(word))
		} else {
			heavy = append(heavy, int32(word))
		}
	}
	for len(light) > 0 && len(heavy) > 0 {
		filled, donor := light[len(light)-1], heavy[len(heavy)-1]
		light = light[:len(light)-1]
		table[filled].stay, table[filled].alias = threshold(weights[filled]), donor
		if weights[donor] -= 1 - weights[filled]; weights[donor] < 1 {
			light, heavy = append(light, donor), heavy[:len(heavy)-1]
		}
	}
	return table
}

func (n noise) draw(bits uint64) int32 {
	word := int32(below(bits, len(n)))
	slot := n[word]
	// A branch here would be mispredicted half of the time.
	stays := int32((int64(uint32(bits)) - int64(slot.stay)) >> 63)
	return word&stays | slot.alias&^stays
}

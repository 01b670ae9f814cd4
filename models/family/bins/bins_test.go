package bins

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/models/family"
)

func cutsOf(classes int, numbers []float64, label func(number float64) int) columnCuts {
	var examples family.InMemory
	for _, number := range numbers {
		row := family.Row{Options: []string{Format(number)}}
		examples = append(examples, family.Example{Row: row, Labels: []int32{int32(label(number))}})
	}
	return must.Get(learn(family.Task{Classes: make([]string, classes), Options: 1, Numbers: 1}, examples))[0]
}

func uniform(random *rand.Rand, count int) []float64 {
	numbers := make([]float64, count)
	for i := range numbers {
		numbers[i] = 1000 * random.Float64()
	}
	return numbers
}

func TestCutsFindTheEdgesOfABand(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		low := rapid.Float64Range(100, 500).Draw(t, "low")
		high := low + rapid.Float64Range(150, 400).Draw(t, "width")
		cuts := cutsOf(2, uniform(random, 1000), func(number float64) int {
			if low < number && number < high {
				return 1
			}
			return 0
		}).ByLabel
		if len(cuts) != 2 || math.Abs(cuts[0]-low) > 10 || math.Abs(cuts[1]-high) > 10 {
			t.Fatalf("the band from %v to %v is cut at %v", low, high, cuts)
		}
	})
}

func TestACutThatMattersToTwoClassesOfManyIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	cuts := cutsOf(51, uniform(random, 10_000), func(number float64) int {
		if class := random.IntN(50); class > 0 || number < 400 {
			return class
		}
		return 50
	}).ByLabel
	if len(cuts) != 1 || math.Abs(cuts[0]-400) > 20 {
		t.Errorf("the cuts are %v", cuts)
	}
}

func TestANumberThatSaysNothingIsSeldomCut(t *testing.T) {
	random, cut := rand.New(rand.NewPCG(2, 0)), 0
	for range 100 {
		cut += len(cutsOf(5, uniform(random, 500), func(float64) int { return random.IntN(5) }).ByLabel)
	}
	if cut > 3 {
		t.Errorf("100 tables of noise have %d cuts", cut)
	}
}

func TestBinsRiseWithTheNumber(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		numbers := rapid.SliceOf(rapid.Float64()).Draw(t, "numbers")
		b := binning{cutsOf(2, numbers, func(number float64) int { return int(math.Float64bits(number) >> 63) })}
		slices.Sort(numbers)
		var last [2]int
		for _, number := range numbers {
			for i, bin := range b.apply(family.Row{Options: []string{"web", Format(number)}}).Options[1:] {
				own := must.Get(strconv.Atoi(bin))
				if own < last[i] {
					t.Fatalf("%v is in bin %d, after one in bin %d", number, own, last[i])
				}
				last[i] = own
			}
		}
	})
}

func TestEqualNumbersAreWrittenAlike(t *testing.T) {
	if zero, blank := Format(math.Copysign(0, -1)), Format(math.NaN()); zero != "0" || blank != "" {
		t.Errorf("-0 is %q, and NaN %q", zero, blank)
	}
}

// Command build turns lines of "class<TAB>entry" on standard input, and the word vectors that its argument names,
// into the lexicon's table. run.sh feeds it.
package main

import (
	"bufio"
	"encoding/binary"
	"log"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/sluiceml/sluice/models/anonymize/internal/lexicon"
)

var classes = map[string]lexicon.Class{
	"basic": lexicon.Basic, "common": lexicon.Common, "rare": lexicon.Rare, "foreign": lexicon.Foreign,
	"given": lexicon.Given, "common-given": lexicon.CommonGiven, "surname": lexicon.Surname,
	"common-surname": lexicon.CommonSurname, "place": lexicon.Place, "country": lexicon.Place | country, "proper": lexicon.Proper,
}

const (
	names   = lexicon.Given | lexicon.Surname
	english = lexicon.Basic | lexicon.Common | lexicon.Rare
	country = lexicon.Class(1 << 15) // not stored
)

func main() {
	words := map[string]lexicon.Class{}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		class, entry, _ := strings.Cut(lines.Text(), "\t")
		add(words, entry, classes[class])
	}
	if err := lines.Err(); err != nil {
		log.Fatal(err)
	}
	for word, class := range words {
		// Someone is called China or Texas, but hardly anyone.
		if class&country != 0 && class&lexicon.CommonGiven == 0 {
			class &^= names
		}
		words[word] = class &^ country
	}
	spelling := fitSpelling(examples(words))
	vectors, err := readVectors(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	addUsage(words, vectors)
	if len(words) > lexicon.Slots*7/8 {
		log.Fatalf("%d words are too many for %d slots", len(words), lexicon.Slots)
	}
	out := bufio.NewWriter(os.Stdout)
	for _, part := range []any{slots(words), spelling} {
		if err := binary.Write(out, binary.LittleEndian, part); err != nil {
			log.Fatal(err)
		}
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
	log.Printf("%d words", len(words))
}

// add records the parts of a name, a word, or a place of one or two words. Each also counts without its accents or
// apostrophe, as people type it.
func add(words map[string]lexicon.Class, entry string, class lexicon.Class) {
	parts := strings.FieldsFunc(strings.ToLower(norm.NFC.String(entry)), func(r rune) bool { return unicode.IsSpace(r) || r == '-' })
	if len(parts) == 2 && class&lexicon.Place != 0 {
		parts = []string{parts[0] + " " + parts[1]}
	}
	if len(parts) > 1 && class&names == 0 || strings.HasSuffix(entry, "'s") {
		return
	}
	for _, word := range parts {
		if strings.ContainsFunc(word, func(r rune) bool { return unicode.Is(unicode.Han, r) }) {
			continue
		}
		words[word] |= class
		words[strings.Map(func(r rune) rune {
			if r == '\'' || r >= 0x300 && r <= 0x36F {
				return -1
			}
			return r
		}, norm.NFD.String(word))] |= class
	}
}

func slots(words map[string]lexicon.Class) []uint32 {
	// The commonest words go in first, and so are found at the first probe.
	order := slices.Sorted(maps.Keys(words))
	slices.SortStableFunc(order, func(x, y string) int { return int(words[y]&lexicon.Basic) - int(words[x]&lexicon.Basic) })
	table := make([]uint32, lexicon.Slots)
	for _, word := range order {
		slot, check := lexicon.Locate(lexicon.Hash(word))
		for table[slot] != 0 {
			slot = (slot + 1) % lexicon.Slots
		}
		table[slot] = check | uint32(words[word])
	}
	return table
}

type example struct {
	word   string
	isName float64
}

// examples sets names against English words, and against misspellings and product names generated from basic words.
func examples(words map[string]lexicon.Class) []example {
	var all []example
	var short []string
	random := rand.New(rand.NewPCG(1, 1))
	for _, word := range slices.Sorted(maps.Keys(words)) {
		switch class := words[word]; {
		case class&names != 0 && class&english == 0:
			all = append(all, example{word, 1})
		case class&names == 0 && class&(lexicon.Basic|lexicon.Common) != 0:
			all = append(all, example{word, 0})
			if class&lexicon.Basic != 0 && len(word) > 2 {
				cut := 1 + random.IntN(len(word)-1)
				all = append(all, example{word[:cut] + word[cut+1:], 0})
				if len(word) <= 5 {
					short = append(short, word)
				}
			}
		}
	}
	endings := []string{"ify", "ly", "io", "ix", "ex", "tech", "soft", "ware", "net", "hub", "app", "corp", "ium", "os", "db"}
	for range 6000 {
		stem := short[random.IntN(len(short))]
		all = append(all, example{stem + short[random.IntN(len(short))], 0}, example{stem + endings[random.IntN(len(endings))], 0})
	}
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

// fitSpelling fits a logistic regression by stochastic gradient descent.
func fitSpelling(all []example) []int8 {
	weights := make([]float64, lexicon.Features)
	for _, rate := range []float64{0.05, 0.03, 0.01} {
		for _, e := range all {
			sum := 0.0
			lexicon.EachFeature(e.word, func(feature int) { sum += weights[feature] })
			step := rate * (e.isName - 1/(1+math.Exp(-sum)))
			lexicon.EachFeature(e.word, func(feature int) { weights[feature] += step })
		}
	}
	rounded := make([]int8, len(weights))
	for i, weight := range weights {
		rounded[i] = int8(max(-127, min(127, math.Round(weight*lexicon.WeightScale))))
	}
	return rounded
}

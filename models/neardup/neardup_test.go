package neardup

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"
	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
)

func sentence(random *rand.Rand, words int) string {
	parts := make([]string, words)
	for i := range parts {
		parts[i] = fmt.Sprintf("%cord%d", 'a'+random.IntN(26), random.IntN(200))
	}
	return strings.Join(parts, " ")
}

func indexOf(texts []string) *Index {
	index := &Index{}
	for _, text := range texts {
		index.Add(text, xxh3.HashString(text))
	}
	for number, text := range texts {
		if index.Searches(number) {
			index.Search(number, text)
		}
	}
	return index
}

func rootsOf(texts []string) map[string]string {
	roots := map[string]string{}
	for number, root := range indexOf(texts).Roots() {
		roots[texts[number]] = texts[root]
	}
	return roots
}

func TestChangedCopiesAreFoundAndOtherTextsAreNot(t *testing.T) {
	var random *rand.Rand
	typo := func(text string) string {
		words := strings.Fields(text)
		words[random.IntN(len(words))] += "x"
		return strings.Join(words, " ")
	}
	for name, c := range map[string]struct {
		words  int
		change func(string) string
		least  int // of 300
	}{
		"a stock prefix":        {4, func(text string) string { return "re " + text }, 300},
		"stock words all round": {5, func(text string) string { return "any update on this " + text + " thanks" }, 300},
		"other words each time": {5, func(text string) string { return sentence(random, 3) + " " + text }, 300},
		"another first word":    {12, func(text string) string { return "any news <person> " + strings.SplitN(text, " ", 2)[1] }, 300},
		"a typo in a short one": {9, typo, 300},
		"a typo in a long one":  {80, typo, 275},
		"a long follow-up":      {150, func(text string) string { return sentence(random, 20) + " " + text }, 275},
	} {
		random = rand.New(rand.NewPCG(1, uint64(c.words)))
		var originals, copies, others []string
		for range 300 {
			text := sentence(random, c.words)
			originals, copies = append(originals, text), append(copies, c.change(text))
			others = append(others, c.change(sentence(random, c.words)))
		}
		roots, set := rootsOf(slices.Concat(originals, copies, others)), indexOf(originals).Set(func(int) bool { return true })
		var matcher Matcher
		for _, text := range slices.Concat(copies, others) {
			matcher.Add(text, set.Has)
		}
		matched, linked, known := matcher.Matched(), 0, 0
		for i := range originals {
			if roots[copies[i]] == roots[originals[i]] {
				linked++
			}
			if matched[i] {
				known++
			}
			if roots[others[i]] != others[i] || matched[300+i] {
				t.Errorf("%s: %q is taken for a copy", name, others[i])
			}
		}
		if min(linked, known) < c.least {
			t.Errorf("%s: %d of 300 are linked in one table, and %d across two", name, linked, known)
		}
	}
}

func TestATemplateIsNoGroup(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	footer := sentence(random, 40)
	var texts []string
	for i := range 200 {
		texts = append(texts, fmt.Sprintf("your order %d has left our warehouse today", i), sentence(random, 25)+" "+footer)
	}
	sizes := map[string]int{}
	for _, root := range rootsOf(texts) {
		sizes[root]++
	}
	if len(sizes) < 380 {
		t.Errorf("400 texts make only %d groups", len(sizes))
	}
}

func TestGroupsAreSmallAndTheSameInAnyOrder(t *testing.T) {
	words := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "ab", "7"}), 1, 25)
	text := rapid.Map(words, func(words []string) string { return strings.Join(words, " ") })
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfNDistinct(text, 0, 60, rapid.ID).Draw(t, "texts")
		roots, again, sizes := rootsOf(texts), rootsOf(rapid.Permutation(texts).Draw(t, "order")), map[string]int{}
		for text, root := range roots {
			if sizes[root]++; again[text] != root || roots[root] != root || sizes[root] > (parts+4)*mostSharers(len(texts)) {
				t.Fatalf("%q has the root %q, and %q in another order", text, root, again[text])
			}
		}
	})
}

// Stored models hold these.
func TestKeysAreFrozen(t *testing.T) {
	var w words
	var sum uint64
	texts := []string{
		"where is my card", "where is the card that i ordered on 3 may", strings.Repeat("one two three four five ", 5) + "six",
	}
	for _, text := range texts {
		w.read(text)
		ends, _, _ := w.ends()
		for _, key := range w.appendKeys(ends[:]) {
			sum = sum*31 + key
		}
	}
	if sum != 435102912122395157 {
		t.Errorf("the keys sum to %d", sum)
	}
}

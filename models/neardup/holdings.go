package neardup

import "slices"

// mostInner is how many of the texts inside another are looked at.
const mostInner = 3

// holding says that one text is another with words added.
type holding struct {
	outer, inner int32
	additions    [2]uint32
}

// mostSharers is the most texts of a table that are linked by what they share. More of them are filling in a template.
func mostSharers(texts int) int { return min(max(texts/100, 10), 100) }

// telling returns the holdings among a table's texts that neither chance nor a template explains.
func telling(holdings []holding, texts int) []holding {
	const stockFrom = 5 // texts to which the same words were added
	uses, holders := map[uint32]int{}, map[int32]int{}
	for _, h := range holdings {
		uses[h.additions[0]]++
		uses[h.additions[1]]++
	}
	beyondChance := len(holdings) > texts/4
	isRare := func(addition uint32) bool {
		return !beyondChance && addition != 0 && uses[addition] < max(stockFrom, len(holdings)/500)
	}
	kept := slices.DeleteFunc(slices.Clone(holdings), func(h holding) bool { return isRare(h.additions[0]) || isRare(h.additions[1]) })
	for _, h := range kept {
		holders[h.inner]++
	}
	return slices.DeleteFunc(kept, func(h holding) bool { return holders[h.inner] >= mostSharers(texts) })
}

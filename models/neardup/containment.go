package neardup

import "slices"

// mostInner is how many of the texts inside another are looked at.
const mostInner = 3

// containment records that one text is another with words added.
type containment struct {
	outer, inner int32
	additions    [2]uint32
}

// mostSharers is the most texts of a table that may be linked by one shared key. If more share it, it comes from a template.
func mostSharers(texts int) int { return min(max(texts/100, 10), 100) }

// significant returns the containments among a table's texts that neither chance nor a template explains.
func significant(containments []containment, texts int) []containment {
	const stockFrom = 5 // texts to which the same words were added
	uses, holders := map[uint32]int{}, map[int32]int{}
	for _, h := range containments {
		uses[h.additions[0]]++
		uses[h.additions[1]]++
	}
	beyondChance := len(containments) > texts/4
	isRare := func(addition uint32) bool {
		return !beyondChance && addition != 0 && uses[addition] < max(stockFrom, len(containments)/500)
	}
	addsRareWords := func(h containment) bool { return isRare(h.additions[0]) || isRare(h.additions[1]) }
	kept := slices.DeleteFunc(slices.Clone(containments), addsRareWords)
	for _, h := range kept {
		holders[h.inner]++
	}
	return slices.DeleteFunc(kept, func(h containment) bool { return holders[h.inner] >= mostSharers(texts) })
}

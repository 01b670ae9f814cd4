package linear

import "slices"

// pageTerms is the unit in which a chunk takes memory, so that it never copies what it holds in order to grow.
const pageTerms = 1 << 18

// chunk is as many encoded examples as fit in memory.
type chunk struct {
	rows  []encodedRow
	terms int
	pages []sparse
	page  int // the one being filled
}

type encodedRow struct {
	sparse
	labels []int32
	square float32
	weight float32 // multiplies the cost of its errors
}

// add copies an example into the chunk.
func (c *chunk) add(vector sparse, labels []int32) {
	size := len(vector.indices)
	for c.page < len(c.pages) && cap(c.pages[c.page].indices)-len(c.pages[c.page].indices) < size {
		c.page++
	}
	if c.page == len(c.pages) {
		c.pages = append(c.pages, sparse{make([]int32, 0, max(size, pageTerms)), make([]float32, 0, max(size, pageTerms))})
	}
	page := &c.pages[c.page]
	from := len(page.indices)
	page.indices, page.values = append(page.indices, vector.indices...), append(page.values, vector.values...)
	c.rows = append(c.rows, encodedRow{page.slice(from, from+size), slices.Clone(labels), vector.square(), 1})
	c.terms += size
}

// reset empties the chunk, and keeps its memory.
func (c *chunk) reset() {
	for i, page := range c.pages {
		c.pages[i] = page.slice(0, 0)
	}
	c.rows, c.terms, c.page = c.rows[:0], 0, 0
}

package nn

// Batch is the input of one pass.
type Batch struct {
	// Texts holds each text as numbers of distinct tokens. No text is empty. Token 0 is the blank, which pads
	// convolutions and stands for dropped words: its bag is empty.
	Texts Ragged
	// Lookups has one entry for each Embed of the network, in order. The first has a bag for each distinct token.
	Lookups []Bags
	// States has a row for each token of Texts. Only Input reads it, and then the tokens' numbers do not matter.
	States Matrix
	// Labels has the classes of each row of the logits. Only training reads it.
	Labels Ragged

	// Known lets inference multiply each token once, rather than once a batch. The tokens below Known keep their
	// numbers from the network's earlier batches, and the bags of the first lookup are those of the tokens from Known on.
	Known int
	// Capacity is room to reserve for known tokens, so that they need not be moved.
	Capacity int
}

// Ragged is a list of lists. Its zero value is empty and ready.
type Ragged struct {
	Values []int32
	ends   []int32
}

// End closes a list: it holds the values appended since the last one.
func (r *Ragged) End() { r.ends = append(r.ends, int32(len(r.Values))) }

// Append adds a whole list.
func (r *Ragged) Append(values ...int32) {
	r.Values = append(r.Values, values...)
	r.End()
}

// Reset empties r, and keeps its memory.
func (r *Ragged) Reset() { r.Values, r.ends = r.Values[:0], r.ends[:0] }

// Len is the number of lists.
func (r *Ragged) Len() int { return len(r.ends) }

// Span returns where list i lies in Values.
func (r *Ragged) Span(i int) (from, to int) {
	if i > 0 {
		from = int(r.ends[i-1])
	}
	return from, int(r.ends[i])
}

// At returns list i.
func (r *Ragged) At(i int) []int32 {
	from, to := r.Span(i)
	return r.Values[from:to]
}

// Bags is a list of weighted sets of rows of an embedding table. Its zero value is empty and ready.
type Bags struct {
	rows    Ragged
	weights []float32
}

// Add puts a row, which must be within the table, into the open bag.
func (b *Bags) Add(row int32, weight float32) {
	b.rows.Values, b.weights = append(b.rows.Values, row), append(b.weights, weight)
}

// End closes the open bag, which may be empty.
func (b *Bags) End() { b.rows.End() }

// Copy adds bag i of other.
func (b *Bags) Copy(other *Bags, i int) {
	rows, weights := other.At(i)
	b.rows.Append(rows...)
	b.weights = append(b.weights, weights...)
}

// Reset empties b, and keeps its memory.
func (b *Bags) Reset() {
	b.rows.Reset()
	b.weights = b.weights[:0]
}

// Len is the number of bags.
func (b *Bags) Len() int { return b.rows.Len() }

// At returns bag i.
func (b *Bags) At(i int) (rows []int32, weights []float32) {
	from, to := b.rows.Span(i)
	return b.rows.Values[from:to], b.weights[from:to]
}

// resized returns s with length n, in its own memory if there is room. Its values are arbitrary.
func resized[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/4)
	}
	return s[:n]
}

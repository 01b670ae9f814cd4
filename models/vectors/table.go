// Package vectors holds word vectors, and reads and writes their usual formats.
package vectors

// Table is one vector per word, most frequent word first. It is read-only once built.
type Table struct {
	Words  []string
	Dim    int
	Values []float32 // (len(Words), Dim)
}

// Row returns the vector of Words[i]. It shares the table's memory.
func (t *Table) Row(i int) []float32 { return t.Values[i*t.Dim : (i+1)*t.Dim] }

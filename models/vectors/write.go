package vectors

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/sluiceml/sluice/models/bundle"
)

// WriteText writes word2vec's text format. Every value reads back exactly.
func (t *Table) WriteText(w io.Writer) error {
	return t.write(w, func(out []byte, row []float32) []byte {
		for _, value := range row {
			out = strconv.AppendFloat(append(out, ' '), float64(value), 'f', -1, 32)
		}
		return out
	})
}

// WriteBinary writes word2vec's binary format.
func (t *Table) WriteBinary(w io.Writer) error {
	return t.write(w, func(out []byte, row []float32) []byte {
		out = append(out, ' ')
		for _, value := range row {
			out = binary.LittleEndian.AppendUint32(out, math.Float32bits(value))
		}
		return out
	})
}

func (t *Table) write(w io.Writer, appendRow func(out []byte, row []float32) []byte) error {
	const flushBytes = 1 << 18
	out := fmt.Appendf(nil, "%d %d\n", len(t.Words), t.Dim)
	for i, word := range t.Words {
		out = append(appendRow(append(out, word...), t.Row(i)), '\n')
		if len(out) >= flushBytes {
			if _, err := w.Write(out); err != nil {
				return err
			}
			out = out[:0]
		}
	}
	_, err := w.Write(out)
	return err
}

type header struct {
	Words []string `json:"words"`
	Dim   int      `json:"dim"`
}

// Save puts the table into b, which then shares its values.
func (t *Table) Save(b *bundle.Bundle) error {
	bundle.PutTensor(b, "values", t.Values, len(t.Words), t.Dim)
	return bundle.PutJSON(b, "header", header{t.Words, t.Dim})
}

// Load returns the table that Save put into b.
func Load(b *bundle.Bundle) (*Table, error) {
	h, err := bundle.JSON[header](b, "header")
	if err != nil {
		return nil, err
	}
	values, err := bundle.Tensor[float32](b, "values", len(h.Words), h.Dim)
	if err != nil {
		return nil, err
	}
	return &Table{Words: h.Words, Dim: h.Dim, Values: values}, nil
}

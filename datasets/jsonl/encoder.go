package jsonl

import (
	"io"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
)

type encoder struct {
	out    io.Writer
	buffer []byte
}

// NewEncoder returns a writer of one object a line.
func NewEncoder(out io.Writer) tabular.Encoder { return &encoder{out: out} }

func (e *encoder) Write(columns []tabular.Column) error {
	keys := make([][]byte, len(columns))
	raw := make([]*array.String, len(columns))
	for i, column := range columns {
		keys[i] = append(cells.AppendQuoted(cells.AppendComma(nil, i > 0), column.Field.Name), ':')
		if cells.RawJSON.Of(column.Field) {
			raw[i] = column.Values.(*array.String)
		}
	}
	out := e.buffer[:0]
	for row := range columns[0].Values.Len() {
		out = append(out, '{')
		for i, column := range columns {
			if out = append(out, keys[i]...); raw[i] == nil {
				out = cells.AppendJSON(out, column.Values, row)
			} else if value := raw[i].Value(row); value == "" {
				out = append(out, "null"...)
			} else {
				out = append(out, cells.OneLine(value)...)
			}
		}
		out = append(out, '}', '\n')
	}
	e.buffer = out
	_, err := e.out.Write(out)
	return err
}

func (e *encoder) Finish() error { return nil }

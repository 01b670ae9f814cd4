package jsonl

import (
	"errors"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/usererr"
)

// nanBlanker rewrites the bare NaN that Python's json module writes for a missing value, which is not JSON, as "".
type nanBlanker struct {
	io.Reader
	inString, escaped bool
	matched           int // bytes of NaN
}

func (r *nanBlanker) Read(p []byte) (int, error) {
	const nan, blank = "NaN", `"" `
	n, err := r.Reader.Read(p)
	for i, b := range p[:n] {
		switch {
		case r.inString:
			r.inString, r.escaped = b != '"' || r.escaped, b == '\\' && !r.escaped
		case b == nan[r.matched]:
			p[i], r.matched = blank[r.matched], (r.matched+1)%len(nan)
		case r.matched > 0:
			p[i] = 0 // Some other word, which must stay invalid.
		default:
			r.inString = b == '"'
		}
	}
	return n, err
}

// objects reads the objects of JSON Lines, or of one JSON array.
type objects struct {
	name    string
	limit   *io.LimitedReader
	decoder *jsontext.Decoder
	key     []byte
	row     int
}

func newObjects(name string, text io.Reader) *objects {
	limit := &io.LimitedReader{R: &nanBlanker{Reader: text}}
	return &objects{name: name, limit: limit, decoder: jsontext.NewDecoder(limit, jsontext.AllowInvalidUTF8(true))}
}

// read visits the members of the next object, or returns io.EOF. The bytes are valid only during the visit.
func (o *objects) read(visit func(key, value []byte)) error {
	o.row++
	o.limit.N = tabular.MaxRowBytes
	err := o.readObject(visit)
	if err != nil && o.limit.N == 0 {
		return tabular.RowTooLong(o.name, o.row)
	}
	if _, bad := errors.AsType[*jsontext.SyntacticError](err); bad {
		return usererr.New("%s, row %d is not valid JSON, or repeats a key", o.name, o.row).
			Then("write one object a line; if the file was cut short, export it again")
	}
	return err
}

func (o *objects) readObject(visit func(key, value []byte)) error {
	token, err := o.decoder.ReadToken()
	for err == nil && (token.Kind() == '[' && o.row == 1 && o.decoder.StackDepth() == 1 || token.Kind() == ']') {
		token, err = o.decoder.ReadToken()
	}
	if err != nil {
		return err
	}
	if token.Kind() != '{' {
		return usererr.New("%s, row %d is not a JSON object", o.name, o.row).Then(`write one object a line, such as {"text": "..."}`)
	}
	for o.decoder.PeekKind() != '}' {
		key, err := o.decoder.ReadValue()
		if err != nil {
			return err
		}
		if o.key, err = jsontext.AppendUnquote(o.key[:0], key); err != nil {
			return tabular.NotUTF8(o.name, o.row)
		}
		value, err := o.decoder.ReadValue()
		if err != nil {
			return err
		}
		if !utf8.Valid(value) {
			return tabular.NotUTF8(o.name, o.row)
		}
		visit(o.key, value)
	}
	_, err = o.decoder.ReadToken()
	return err
}

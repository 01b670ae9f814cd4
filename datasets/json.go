package datasets

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluiceml/sluice/internal/usererr"
)

// keyScanBytes is how much of a JSON table is searched for keys, since a row may leave some out.
const keyScanBytes = 16 << 20

// rawJSONKey marks a string column whose cells are JSON values as their file spelled them, or "" where absent.
const rawJSONKey = "sluice.json"

func isRawJSON(field arrow.Field) bool { return field.Metadata.FindKey(rawJSONKey) >= 0 }

// JSONText returns the content of a JSON string, "" for null, and any other value as it is spelled.
func JSONText(raw string) string {
	switch {
	case raw == "null":
		return ""
	case !strings.HasPrefix(raw, `"`):
		return raw
	case strings.IndexByte(raw, '\\') < 0:
		return raw[1 : len(raw)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, raw) // The only fault left is half a surrogate pair, which becomes U+FFFD.
	return string(text)
}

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

// jsonObjects reads the objects of JSON Lines, or of one JSON array.
type jsonObjects struct {
	name    string
	limit   *io.LimitedReader
	decoder *jsontext.Decoder
	key     []byte
	row     int
}

func newJSONObjects(name string, text io.Reader) *jsonObjects {
	limit := &io.LimitedReader{R: &nanBlanker{Reader: text}}
	return &jsonObjects{name: name, limit: limit, decoder: jsontext.NewDecoder(limit, jsontext.AllowInvalidUTF8(true))}
}

// read visits the members of the next object, or returns io.EOF. The bytes are valid only during the visit.
func (o *jsonObjects) read(visit func(key, value []byte)) error {
	o.row++
	o.limit.N = MaxRowBytes
	err := o.readObject(visit)
	if err != nil && o.limit.N == 0 {
		return rowTooLong(o.name, o.row)
	}
	if _, bad := errors.AsType[*jsontext.SyntacticError](err); bad {
		return usererr.New("%s, row %d is not valid JSON, or repeats a key", o.name, o.row).
			Then("write one object a line; if the file was cut short, export it again")
	}
	return err
}

func (o *jsonObjects) readObject(visit func(key, value []byte)) error {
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
			return notUTF8(o.name, o.row)
		}
		value, err := o.decoder.ReadValue()
		if err != nil {
			return err
		}
		if !utf8.Valid(value) {
			return notUTF8(o.name, o.row)
		}
		visit(o.key, value)
	}
	_, err = o.decoder.ReadToken()
	return err
}

type jsonDecoder struct {
	*textBatcher
	objects *jsonObjects
	places  map[string]int
	cells   [][]byte
	notes   *notes
}

func openJSON(name string, text io.Reader, notes *notes) (decoder, error) {
	var scanned bytes.Buffer
	var fields []arrow.Field
	places := map[string]int{}
	addKey := func(key, _ []byte) {
		if _, known := places[string(key)]; !known && len(fields) <= MaxColumns {
			field := textField(string(key))
			field.Metadata = arrow.NewMetadata([]string{rawJSONKey}, []string{"true"})
			places[field.Name], fields = len(fields), append(fields, field)
		}
	}
	for scan := newJSONObjects(name, io.TeeReader(text, &scanned)); scanned.Len() < keyScanBytes; {
		if err := scan.read(addKey); err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
	}
	if len(fields) == 0 {
		return nil, noRows(name)
	}
	return &jsonDecoder{
		textBatcher: newTextBatcher(fields), objects: newJSONObjects(name, io.MultiReader(&scanned, text)),
		places: places, cells: make([][]byte, len(fields)), notes: notes,
	}, nil
}

func (d *jsonDecoder) next() (*Batch, error) { return d.fill(d.readRow) }

func (d *jsonDecoder) readRow() error {
	for i := range d.cells {
		d.cells[i] = d.cells[i][:0]
	}
	lateKey := false
	err := d.objects.read(func(key, value []byte) {
		if at, known := d.places[string(key)]; known {
			d.cells[at] = append(d.cells[at], value...)
		} else {
			lateKey = true
		}
	})
	if err != nil {
		return err
	}
	if lateKey {
		d.notes.add(d.objects.name, "with a key that is left out because no row of the first 16 MiB has it", d.objects.row)
	}
	d.add(d.objects.row, d.cells)
	return nil
}

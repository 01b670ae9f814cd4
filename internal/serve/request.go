package serve

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluiceml/sluice/datasets"
)

// refusal is an answer other than 200. It never quotes a row's text.
type refusal struct {
	status  int
	Problem string `json:"problem"`
	Field   string `json:"field,omitempty"`
}

func (r *refusal) Error() string { return r.Problem }

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status: status, Problem: fmt.Sprintf(format, args...)}
}

func badField(field, problem string) *refusal {
	return &refusal{status: http.StatusBadRequest, Problem: field + " " + problem, Field: field}
}

func badRow(row int, problem string) *refusal { return badField(fmt.Sprintf("rows[%d]", row), problem) }

func badCell(row int, column, problem string) *refusal {
	return badField(fmt.Sprintf("rows[%d].%s", row, column), problem)
}

// row is one row of a request.
type row struct {
	number int
	cells  []string // one for each of the wanted columns
}

// column is a key that is read from each row.
type column struct {
	name     string
	optional bool
}

// How a row's key matched a column. As in a table, the exact spelling wins over one that differs in case or outer spaces.
const (
	absent = iota
	loosely
	exactly
)

// rowsParser reads {"rows": [{COLUMN: value}]}. Values become text as those of a JSON Lines file do.
type rowsParser struct {
	decoder *jsontext.Decoder
	columns []column
	matched []int  // of the row being read
	seen    []bool // in any row
	rows    []row
}

const shape = `send {"rows": [{"COLUMN": "value"}]}`

// parseRows returns a request's rows, and the optional columns that none of them has.
func parseRows(body []byte, columns []column) (rows []row, unseen []string, err error) {
	if !utf8.Valid(body) {
		return nil, nil, refuse(http.StatusBadRequest, "the body is not UTF-8")
	}
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	p := rowsParser{
		// The option lets through half a surrogate pair, which clients make when they cut a text short.
		decoder: jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowInvalidUTF8(true)),
		columns: columns, matched: make([]int, len(columns)), seen: make([]bool, len(columns)),
	}
	if err := p.readRequest(); err != nil {
		if own, refused := errors.AsType[*refusal](err); refused {
			return nil, nil, own
		}
		offset := int64(len(body)) // The library's own message would quote the text.
		if fault, located := errors.AsType[*jsontext.SyntacticError](err); located {
			offset = fault.ByteOffset
		}
		return nil, nil, refuse(http.StatusBadRequest, "the body is not valid JSON, or repeats a key, at byte %d; %s", offset, shape)
	}
	for i, column := range columns {
		if !p.seen[i] && len(p.rows) > 0 && !slices.Contains(unseen, column.name) {
			unseen = append(unseen, column.name)
		}
	}
	return p.rows, unseen, nil
}

// each reads an object or a list, and calls readMember for each of its members. If there is another value, it returns wrong().
func (p *rowsParser) each(open, end jsontext.Kind, wrong func() error, readMember func() error) error {
	token, err := p.decoder.ReadToken()
	if err == nil && token.Kind() != open {
		return wrong()
	}
	for err == nil && p.decoder.PeekKind() != end {
		err = readMember()
	}
	if err == nil {
		_, err = p.decoder.ReadToken()
	}
	return err
}

func (p *rowsParser) readRequest() error {
	found := false
	missing := func() error { return badField("rows", "must be a list of objects; "+shape) }
	err := p.each('{', '}', missing, func() error {
		key, err := p.decoder.ReadToken()
		if err != nil {
			return err
		}
		if name := key.String(); name == "explain" || name == "scores" {
			return badField(name, "belongs in the address, as ?"+name+"=true")
		} else if name != "rows" {
			return badField(fmt.Sprintf("%.40s", name), "is not a key of a request, which has only rows; "+shape)
		}
		found = true
		return p.each('[', ']', missing, p.readRow)
	})
	if err != nil {
		return err
	}
	if !found {
		return missing()
	}
	if _, err := p.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return refuse(http.StatusBadRequest, "the body goes on after its JSON object; %s", shape)
	}
	return nil
}

func (p *rowsParser) readRow() error {
	next := row{number: len(p.rows), cells: make([]string, len(p.columns))}
	if next.number == MaxRows {
		problem := fmt.Sprintf("rows has more than %d rows; send them in several requests", MaxRows)
		return &refusal{http.StatusRequestEntityTooLarge, problem, "rows"}
	}
	clear(p.matched)
	notObject := func() error { return badRow(next.number, "must be an object; "+shape) }
	if err := p.each('{', '}', notObject, func() error { return p.readCell(next) }); err != nil {
		return err
	}
	for i, column := range p.columns {
		if p.matched[i] == absent && !column.optional {
			return badCell(next.number, column.name, "is missing; send null if it is blank")
		}
	}
	p.rows = append(p.rows, next)
	return nil
}

func (p *rowsParser) readCell(into row) error {
	token, err := p.decoder.ReadToken()
	if err != nil {
		return err
	}
	key := token.String()
	value, err := p.decoder.ReadValue()
	if err != nil {
		return err
	}
	for i, column := range p.columns {
		match := absent
		if key == column.name {
			match = exactly
		} else if strings.EqualFold(strings.TrimSpace(key), strings.TrimSpace(column.name)) {
			match = loosely
		}
		if match > p.matched[i] {
			into.cells[i], p.matched[i], p.seen[i] = datasets.JSONText(string(value)), match, true
		}
	}
	return nil
}

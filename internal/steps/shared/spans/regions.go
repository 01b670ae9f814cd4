package spans

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/entities"
)

// region is a span as a file has it.
type region struct {
	start, end int
	labels     []string
	text       string // what the file says that it covers, if it says
}

// UnmarshalJSON reads [0, 4, "PER"], or an object with the keys of spaCy, Prodigy, doccano or Label Studio.
func (r *region) UnmarshalJSON(item []byte) error {
	var fields struct {
		Start, End  json.Number
		StartOffset json.Number `json:"start_offset"`
		EndOffset   json.Number `json:"end_offset"`
		Label, Text string
		Labels      []string
	}
	var err error
	if item[0] == '[' {
		err = json.Unmarshal(item, &[]any{&fields.Start, &fields.End, &fields.Label})
	} else {
		err = json.Unmarshal(item, &fields)
	}
	*r = region{offset(cmp.Or(fields.Start, fields.StartOffset)), offset(cmp.Or(fields.End, fields.EndOffset)), fields.Labels, fields.Text}
	if fields.Label != "" {
		r.labels = []string{fields.Label}
	}
	if err == nil && (r.start < 0 || r.end < 0 || r.labels == nil) {
		return errors.New("a span needs a start, an end and a label")
	}
	return err
}

// offset returns a whole number, or else -1. pandas writes 14.0 in a column with gaps.
func offset(number json.Number) int {
	value, err := number.Float64()
	if err != nil || value != math.Trunc(value) || math.Abs(value) > math.MaxInt32 {
		return -1
	}
	return int(value)
}

// parseRegions reads a list of spans in JSON, or as Python prints it, which is what pandas writes into CSV.
func parseRegions(cell string) (regions []region, ok bool) {
	if cell = cmp.Or(strings.TrimSpace(cell), "[]"); cell[0] != '[' {
		return nil, false
	}
	if !json.Valid([]byte(cell)) {
		cell = pythonToken.ReplaceAllStringFunc(cell, pythonToJSON)
	}
	err := json.Unmarshal([]byte(cell), &regions)
	return regions, err == nil
}

var pythonToken = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[()]|True|False|None`)

func pythonToJSON(token string) string {
	switch token {
	case "(":
		return "["
	case ")":
		return "]"
	case "None":
		return "null"
	case "True", "False":
		return strings.ToLower(token)
	}
	var text []rune
	for rest := token[1 : len(token)-1]; rest != ""; {
		char, _, tail, err := strconv.UnquoteChar(rest, token[0])
		if err != nil {
			return "" // The list is then no JSON, and is refused.
		}
		text, rest = append(text, char), tail
	}
	quoted, _ := json.Marshal(string(text)) // A string always encodes.
	return string(quoted)
}

// locate returns the example in which each region is a span for each of its labels.
func locate(text string, regions []region, where func() string) (*entities.Example, error) {
	example, characters := &entities.Example{Text: text}, []rune(text)
	for _, r := range regions {
		start, end, found := r.bounds(characters)
		if !found {
			return nil, usererr.New("%s has a span from %d to %d whose own text is not what stands there", where(), r.start, r.end).
				Then("count characters (code points) from 0, with the end exclusive, and do not edit a text once it is annotated")
		}
		for _, label := range r.labels {
			example.Spans = append(example.Spans, entities.Span{Start: start, End: end, Label: label})
		}
	}
	return example, nil
}

// counting is a way to count offsets. Some browsers' tools count an emoji as two characters, or CR LF as one.
type counting struct{ utf16, joinsCRLF bool }

// bounds returns the region's offsets in code points. Its own text shows how they were counted.
func (r region) bounds(text []rune) (start, end int, found bool) {
	if r.text == "" {
		return r.start, r.end, true
	}
	for _, way := range []counting{{}, {utf16: true}, {joinsCRLF: true}, {utf16: true, joinsCRLF: true}} {
		start, end = way.index(text, r.start), way.index(text, r.end)
		if start < end && end <= len(text) && strings.EqualFold(words(string(text[start:end])), words(r.text)) {
			return start, end, true
		}
	}
	return 0, 0, false
}

// index returns the place in text of an offset, which is past its end if the offset is.
func (c counting) index(text []rune, offset int) (at int) {
	if c == (counting{}) {
		return offset
	}
	for ; at < len(text) && offset > 0; at++ {
		if offset--; c.utf16 {
			offset -= utf16.RuneLen(text[at]) - 1
		}
		if c.joinsCRLF && text[at] == '\r' && at+1 < len(text) && text[at+1] == '\n' {
			at++
		}
	}
	return at + max(offset, 0)
}

// words evens out spaces. Label Studio spells a line break in a region's text as a backslash and an n.
func words(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, `\n`, " ")), " ")
}

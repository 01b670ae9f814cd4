package anonymize

import (
	"encoding/json"
	"sort"
	"strings"
	"unsafe"

	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
)

// leaf is a part of a JSON list or object that may be replaced, in bytes of the original: the content of a string,
// or a number.
type leaf struct {
	start, end int
	number     bool
}

func isStructure(text string) bool {
	text = strings.TrimSpace(text)
	return len(text) > 2 && (text[0] == '[' || text[0] == '{') && json.Valid(unsafe.Slice(unsafe.StringData(text), len(text)))
}

// readStructure shows JSON as a form is written: each value on a line, after its key. So a key labels its value, and
// one turn of a chat answers another.
func (v *view) readStructure() {
	text, key, separator, read := v.original, "", "", 0
	for i := 0; i < len(text); i++ {
		value := leaf{start: i, end: i}
		switch c := text[i]; {
		case c == '"':
			for value.start, value.end = i+1, i+1; text[value.end] != '"'; value.end++ {
				value.end += count(text[value.end] == '\\')
			}
			i = value.end
		case c == '-' || isDigit(c):
			value.end, value.number = i+strings.IndexAny(text[i:], ",]} \t\r\n"), true
			if i = value.end - 1; !labelsNumber(key) {
				continue
			}
		default:
			continue
		}
		v.substitute(read, value.start, separator)
		v.readText(value.start, value.end, true, true)
		content, isKey := text[value.start:value.end], strings.HasPrefix(strings.TrimLeft(text[i+1:], " \t\r\n"), ":")
		if read, separator = value.end, "\n"; isKey {
			key, separator = content, ": "
		}
		// A key is nearly always the name of a field, but a map may be keyed by people or their addresses.
		if !isKey || strings.ContainsAny(content, " @+") {
			v.leaves = append(v.leaves, value)
		}
	}
	v.substitute(read, len(text), "\n")
	v.leaves, v.unescaped = append(v.leaves, leaf{start: len(text), end: len(text)}), true
}

// labelsNumber reports whether a key says that its number is personal. Other numbers are ids, times and amounts.
func labelsNumber(key string) bool {
	const personal = phoneLabel | cardLabel | postcodeLabel | birthLabel | passwordLabel | pinLabel | documentLabel
	for word := range strings.FieldsFuncSeq(strings.ToLower(key), func(r rune) bool { return !inWord(r) }) {
		word = strings.TrimSuffix(word, "number")
		if cueTable().of(lexicon.Hash(word))&personal != 0 {
			return !strings.HasSuffix(key, "id") && !strings.HasSuffix(key, "Id")
		}
	}
	return false
}

// clip appends the parts of f that lie in leaves, so that a replacement leaves the JSON valid.
func (v *view) clip(clipped []finding, f finding) []finding {
	first := sort.Search(len(v.leaves), func(i int) bool { return v.leaves[i].end > f.start })
	for _, value := range v.leaves[first:] {
		if value.start >= f.end {
			break
		}
		part := f
		if part.start, part.end = max(f.start, value.start), min(f.end, value.end); value.number {
			part.start, part.end, part.quoted = value.start, value.end, true
		}
		if part.start < part.end {
			clipped = append(clipped, part)
		}
	}
	return clipped
}

package cells

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// SplitList returns a cell's items, trimmed and with no empty ones. It reads a list as JSON, Python, NumPy, R, DuckDB
// or PostgreSQL writes it, or else text whose items are joined by separator ("" means "|").
func SplitList(text, separator string) []string {
	separator = cmp.Or(separator, "|")
	items, isList := parseList(strings.TrimSpace(text), separator)
	if !isList {
		items = strings.Split(text, separator)
	}
	kept := items[:0]
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" {
			kept = append(kept, item)
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}

// numPyScalar matches an item as NumPy 2 shows it inside a Python list: np.int64(1), np.str_('a').
var numPyScalar = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`np\.\w+\(('[^']*'|"[^"]*"|[^()]*)\)`) })

func parseList(text, separator string) (items []string, ok bool) {
	inside, ok := insideBrackets(text)
	if !ok {
		return nil, false
	}
	var values []json.RawMessage
	if text[0] == '[' && json.Unmarshal([]byte(text), &values) == nil {
		for _, value := range values {
			items = append(items, JSONText(string(value)))
		}
		return items, true
	}
	if strings.Contains(inside, "np.") {
		inside = numPyScalar().ReplaceAllString(inside, "$1")
	}
	if fields := strings.Fields(inside); !strings.Contains(inside, ",") && !slices.ContainsFunc(fields, isNoNumber) {
		return fields, true // NumPy puts no commas between its items.
	}
	if !strings.ContainsAny(inside, `,'"[]{}`) {
		inside = strings.ReplaceAll(inside, separator, ",")
	}
	return parseItems(inside)
}

func isNoNumber(text string) bool {
	_, ok := parseFinite(text)
	return !ok
}

// insideBrackets opens a list, a set, an R vector or a tuple. Round brackets around bare words, as in "(none)", are text.
func insideBrackets(text string) (inside string, ok bool) {
	if text == "set()" || text == "character(0)" {
		return "", true
	}
	for _, pair := range [][2]string{{"[", "]"}, {"{", "}"}, {"c(", ")"}, {"(", ")"}} {
		if strings.HasPrefix(text, pair[0]) && strings.HasSuffix(text, pair[1]) {
			inside = text[len(pair[0]) : len(text)-1]
			return inside, pair[0] != "(" || isTuple(inside)
		}
	}
	return "", false
}

// isTuple reports whether the text between round brackets is empty, starts with a quoted item, or lists numbers, as in (1, 2).
func isTuple(inside string) bool {
	return inside == "" || strings.ContainsAny(inside[:1], `'"`) || LooksNumeric(inside) && strings.Contains(inside, ",")
}

// parseItems reads items that are in quotes, or else end at a comma.
func parseItems(rest string) (items []string, ok bool) {
	for {
		if rest = strings.TrimLeft(rest, ", \r\n"); rest == "" {
			return items, true
		}
		var item string
		if quote := rest[0]; quote == '\'' || quote == '"' {
			if item, rest, ok = cutQuoted(rest[1:], quote); !ok || strings.HasPrefix(rest, ":") { // A colon makes it a dictionary.
				return nil, false
			}
		} else if item, rest, _ = strings.Cut(rest, ","); strings.ContainsAny(item, "[]{}") { // as in "[a] | [b]"
			return nil, false
		} else if item == "NULL" || item == "None" || item == "nan" {
			continue
		}
		items = append(items, item)
	}
}

func cutQuoted(text string, quote byte) (item, rest string, closed bool) {
	var unquoted []byte
	for i := 0; i < len(text); i++ {
		if text[i] == quote {
			return string(unquoted), text[i+1:], true
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		unquoted = append(unquoted, text[i])
	}
	return "", "", false
}

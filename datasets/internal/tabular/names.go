package tabular

import (
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
)

// FoldName returns the form in which the names of columns and sheets are compared.
func FoldName(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(name)), "_")
}

// FieldNames returns the names of some fields.
func FieldNames(fields []arrow.Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

// ListNames joins column names for a message. In a file with no header they are a row's text, which must not show.
func ListNames(names []string) string {
	const mostNames, mostBytes, mostWords = 30, 48, 4
	var shown []string
	for _, name := range names[:min(len(names), mostNames)] {
		if len(name) > mostBytes || len(strings.Fields(name)) > mostWords || strings.Contains(name, "@") {
			name = "(a long name)"
		}
		shown = append(shown, strings.Join(strings.Fields(name), " "))
	}
	if len(names) > mostNames {
		shown = append(shown, "...")
	}
	return strings.Join(shown, ", ")
}

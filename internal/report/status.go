package report

import (
	"html/template"
	"regexp"
)

// Undecided is the Status of a version's report until its run has decided whether it becomes current.
const Undecided = "Not promoted: the run that made this version had not reached that step."

var statusElement = regexp.MustCompile(`<p class="status">[^<]*</p>`)

// WithStatus returns a rendered page with another Status. A page that had none is returned as it is.
func WithStatus(page []byte, status string) []byte {
	return statusElement.ReplaceAllLiteral(page, []byte(`<p class="status">`+template.HTMLEscapeString(status)+`</p>`))
}

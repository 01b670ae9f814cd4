package family

import (
	"regexp"
	"strings"
)

var (
	wordBoundary = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	separators   = regexp.MustCompile(`[\s_\-/.:>|]+`)
	meaningful   = regexp.MustCompile(`\pL{3}|\p{Lo}`)
)

// Words returns a label as people would say it: "card arrival" for CARD_ARRIVAL or cardArrival. A code such as "A1" gives "".
func Words(label string) string {
	if !meaningful.MatchString(label) {
		return ""
	}
	spaced := separators.ReplaceAllString(wordBoundary.ReplaceAllString(label, "$1 $2"), " ")
	return strings.ToLower(strings.TrimSpace(spaced))
}

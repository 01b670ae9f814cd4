package cleantext

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// attributionBytes is the most that a mail program writes on either side of the verb in "On DATE, NAME wrote:".
const attributionBytes = 240

var (
	attributionOpenings = []string{"On ", "Am ", "Le ", "El ", "Em ", "Op ", "Il ", "Pada ", "在 "}
	attributionVerbs    = []string{
		"wrote:", " schrieb ", "a écrit", "escribió:", "escreveu:", " schreef ", "geschreven:", "ha scritto:", "menulis:", "写道",
	}
)

type attributionPatterns struct{ dated, year, clock, weekday, address *regexp.Regexp }

var attributionParts = sync.OnceValue(func() attributionPatterns {
	return attributionPatterns{
		dated:   regexp.MustCompile(`\A[^\n]{0,28}\d\d[^\n]*\n?[^\n]*\z`), // A long one is wrapped once.
		year:    regexp.MustCompile(`\b(?:19|20)\d\d\b|\d[./-]\d\d?[./-]\d\d`),
		clock:   regexp.MustCompile(`\d:\d\d`),
		weekday: regexp.MustCompile(`\A\pL+ (?:giorno |\pL{2,3}[.,]+ )`),
		address: regexp.MustCompile(`[<(]\s*[^\s<>@]+@[^\s<>@]+\s*[>)]`),
	}
})

// firstAttribution returns the bounds of the first "On DATE, NAME wrote:" that a mail program made.
func firstAttribution(text string) (start, end int, found bool) {
	start = len(text)
	for _, verb := range attributionVerbs {
		for at := 0; at < start; at += len(verb) {
			next := strings.Index(text[at:start], verb)
			if next < 0 {
				break
			}
			at += next
			if from, to, ok := attributionAround(text, at); ok {
				start, end, found = from, to, true
			}
		}
	}
	return start, end, found
}

func attributionAround(text string, verb int) (start, end int, found bool) {
	after := text[verb:min(len(text), verb+attributionBytes)]
	colon := strings.IndexAny(after, ":：")
	if colon < 0 {
		return 0, 0, false
	}
	end = verb + len(after) - len(strings.TrimLeft(after[colon:], ":："))
	// The nearest opening goes first, since the writer's own last sentence may also start with "On".
	for start = verb - 1; start >= max(0, verb-attributionBytes); start-- {
		opens := (start == 0 || text[start-1] <= ' ') &&
			slices.ContainsFunc(attributionOpenings, func(opening string) bool { return strings.HasPrefix(text[start:], opening) })
		if opens && isAttribution(text[:start], text[start:end], text[end:]) {
			return start, end, true
		}
	}
	return 0, 0, false
}

// isAttribution tells a mail program's line from a person's "On 12 March your agent wrote: we will look into it".
func isAttribution(before, words, after string) bool {
	parts := attributionParts()
	if !parts.dated.MatchString(words) {
		return false
	}
	startsLine := before == "" || strings.HasSuffix(before, "\n")
	endsLine := strings.IndexByte(strings.TrimLeft(after[:min(len(after), attributionBytes)], " \r"), '\n') == 0
	if startsLine && endsLine && isMarked(after) {
		return true
	}
	// All that follows would be lost, so it takes more than a date. Exports that have lost their line breaks come here too.
	timed := parts.clock.MatchString(words) && (startsLine && endsLine || parts.weekday.MatchString(words))
	return parts.year.MatchString(words) && (timed || parts.address.MatchString(words))
}

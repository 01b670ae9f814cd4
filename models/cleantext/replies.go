package cleantext

import (
	"regexp"
	"strings"
	"sync"
)

// attributionBytes is the most that a mail program writes to say who is quoted.
const attributionBytes = 240

// attribution matches "On DATE, NAME wrote:" at the end of a text. Within a line, as in exports that have lost
// their line breaks, it must also hold a time or an address, which a sentence about who wrote what does not.
var attribution = sync.OnceValue(func() *regexp.Regexp {
	const opening, wrapped = `(?:On|Am|Le|El|Em|Op|Il|Pada|在) `, `[^\n]*\n?[^\n]*`
	return regexp.MustCompile(`(?:(?:\A|\n)` + opening + `[^\n]{0,24}\d\d` + wrapped +
		`| ` + opening + `(?:\pL+[.,]* )?(?:\pL+\.? )?\d[^\n]*(?:\d:\d\d|@)[^\n]*)\z`)
})

var attributionVerbs = []string{"wrote:", " schrieb ", "a écrit", "escribió:", "escreveu:", " schreef ", "ha scritto:", "menulis:", "写道"}

// separators stand before a quoted message whose lines are not marked.
var separators = []string{
	"--Original Message--", "-- Original Message --", "-- Original message --", "--Ursprüngliche Nachricht--",
	"--Message d'origine--", "--Mensaje original--", "--Pesan Asli--", "-- 原始邮件 --", "--原始邮件--",
	"##- Please type your reply above this line -##",
}

// headerPairs are the first two headers with which Outlook quotes a message.
var headerPairs = [][2]string{
	{"\nFrom: ", "\nSent: "}, {"\nVon: ", "\nGesendet: "}, {"\nDe : ", "\nEnvoyé : "}, {"\nDe: ", "\nEnviado"},
	{"\nDari: ", "\nDikirim: "}, {"\n发件人", "\n发送时间"},
}

func withoutReplies(text string) string {
	// Every mark of a reply has one of these, and most short texts have none.
	if strings.IndexByte(text, '\n') < 0 && strings.IndexByte(text, ':') < 0 && !strings.Contains(text, "--") {
		return text
	}
	start, end := firstReply(text)
	var own string
	if rest := strings.TrimSpace(text[end:]); strings.HasPrefix(rest, ">") {
		// The quotation is marked line by line, so answers between and below its lines can be kept.
		own = text[:start] + "\n" + unquotedLines(rest)
	} else if own = text[:start]; strings.Count(own, "\n>") >= 2 {
		own = unquotedLines(own)
	}
	if len(own) == len(text) && start == len(text) {
		return text
	}
	if own = strings.Trim(own, " \t\r\n-_"); own == "" {
		return text
	}
	return own
}

// firstReply returns the bounds of the first line that introduces a quoted message, or the end of text.
func firstReply(text string) (start, end int) {
	start, end = len(text), len(text)
	for _, separator := range separators {
		if at := strings.Index(text[:start], separator); at >= 0 {
			start = at
		}
	}
	for _, pair := range headerPairs {
		at := strings.Index(text[:start], pair[0])
		if at >= 0 && strings.Contains(text[at:min(len(text), at+attributionBytes)], pair[1]) && !forwards(text, at) {
			start = at
		}
	}
	for _, verb := range attributionVerbs {
		at := strings.Index(text[:start], verb)
		if at < 0 {
			continue
		}
		from := max(0, at-attributionBytes)
		if match := attribution().FindStringIndex(text[from:at]); match != nil {
			start, end = from+match[0], len(text)
			if lineEnd := strings.IndexByte(text[at:], '\n'); lineEnd >= 0 {
				end = at + lineEnd
			}
		}
	}
	return start, end
}

// forwards reports whether the headers at the given offset are those of a forwarded message, which is the content.
func forwards(text string, at int) bool {
	around := strings.ToLower(text[max(0, at-attributionBytes):min(len(text), at+2*attributionBytes)])
	return strings.Contains(around, "forwarded message") || strings.Contains(around, "subject: fw")
}

func unquotedLines(text string) string {
	var own strings.Builder
	for line := range strings.Lines(text) {
		if line[0] != '>' {
			own.WriteString(line)
		}
	}
	return own.String()
}

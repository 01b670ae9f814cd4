package cleantext

import (
	"regexp"
	"strings"
	"sync"
)

// replyLine is a help desk's own mark, which no forward has.
const replyLine = "##- Please type your reply above this line -##"

// separators stand before the headers of a quoted message whose lines are not marked.
var separators = []string{
	"--Original Message--", "-- Original Message --", "-- Original message --", "--Ursprüngliche Nachricht--",
	"--Message d'origine--", "--Mensaje original--", "--Pesan Asli--", "-- 原始邮件 --", "--原始邮件--",
}

// headerPairs are the first two headers with which Outlook quotes a message.
var headerPairs = [][2]string{
	{"\nFrom: ", "\nSent: "}, {"\nVon: ", "\nGesendet: "}, {"\nDe : ", "\nEnvoyé : "}, {"\nDe: ", "\nEnviado"},
	{"\nDari: ", "\nDikirim: "}, {"\n发件人", "\n发送时间"},
}

func withoutReplies(text string, row []string) string {
	// Every mark of a reply has one of these, and most short texts have none.
	if strings.IndexByte(text, '\n') < 0 && strings.IndexByte(text, ':') < 0 && !strings.Contains(text, "--") {
		return text
	}
	headers := firstHeaders(text)
	if _, quotes := ownWords(text); !quotes && headers == len(text) {
		return text
	}
	said := rowIntent(text, row)
	if said == forward {
		return text
	}
	forwarded := forwardStart(text)
	if headers < forwarded && mayBeForward(text[headers:], said) {
		forwarded = headers
	}
	own, quotes := ownWords(text[:min(headers, forwarded)])
	if own = strings.Trim(own, " \t\r\n-_"); !quotes && forwarded <= headers || saysNothing().MatchString(own) {
		return text
	}
	if forwarded < len(text) {
		own += "\n" + strings.TrimLeft(text[forwarded:], "\n")
	}
	return own
}

// firstHeaders returns where the first message that is quoted under its headers starts, or the end of text.
func firstHeaders(text string) int {
	start := len(text)
	for _, separator := range separators {
		if at := strings.Index(text[:start], separator); at >= 0 {
			start = len(strings.TrimRight(text[:at], "-"))
		}
	}
	for _, pair := range headerPairs {
		if at := strings.Index(text[:start], pair[0]); at >= 0 && strings.Contains(text[at:min(len(text), at+attributionBytes)], pair[1]) {
			start = at
		}
	}
	return start
}

// ownWords returns text without the quotations that only a reply has, and whether it had any.
func ownWords(text string) (own string, quotes bool) {
	text, _, quotes = strings.Cut(text, replyLine)
	start, end, attributed := firstAttribution(text)
	if attributed && isMarked(text[end:]) {
		// The quotation is marked line by line, so answers between and below its lines can be kept.
		return text[:start] + unquotedLines(strings.TrimSpace(text[end:])), true
	}
	if own = text[:start]; strings.Count(own, "\n>") >= 2 {
		return unquotedLines(own), true
	}
	return own, quotes || attributed
}

func isMarked(quotation string) bool {
	return strings.HasPrefix(strings.TrimLeft(quotation, " \t\r\n"), ">")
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

// saysNothing matches words that leave the quotation as the only content: a greeting, a pointer, a phone's signature.
var saysNothing = sync.OnceValue(func() *regexp.Regexp {
	const (
		greetings  = `(?:hi|hello|hey|dear|hallo|bonjour|hola|olá|ciao|halo|你好|您好)(?: (?:all|team|there|support))?`
		pointers   = `fyi|(?:please )?see (?:below|attached)|siehe unten|zur info|voir ci-dessous|pour info|ver abajo`
		signatures = `(?:sent from|get outlook for|von meinem|envoyé de|enviado d\pL+|inviato da|verstuurd vanaf|dikirim dari)` +
			`(?: \pL+)? (?:iphone|ipad|ios|android|galaxy|outlook)(?: gesendet)?|发自我的 ?iphone`
	)
	return regexp.MustCompile(`(?i)\A(?:[\s\pP]|` + greetings + `|` + pointers + `|` + signatures + `)*\z`)
})

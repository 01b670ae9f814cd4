package cleantext

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// forwardMarks are what Apple Mail, Gmail, Yahoo and Thunderbird write above a forwarded message, in lower case.
var forwardMarks = []string{
	"forwarded message", "--- forwarded by", "weitergeleitete nachricht", "weitergeleiteten nachricht",
	"message transféré", "message réexpédié", "message transmis", "mensaje reenviado", "mensagem encaminhada", "mensagem reencaminhada",
	"messaggio inoltrato", "doorgestuurd bericht", "vidarebefordrat me", "videresendt me", "välitetty viesti",
	"przekazywanej wiadomości", "przekazana wiadomość", "wiadomość przekazana", "přeposlané zprávy", "přeposlaná zpráva",
	"letilen ileti", "letilen mesaj", "yönlendirilen ileti", "pesan yang diteruskan", "pesan terusan", "thư đã chuyển tiếp",
	"переадресованного сообщения", "пересылаемое сообщение", "перенаправленное сообщение",
	"转发的邮件", "转发邮件", "轉寄的郵件", "轉寄郵件", "転送されたメッセージ", "転送メッセージ", "전달된 메시지",
}

// forwardStart returns the offset of the line at which a forwarded message starts, or the end of text.
func forwardStart(text string) int {
	at, inQuotation := 0, false
	for line := range strings.Lines(text) {
		lower, quoted := strings.ToLower(line), line[0] == '>'
		if slices.ContainsFunc(forwardMarks, func(mark string) bool { return strings.Contains(lower, mark) }) ||
			quoted && !inQuotation && quotedHeaders().MatchString(text[at:min(len(text), at+headersBytes)]) {
			break
		}
		at, inQuotation = at+len(line), quoted
	}
	return at
}

// quotedHeaders matches a quotation that opens with a sender and another header, as Apple Mail's forwards do in any language.
var quotedHeaders = sync.OnceValue(func() *regexp.Regexp {
	const header = `> *\pL{1,16} ?[:：]`
	return regexp.MustCompile(`\A(?:>\s*\n)*` + header + `[^\n]*@[^\n]*\n` + header)
})

// intent is what a subject says of its message.
type intent int

const (
	unknown intent = iota
	reply
	forward
)

// subjectPrefix matches the start of a subject such as "[External] FW: Refund". Its group is set for a forward.
var subjectPrefix = sync.OnceValue(func() *regexp.Regexp {
	const (
		forwards = `fwd?|wg|tr|rv|enc|i|doorst|vs|vb|vl|pd|[İi]lt|trs|пересл|转发|轉寄|転送|전달`
		replies  = `re|aw|r|res|rif|antw|sv|odp|ynt|bls|отв|回复|答复|回覆|返信|회신`
	)
	return regexp.MustCompile(`(?i)\A\s*(?:subject: *)?(?:\[[^\]\n]{0,40}\]:? *)*(?:(` + forwards + `)|` + replies + `)[ \x{a0}]?[:：]`)
})

func intentOf(subject string) intent {
	switch match := subjectPrefix().FindStringSubmatch(subject); {
	case match == nil:
		return unknown
	case match[1] != "":
		return forward
	}
	return reply
}

// rowIntent reads the texts of a row as subjects. One that says forward outweighs the others.
func rowIntent(text string, row []string) intent {
	found := intentOf(text)
	for _, other := range row {
		found = max(found, intentOf(other))
	}
	return found
}

// headersBytes is the room for a quoted message's headers, with a long list of recipients.
const headersBytes = 2048

var subjectHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:Subject|Betreff|Objet|Asunto|Assunto|Oggetto|Onderwerp|Subjek|Perihal|主题|主旨)[ \x{a0}]?[:：]`)
})

// mayBeForward judges a message that is quoted under its headers. Outlook writes the same ones for a reply and a
// forward, so only a subject can show that it is a reply: the row's own, or else the quoted one.
func mayBeForward(quotation string, row intent) bool {
	headers := quotation[:min(len(quotation), headersBytes)]
	at := subjectHeader().FindStringIndex(headers)
	return at != nil && max(row, intentOf(headers[at[1]:])) != reply
}

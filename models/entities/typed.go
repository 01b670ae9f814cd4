package entities

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// A label has no colon, slash or dot, so that a Markdown link stays text.
var typedSpan = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\[([^\[\]]+)\]\(\s*([\pL\pN_][\pL\pM\pN_ -]*?)\s*\)`)
})

// ParseTyped reads an example of the form "upgrade me to [Unlimited Plus](plan)". Other brackets are text.
func ParseTyped(line string) Example {
	var text strings.Builder
	var spans []Span
	read, length := 0, 0
	for _, at := range typedSpan().FindAllStringSubmatchIndex(line, -1) {
		before, phrase := line[read:at[0]], line[at[2]:at[3]]
		text.WriteString(before)
		text.WriteString(phrase)
		start := length + utf8.RuneCountInString(before)
		read, length = at[1], start+utf8.RuneCountInString(phrase)
		spans = append(spans, Span{Start: start, End: length, Label: line[at[4]:at[5]]})
	}
	return Example{Text: text.String() + line[read:], Spans: spans}
}

// Pieces cuts the text at its spans, and visits each piece with its span, or with nil between them.
func (e Example) Pieces(visit func(text string, span *Span)) {
	runes, read := []rune(e.Text), 0
	for i, span := range e.Spans {
		visit(string(runes[read:span.Start]), nil)
		visit(string(runes[span.Start:span.End]), &e.Spans[i])
		read = span.End
	}
	visit(string(runes[read:]), nil)
}

// Typed is the form that ParseTyped reads.
func (e Example) Typed() string {
	var line strings.Builder
	e.Pieces(func(text string, span *Span) {
		if span != nil {
			text = "[" + text + "](" + span.Label + ")"
		}
		line.WriteString(text)
	})
	return line.String()
}

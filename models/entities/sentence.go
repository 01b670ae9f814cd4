package entities

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluiceml/sluice/models/text/tokenize"
)

const (
	// A longer text is read in pieces, so that memory does not grow with it.
	maxSentenceTokens = 200
	maxKeyBytes       = 64
	linkKey           = "http"
)

type token struct {
	key        string // folded
	written    string // as in the text, but no longer than a key
	start, end int    // code points in the text
	form       form
}

// sentence is a text, or a piece of a long one. It is never empty.
type sentence []token

// mention is a span in tokens, to exclusive.
type mention struct {
	from, to, kind int
	confidence     float64
}

// marked is a sentence with its true mentions.
type marked struct {
	sentence
	mentions []mention
}

// reader holds one goroutine's scratch space. Its zero value is ready.
type reader struct{ splitter tokenize.Splitter }

// tokens cuts a text. A link is one token.
func (r *reader) tokens(text string) []token {
	r.splitter.Punctuation = true
	pieces := r.splitter.Split(text, 0)
	tokens := make([]token, 0, len(pieces))
	bytesRead, runesRead := 0, 0
	for _, piece := range pieces {
		if piece.Start < bytesRead {
			continue
		}
		t := token{key: string(piece.Text[:min(len(piece.Text), maxKeyBytes)]), form: formOf(piece.Kind, text[piece.Start:piece.End])}
		t.written = text[piece.Start:min(piece.End, piece.Start+maxKeyBytes)]
		if length := linkLength(text[piece.Start:]); length > 0 {
			t.key, t.written, t.form, piece.End = linkKey, linkKey, formLink, piece.Start+length
		}
		t.start = runesRead + utf8.RuneCountInString(text[bytesRead:piece.Start])
		t.end = t.start + utf8.RuneCountInString(text[piece.Start:piece.End])
		tokens, bytesRead, runesRead = append(tokens, t), piece.End, t.end
	}
	return tokens
}

// linkLength is the number of bytes in the link that starts text, or 0.
func linkLength(text string) int {
	if !strings.HasPrefix(text, "http://") && !strings.HasPrefix(text, "https://") {
		return 0
	}
	if end := strings.IndexFunc(text, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII }); end >= 0 {
		text = text[:end]
	}
	return len(strings.TrimRight(text, `.,;!?)"'`))
}

// cut divides tokens into sentences, after a full stop if there is one in reach.
func cut(tokens []token) (sentences []sentence) {
	for len(tokens) > maxSentenceTokens {
		length := maxSentenceTokens
		for i := maxSentenceTokens; i > maxSentenceTokens/4; i-- {
			if tokens[i-1].endsSentence() && tokens[i].start > tokens[i-1].end {
				length = i
				break
			}
		}
		sentences, tokens = append(sentences, tokens[:length]), tokens[length:]
	}
	if len(tokens) > 0 {
		sentences = append(sentences, tokens)
	}
	return sentences
}

func (t token) endsSentence() bool { return t.form == formMark && strings.Contains(".!?。", t.key) }

// mark reads examples, whose labels are among the sorted types. A span that ends within a token takes all of it.
func mark(examples []Example, types []string) (all []marked) {
	var r reader
	for _, example := range examples {
		spans := example.Spans
		for _, s := range cut(r.tokens(example.Text)) {
			m, open := marked{sentence: s}, false
			for i, t := range s {
				for len(spans) > 0 && spans[0].End <= t.start {
					spans, open = spans[1:], false
				}
				if len(spans) == 0 || spans[0].Start >= t.end {
					continue
				}
				if !open {
					kind, _ := slices.BinarySearch(types, spans[0].Label)
					m.mentions, open = append(m.mentions, mention{from: i, kind: kind}), true
				}
				m.mentions[len(m.mentions)-1].to = i + 1
			}
			all = append(all, m)
		}
	}
	return all
}

func unmarked(all []marked) []sentence {
	sentences := make([]sentence, len(all))
	for i, m := range all {
		sentences[i] = m.sentence
	}
	return sentences
}

func countTokens(sentences []marked) (count int) {
	for _, m := range sentences {
		count += len(m.sentence)
	}
	return count
}

// hasCapitals ignores those that spelling demands of anyone: a sentence's first letter, and "I".
func (s sentence) hasCapitals() bool {
	for i, t := range s {
		if t.form.capitalized() && !s.opens(i) && t.key != "i" {
			return true
		}
	}
	return false
}

// opens reports whether token i is the first of a sentence in the ordinary sense.
func (s sentence) opens(i int) bool { return i == 0 || s[i-1].endsSentence() }

// lowered returns the sentence as if it had been typed without capitals.
func (s sentence) lowered() sentence {
	s = slices.Clone(s)
	for i := range s {
		if s[i].form.capitalized() {
			s[i].form = formLower
		}
	}
	return s
}

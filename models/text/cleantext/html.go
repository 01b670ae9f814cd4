package cleantext

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// isHTML looks for what plain text hardly has: the end tag of a known element, or an element that needs none.
func isHTML(text string) bool {
	const longestTag = 2048
	for {
		_, rest, found := strings.Cut(text, "<")
		if !found {
			return false
		}
		text = rest
		rest, closing := strings.CutPrefix(rest, "/")
		var name [10]byte
		size := 0
		for ; size < min(len(rest), len(name)) && rest[size] >= '0' && rest[size] != '>' && rest[size] != '<'; size++ {
			name[size] = rest[size] | 0x20
		}
		element, rest := atom.Lookup(name[:size]), rest[size:]
		switch {
		case element == 0 || rest == "":
		case closing && rest[0] == '>':
			return true
		case element == atom.Br || element == atom.Hr || element == atom.Img || element == atom.Html:
			tag, _, ended := strings.Cut(rest[:min(len(rest), longestTag)], ">")
			if ended && (strings.Trim(tag, " /") == "" || tag[0] == ' ' && strings.Contains(tag, "=")) {
				return true
			}
		}
	}
}

// page gathers what a browser would show, with the lines of a blockquote marked as plain-text mail marks them.
type page struct {
	text    []byte
	pending byte // a space or line break owed before the next text
	quotes  int  // open blockquotes
	hidden  bool
}

func visibleText(markup string) string {
	p := page{text: make([]byte, 0, len(markup)/2)}
	tokens := html.NewTokenizer(strings.NewReader(markup))
	for {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken: // a string has no error but its end
			return string(p.text)
		case html.TextToken:
			p.write(tokens.Text())
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			if raw := tokens.Raw(); kind == html.StartTagToken && isText(raw) {
				p.write(raw)
			} else {
				name, _ := tokens.TagName()
				p.tag(atom.Lookup(name), kind == html.StartTagToken)
			}
		}
	}
}

// isText reports whether what looks like a start tag is a placeholder such as <ADDRESS>, or an address in brackets.
func isText(tag []byte) bool {
	name := tag[1 : len(tag)-1]
	if bytes.ContainsAny(name, " \t\r\n") {
		return false
	}
	if bytes.ContainsAny(name, "@_") || bytes.Contains(name, []byte("://")) {
		return true
	}
	capitals := len(bytes.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")) == 0
	return capitals && (string(name) == "ADDRESS" || string(name) == "ID" || atom.Lookup(bytes.ToLower(name)) == 0)
}

func (p *page) tag(element atom.Atom, opens bool) {
	switch element {
	case atom.Script, atom.Style, atom.Title:
		p.hidden = opens
	case atom.Blockquote:
		if opens {
			p.quotes++
		} else if p.quotes > 0 {
			p.quotes--
		}
		p.pending = '\n'
	case atom.Br, atom.P, atom.Pre, atom.Div, atom.Hr, atom.Li, atom.Ul, atom.Ol, atom.Dt, atom.Dd, atom.Tr, atom.Table, atom.Address,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Section, atom.Article, atom.Header, atom.Footer:
		p.pending = '\n'
	case atom.Td, atom.Th, atom.Img:
		p.space()
	}
}

func (p *page) space() {
	if p.pending == 0 {
		p.pending = ' '
	}
}

// write keeps the source's line breaks, since exports mix plain-text lines with a few tags.
func (p *page) write(text []byte) {
	if p.hidden {
		return
	}
	for _, c := range bytes.ReplaceAll(text, []byte("\u00A0"), []byte(" ")) {
		switch {
		case c == '\n':
			p.pending = '\n'
		case c <= ' ':
			p.space()
		default:
			if p.pending != 0 && len(p.text) > 0 {
				p.text = append(p.text, p.pending)
			}
			if p.quotes > 0 && (p.pending == '\n' || len(p.text) == 0) {
				p.text = append(p.text, "> "...)
			}
			p.text, p.pending = append(p.text, c), 0
		}
	}
}

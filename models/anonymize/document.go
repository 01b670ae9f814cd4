package anonymize

import "hash"

type cue uint64

// finding is a piece of personal data, in bytes of document.text.
type finding struct {
	start, end int
	label      string
	builtIn    bool
}

// document is one text under examination, with scratch space that serves the next one too.
type document struct {
	text     string
	folded   bool // text differs from the original
	tokens   []token
	findings []finding

	buffer []byte
	mac    hash.Hash
}

// outside stands for every token before the first and after the last. Nothing writes to it.
var outside = token{gap: paragraph, shape: caseless, taken: true}

func (d *document) at(i int) *token {
	if uint(i) < uint(len(d.tokens)) {
		return &d.tokens[i]
	}
	return &outside
}

// source returns the text of tokens first to last.
func (d *document) source(first, last int) string { return d.text[d.at(first).start:d.at(last).end] }

// joined reports whether token i is the given mark, with no space on either side.
func (d *document) joined(i int, char rune) bool {
	t := d.at(i)
	return t.char == char && t.gap == glued && d.at(i+1).gap == glued
}

func (t *token) size() int          { return t.end - t.start }
func (t *token) alphanumeric() bool { return t.kind >= word && t.kind <= code }

func (d *document) allow(first, last int) {
	for i := first; i <= last; i++ {
		d.tokens[i].taken, d.tokens[i].allowed = true, true
	}
}

// report records tokens first to last as a finding, unless the allow list covers them all.
func (d *document) report(first, last int, label string) {
	allowed := true
	for i := first; i <= last; i++ {
		allowed = allowed && d.tokens[i].allowed
		d.tokens[i].taken = true
	}
	if !allowed {
		d.findings = append(d.findings, finding{start: d.tokens[first].start, end: d.tokens[last].end, label: label})
	}
}

func (d *document) detect() {
	for i := range d.tokens {
		t := &d.tokens[i]
		if d.joined(i, '@') && d.at(i-1).alphanumeric() && d.at(i+1).alphanumeric() {
			first, last := i-1, i+1
			for d.joined(first-1, '.') && d.at(first-2).alphanumeric() {
				first -= 2
			}
			for d.joined(last+1, '.') && d.at(last+2).alphanumeric() {
				last += 2
			}
			d.report(first, last, Email)
		} else if t.kind == number && t.size() >= 9 {
			d.report(i, i, ID)
		}
	}
}

package anonymize

import (
	"hash"
	"sort"
	"unicode/utf8"

	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
	"github.com/sluiceml/sluice/models/text/anonymize/internal/tagger"
)

// finding is a piece of personal data, in bytes of the view until it is moved to the original.
type finding struct {
	start, end int
	label      string
	builtIn    bool
	quoted     bool // it is a number in JSON, whose placeholder needs quotes
}

// document is one text under examination, with scratch space that serves the next one too.
type document struct {
	view
	tokens   []token
	findings []finding
	names    map[uint64]bool // hashes of the words found to be names

	// What the text holds, so that detectors with nothing to go on can be skipped.
	cues   cue
	digits bool
	links  bool // an at sign, or a mark between two tokens as in a URL or a path

	tagger tagger.Tagger
	known  []Span // in bytes
	spare  []token
	mac    hash.Hash
}

// detect runs the detectors, the surest first: each leaves alone what an earlier one took.
func (d *document) detect(detected Detected) {
	d.annotate()
	if d.cues&askable != 0 {
		d.noteQuestions()
	}
	if d.links || d.cues&(secretLabels|codeWord|oneTime) != 0 {
		d.findLabelledSecrets()
	}
	if d.links || d.cues&userLabel != 0 || d.cues&topDomain != 0 {
		d.findContacts()
	}
	if d.digits {
		d.findNumbers()
	}
	d.findUnlabelledSecrets()
	d.findNamesAndAddresses(detected)
}

func (d *document) annotate() {
	cues := cueTable()
	d.cues, d.digits, d.links, d.names = 0, false, false, nil
	for i := range d.tokens {
		t := &d.tokens[i]
		switch t.kind {
		case number:
			d.digits = true
		case code:
			t.cues, d.digits = cues.of(t.hash), true
		case mark:
			d.links = d.links || t.char == '@' || t.gap == glued && t.isMark(`.:-/\`) && d.at(i+1).gap == glued && d.at(i-1).kind != han
		case word:
			if t.cues = cues.of(t.hash); t.cues == 0 && t.size() > 5 {
				t.cues = compoundCues(d.source(i, i), t.shape)
			}
		case han:
			// A cue of two characters is noted on the second.
			t.cues = cues.of(t.hash)
			if previous := d.at(i - 1); previous.kind == han {
				t.cues |= cues.of(lexicon.Mix(previous.hash, t.char))
			}
		}
		d.cues |= t.cues
	}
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

// spells reports whether token i is one of the given lower-case words.
func (d *document) spells(i int, words ...string) bool {
	t := d.at(i)
	for _, w := range words {
		if len(w) == t.size() && (w[0] == d.text[t.start]|0x20 || w[0] >= utf8.RuneSelf) && lexicon.Hash(w) == t.hash {
			return true
		}
	}
	return false
}

// joined reports whether token i is the given mark, with no space on either side.
func (d *document) joined(i int, char rune) bool {
	t := d.at(i)
	return t.char == char && t.gap == glued && d.at(i+1).gap == glued
}

// isLabel reports whether token i ends the label of a field.
func (d *document) isLabel(i int) bool { return d.at(i + 1).isMark(":=") }

func (t *token) size() int            { return t.end - t.start }
func (t *token) alphanumeric() bool   { return t.kind >= word && t.kind <= code }
func (t *token) hasDigit() bool       { return t.kind == number || t.kind == code }
func (t *token) is(cues cue) bool     { return t.cues&cues != 0 }
func (t *token) capitalized() bool    { return t.kind == word && t.shape != lower && t.shape != caseless }
func (t *token) entry() lexicon.Entry { return lexicon.Words().Lookup(t.hash) }

// ordinary reports whether t is an everyday word of some language.
func (t *token) ordinary() bool { return t.kind == word && t.entry().IsOrdinary() }

func (t *token) isMark(marks string) bool {
	for i := range len(marks) {
		if t.char == rune(marks[i]) {
			return true
		}
	}
	return false
}

func (d *document) allow(first, last int) {
	for i := first; i <= last; i++ {
		d.tokens[i].allowed = true
	}
}

// report records tokens first to last as a finding.
func (d *document) report(first, last int, label string) {
	d.record(first, finding{start: d.tokens[first].start, end: d.tokens[last].end, label: label})
}

// reportBytes records a finding that may start or end inside a token.
func (d *document) reportBytes(start, end int, label string) {
	d.record(d.tokenAt(start), finding{start: start, end: end, label: label})
}

// tokenAt returns the first token that ends after the given byte.
func (d *document) tokenAt(at int) int {
	return sort.Search(len(d.tokens), func(i int) bool { return d.tokens[i].end > at })
}

// record takes the tokens of f, from first on, and keeps f unless the allow list covers them all.
func (d *document) record(first int, f finding) {
	allowed := true
	for i := first; i < len(d.tokens) && d.tokens[i].start < f.end; i++ {
		t := &d.tokens[i]
		allowed, t.taken, t.postcode = allowed && t.allowed, true, f.label == Postcode
	}
	if f.builtIn = true; !allowed {
		d.findings = append(d.findings, f)
	}
}

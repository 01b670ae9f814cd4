package anonymize

import (
	"hash"
	"unicode"
	"unicode/utf8"

	"github.com/sluiceml/sluice/models/anonymize/internal/lexicon"
)

// finding is a piece of personal data, in bytes of document.text.
type finding struct {
	start, end int
	label      string
	builtIn    bool
}

// document is one text under examination, with scratch space that serves the next one too.
type document struct {
	text          string
	folded        bool // text differs from the original
	tokens        []token
	findings      []finding
	style         style
	names         map[uint64]bool // hashes of the words found to be names
	addressEndsAt int             // the byte at which the latest address ends

	buffer []byte
	mac    hash.Hash
}

// style is how a text is written, which decides what a capital letter is worth.
type style struct {
	shapes  [caseless + 1]int // words of each shape
	german  int               // German words of grammar
	strange int               // words in lower case that are neither English nor names
	grammar int               // words of other languages' grammar

	// What the text holds, so that detectors with nothing to go on can be skipped.
	cues               cue
	han, words, digits bool
	links              bool // an at sign, or a mark between two tokens as in a URL or a path
}

func (s *style) uncased() bool  { return s.shapes[title] <= 1 && s.shapes[lower] > 0 }
func (s *style) foreign() bool  { return s.strange >= 3 && 5*s.strange > 2*s.shapes[lower] }
func (s *style) shouting() bool { return s.shapes[upper] > s.shapes[lower]+s.shapes[title] }

// detect runs the detectors, the surest first: each leaves alone what an earlier one took.
func (d *document) detect() {
	d.annotate()
	s := &d.style
	if s.links || s.cues&(userLabel|secretLabel) != 0 || s.cues&topDomain != 0 && s.cues&locative != 0 {
		d.findContacts()
	}
	if s.digits {
		d.findNumbers()
	}
	mayHaveAddress := s.digits || s.cues&(streetType|streetPrefix|unit|state) != 0
	if mayHaveAddress {
		d.findAddresses()
	}
	if s.han && (s.digits || s.cues&(hanBeforeName|hanAfterName|nameLabel) != 0) {
		d.findChinese()
	}
	if s.words {
		d.findNames()
	}
	// Last, so that a name beside an address is found even when addresses are kept.
	if s.words && (s.digits || d.addressEndsAt >= 0) {
		d.findPostalRuns()
	}
}

func (d *document) annotate() {
	cues := cueTable()
	d.style, d.addressEndsAt = style{}, -1
	if len(d.names) > 0 {
		d.names = nil
	}
	for i := range d.tokens {
		t := &d.tokens[i]
		switch t.kind {
		case number, code:
			d.style.digits = true
		case mark:
			d.style.links = d.style.links || t.char == '@' || t.gap == glued && t.isMark(`.:-/\`) && d.at(i+1).gap == glued && d.at(i-1).kind != han
		case word:
			t.cues, t.class, d.style.words = cues.of(t.hash), byUsage(lexicon.Lookup(t.hash)), true
			d.style.shapes[t.shape] += count(t.size() > 1)
			d.style.strange += count(t.shape == lower && t.size() > 2 && t.class&^(lexicon.Foreign|lexicon.Rare|usage) == 0)
			if t.is(city) {
				t.class = t.class&^(lexicon.Surname|usage) | lexicon.Place
			}
			if t.is(mostlyName) {
				t.class = t.class&^(lexicon.Basic|lexicon.Common|lexicon.Rare|lexicon.Foreign|lexicon.Place) | lexicon.CommonGiven
			}
			d.style.grammar += count(t.is(foreignFunction))
			d.style.german += count(t.is(german))
		case han:
			// A cue of two characters is noted on the second.
			t.cues, d.style.han = cues.of(t.hash), true
			if previous := d.at(i - 1); previous.kind == han {
				t.cues |= cues.of(lexicon.Mix(previous.hash, t.char)) &^ (hanSurname | hanGrammar)
			}
		}
		d.style.cues |= t.cues
	}
	if d.style.grammar > 0 {
		d.settleForeignFunctionWords()
	}
}

// byUsage lets the way a word is used correct the lists, which lack many names and give many a rare second meaning.
func byUsage(class lexicon.Class) lexicon.Class {
	switch {
	case class&lexicon.VeryPersonal != 0 && class&listedName != 0:
		return class &^ (lexicon.Rare | lexicon.Place)
	case class&lexicon.Personal != 0 && class&^(usage|lexicon.Proper) == 0:
		return class | lexicon.Surname
	}
	return class
}

func (d *document) settleForeignFunctionWords() {
	for i := range d.tokens {
		t := &d.tokens[i]
		name := t.shape == title && !d.startsSentence(i) && (!t.is(german) || d.style.german < 2) || t.in(lexicon.CommonGiven) && d.style.grammar == 1
		if t.is(foreignFunction) && !name {
			t.cues |= function
		}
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

// withDot returns i, or the next token if that is a full stop that abbreviates it.
func (d *document) withDot(i int) int {
	next := d.at(i + 1)
	return i + count(next.char == '.' && next.gap == glued && d.at(i).size() <= 4)
}

// startsSentence reports whether token i would have a capital whatever it is.
func (d *document) startsSentence(i int) bool {
	previous := d.at(i - 1)
	return d.at(i).gap >= line || previous.kind == mark && !previous.isMark(",&(/@")
}

// isLabel reports whether token i ends the label of a field.
func (d *document) isLabel(i int) bool { return d.at(i + 1).isMark(":=") }

// isPlacePair reports whether tokens i and i+1 name a place, as Hong Kong does.
func (d *document) isPlacePair(i int) bool {
	if d.at(i).kind != word || d.at(i+1).kind != word || d.at(i+1).gap != space {
		return false
	}
	hash := lexicon.Mix(d.at(i).hash, ' ')
	for _, r := range d.source(i+1, i+1) {
		hash = lexicon.Mix(hash, unicode.ToLower(r))
	}
	return lexicon.Lookup(hash)&lexicon.Place != 0
}

func (t *token) size() int                   { return t.end - t.start }
func (t *token) alphanumeric() bool          { return t.kind >= word && t.kind <= code }
func (t *token) hasDigit() bool              { return t.kind == number || t.kind == code }
func (t *token) is(cues cue) bool            { return t.cues&cues != 0 }
func (t *token) in(lists lexicon.Class) bool { return t.class&lists != 0 }
func (t *token) capitalized() bool           { return t.kind == word && t.shape != lower && t.shape != caseless }

// ordinary reports whether t is an everyday word of some language.
func (t *token) ordinary() bool {
	return t.in(lexicon.Basic|lexicon.Common|lexicon.Foreign) || t.is(function|everyday)
}

func (t *token) english() bool { return t.in(lexicon.Basic|lexicon.Common) || t.is(function) }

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

// report records tokens first to last as a finding, unless the allow list covers them all.
func (d *document) report(first, last int, label string) {
	street, person := label == Address, label == Person
	allowed, postal := true, street || label == Postcode
	for i := first; i <= last; i++ {
		allowed = allowed && d.tokens[i].allowed
		t := &d.tokens[i]
		t.taken, t.postal, t.street, t.person = true, postal, t.street || street, person
	}
	if !allowed {
		d.findings = append(d.findings, finding{start: d.tokens[first].start, end: d.tokens[last].end, label: label})
	}
}

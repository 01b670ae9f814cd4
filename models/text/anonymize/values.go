package anonymize

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/sluiceml/sluice/models/text"
	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
)

// Value is something that is known to be personal in one row, such as its customer's name.
type Value struct{ text, label string }

// Whole is what stands for a cell that is personal as a whole.
type Whole struct {
	Text   string  // its placeholder or pseudonym
	Label  string  // "" if it was blank, and so stays as it is
	Values []Value // for Rewrite to look for: the cell, or each string of a JSON list or object
}

// ReplaceWhole replaces a cell. The label is as CheckLabel returns it, or "" to go by what the cell looks like.
func (a *Anonymizer) ReplaceWhole(cell, label string) Whole {
	text := strings.TrimSpace(cell)
	if text == "" {
		return Whole{Text: cell}
	}
	d := a.documents.Get().(*document)
	defer a.release(d)
	values := []Value{{text, label}}
	if d.read(text, true); len(d.leaves) > 0 {
		values = nil
		for _, part := range d.leaves {
			values = append(values, Value{text[part.start:part.end], label})
		}
		label = cmp.Or(label, Redacted)
	}
	for i, value := range values {
		if value.label == "" {
			values[i].label = d.classify(value.text)
		}
	}
	var out strings.Builder
	label = cmp.Or(label, values[0].label)
	a.writePlaceholder(&out, d, label, text)
	return Whole{out.String(), label, values}
}

// classify returns the type that is found in most of a text, or else ID if it has a digit and PERSON if it has none.
func (d *document) classify(text string) string {
	d.scan(text, true)
	d.detect(Detected{})
	label, longest := Person, len(d.text)/2
	if d.digits {
		label = ID
	}
	for _, f := range d.findings {
		if f.end-f.start > longest {
			label, longest = f.label, f.end-f.start
		}
	}
	return label
}

// foldedText is the letters and digits of a text, without case or accents, so that "JOSE O'NEIL" is "José ONeil".
type foldedText struct {
	text   []byte
	starts []int // by byte of text: where its character starts in the view
}

func foldText(text string) (s foldedText) {
	for at, r := range text {
		if !unicode.In(r, unicode.L, unicode.N) {
			continue
		}
		if bare := norm.NFD.PropertiesString(text[at:]).Decomposition(); r < 0x2000 && len(bare) > 0 {
			r, _ = utf8.DecodeRune(bare)
		}
		for s.text = utf8.AppendRune(s.text, unicode.ToLower(r)); len(s.starts) < len(s.text); {
			s.starts = append(s.starts, at)
		}
	}
	return s
}

// findValues finds a row's own values in its text, however they are spaced, and the parts that stand for them.
func (d *document) findValues(values []Value) {
	folded := foldText(d.text)
	haystack := string(folded.text)
	for _, value := range values {
		var plain view
		plain.read(value.text, true)
		for i, part := range partsOf(plain.text, value.label) {
			sought := string(foldText(part).text)
			if utf8.RuneCountInString(sought) < 2 {
				continue
			}
			for at := range occurrences(haystack, sought) {
				start, end := folded.starts[at], folded.starts[at+len(sought)-1]
				_, size := utf8.DecodeRuneInString(d.text[end:])
				if start, end, found := d.confirmMatch(start, end+size, i > 0); found {
					d.findings = append(d.findings, finding{start: start, end: end, label: value.label})
				}
			}
		}
	}
}

// partsOf returns a value, and then the parts of it by which people refer to it.
func partsOf(value, label string) []string {
	const subscriberDigits = 8
	parts := []string{value}
	switch label {
	case Person:
		separates := func(r rune) bool { return !inWord(r) && !text.IsHan(r) && r != '\'' }
		parts = slices.AppendSeq(parts, strings.FieldsFuncSeq(value, separates))
		if surname, size := utf8.DecodeRuneInString(value); text.IsHan(surname) || unspaced(surname) {
			parts = append(parts, value[size:])
		}
	case Address:
		parts = slices.AppendSeq(parts, strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r == '\n' }))
	case Email:
		mailbox, _, _ := strings.Cut(value, "@")
		parts = append(parts, mailbox)
	case Phone:
		digits := foldText(value).text // with or without the country
		parts = append(parts, string(digits[max(0, len(digits)-subscriberDigits):]))
	}
	return parts
}

// confirmMatch decides whether a match of letters is the value, and widens it to whole tokens where it must. Ann is not in
// "planned", and a part that is an ordinary word, as in Will Young, needs its capital.
func (d *document) confirmMatch(start, end int, part bool) (int, int, bool) {
	first, last := d.at(d.tokenAt(start)), d.at(d.tokenAt(end-1))
	switch initial := firstRune(d.text[start:]); {
	case text.IsHan(initial) || unspaced(initial):
		return start, end, true
	case first.hasDigit() && end-start >= 7:
		return first.start, last.end, true
	case first.start != start || last.end != end && d.text[end:last.end] != "s": // Annas Konto
		return 0, 0, false
	case first != last:
		return start, last.end, end-start >= 7 || first.capitalized() || !first.ordinary()
	}
	common := first.ordinary() && first.entry().Get(lexicon.Frequency) >= 5+count(!part)
	return start, last.end, !common || first.capitalized()
}

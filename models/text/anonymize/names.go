package anonymize

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluiceml/sluice/models/text"
	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
)

// maxUnspacedNames bounds how often one text is searched for a name in a script without spaces.
const maxUnspacedNames = 64

// findNamesAndAddresses asks the tagger about what the rules left, adds what another model detected, and then finds each
// name in the rest of the text.
func (d *document) findNamesAndAddresses(detected Detected) {
	d.findPostcodes()
	d.noteKnown()
	var unspacedNames []string
	report := func(start, end int, label string) {
		if d.reportBytes(start, end, label); label != Person {
			return
		}
		name := d.text[start:end]
		if initial := firstRune(name); !text.IsHan(initial) && !unspaced(initial) {
			for i := d.tokenAt(start); i < len(d.tokens) && d.tokens[i].end <= end; i++ {
				d.rememberName(&d.tokens[i])
			}
		} else if utf8.RuneCountInString(name) > 1 && len(unspacedNames) < maxUnspacedNames && !slices.Contains(unspacedNames, name) {
			unspacedNames = append(unspacedNames, name)
		}
	}
	for _, span := range d.tagger.Find(d.text, d.known) {
		first := d.tokenAt(span.Start)
		isLabel := d.at(first).end == span.End && d.at(first).kind == word && d.at(first).shape != title && d.at(first).is(askable)
		if isLabel || span.Label == Postcode && d.isThingsNumber(first) {
			continue
		}
		report(span.Start, span.End, span.Label)
	}
	for _, f := range detected.findings {
		report(f.start, f.end, f.label)
	}
	if d.cues&(nameLabel|addressLabel) != 0 {
		d.findBareAnswers()
	}
	d.findRepeatedNames(unspacedNames)
}

// findRepeatedNames finds the other places of the remembered names, and of those in scripts without spaces.
func (d *document) findRepeatedNames(unspacedNames []string) {
	for _, name := range unspacedNames {
		for start := range occurrences(d.text, name) {
			d.reportBytes(start, start+len(name), Person)
		}
	}
	for i := 0; i < len(d.tokens) && d.names != nil; i++ {
		if t := &d.tokens[i]; !t.taken && d.names[t.hash] && (!t.ordinary() || t.capitalized() && t.entry().Get(lexicon.Frequency) < 6) {
			d.report(i, i, Person)
		}
	}
}

// noteKnown lists for the tagger what is already replaced. It must see postcodes, to find their addresses.
func (d *document) noteKnown() {
	d.known = d.known[:0]
	for i := range d.tokens {
		t := &d.tokens[i]
		if !t.denied && (!t.taken || t.postcode) {
			continue
		}
		if last := len(d.known) - 1; last >= 0 && d.known[last].End == d.at(i-1).end {
			d.known[last].End = t.end
		} else {
			d.known = append(d.known, Span{Start: t.start, End: t.end})
		}
	}
}

func (d *document) rememberName(t *token) {
	if t.kind != word || t.size() < 3 {
		return
	}
	if d.names == nil {
		d.names = map[uint64]bool{}
	}
	d.names[t.hash] = true
}

// occurrences yields where each copy of part starts in text.
func occurrences(text, part string) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for from := 0; ; from += len(part) {
			skipped := strings.Index(text[from:], part)
			if from += skipped; skipped < 0 || !yield(from) {
				return
			}
		}
	}
}

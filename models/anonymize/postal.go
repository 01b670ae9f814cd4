package anonymize

import "github.com/sluiceml/sluice/models/anonymize/internal/lexicon"

const (
	maxPostalTokens  = 48
	maxTrailingParts = 2 // of a town and region after the last number
	maxPlaceWords    = 5
)

// findPostalRuns looks at each run of names and short numbers with no prose between them. A run is an address if it
// holds one that the street rules found, or has a house number and then a postcode. That needs no word of the
// address's language, so it serves the countries that those rules do not know.
func (d *document) findPostalRuns() {
	for first := 0; first < len(d.tokens); first++ {
		if !d.tokens[first].alphanumeric() || !d.inPostalRun(first) {
			continue
		}
		last := first
		for last < first+maxPostalTokens && d.at(last+1).gap <= line && d.inPostalRun(last+1) {
			last++
		}
		if from, to, found := d.postalAnchors(first, last); found {
			d.report(d.postalStart(first, from), d.postalEnd(to, last), Address)
		}
		first = last
	}
}

func (d *document) inPostalRun(i int) bool {
	t := d.at(i)
	switch {
	case t.taken:
		return t.postal || t.person && t.kind != han
	case t.kind == word:
		return d.isPostalWord(i)
	case t.kind == code:
		return t.size() <= 7
	case t.kind == number && t.gap >= line && t.size() <= 2 && d.at(i+1).char == '.':
		return false // an item of a list
	case t.kind == number:
		return (d.isHouseNumber(i) || t.size() == 7 || t.size() == 8) && !d.at(i+1).is(calendar) && (!d.joined(i+1, '/') || !d.joined(i+3, '/'))
	case t.char == '.':
		before, next := d.at(i-1), d.at(i+1)
		return before.kind == word && (before.size() == 1 || before.size() <= 5 && (next.hasDigit() || before.is(streetPrefix|streetPostfix|unit)))
	}
	return t.isMark("-/#'") || t.char == ':' && d.at(i-1).is(unit) || t.char == '°' || t.char == ',' && d.at(i+1).gap != glued
}

func (d *document) isPostalWord(i int) bool {
	t := d.at(i)
	switch {
	case t.allowed || d.isLabel(i) && (!t.is(unit) || d.at(i+2).gap != glued):
		return false
	case t.is(placeLink):
		return !t.is(function) || d.at(i+1).kind == word && !d.at(i+1).english() || d.spells(i, "an") && d.spells(i+1, "der")
	case t.gap == glued && d.joined(i-1, '-') && d.at(i-2).kind == word, t.shape == upper && t.size() == 2 && d.spaced(i-1, '/'):
		return true // Chauvin-les-Bains, Santos / RS
	case t.is(unit):
		return t.shape != lower || d.at(d.withDot(i)+1).hasDigit()
	case t.is(function) && t.shape == title && t.size() > 1 && !t.is(greeting|signOff) && !d.startsSentence(i):
		return d.at(i+1).shape == title && d.at(i+1).gap == space // The Maltings, Wing On Centre
	case t.is(function | calendar | brand | signOff | labels | addressLabel | role):
		return d.isRegion(i)
	case t.is(streetType | streetPrefix | streetPostfix | compass), t.is(looseStreetType) && d.at(i-1).hasDigit(), t.in(lexicon.Place) && !t.in(lexicon.Basic):
		return true
	case t.shape == lower:
		return !t.english() && !t.is(everyday) && (!d.style.foreign() || d.style.uncased())
	}
	return t.shape != upper || !t.english()
}

// startsPart reports whether token i comes first in its line or between commas.
func (d *document) startsPart(i int) bool { return d.at(i).gap >= line || d.at(i-1).char == ',' }

// postalAnchors returns the first and last token of a run that surely belong to an address.
func (d *document) postalAnchors(first, last int) (from, to int, found bool) {
	from = -1
	var names, hints, units int
	var parted, coded bool
	for i := first; i <= last; i++ {
		t := d.at(i)
		parted = parted || from >= 0 && d.startsPart(i)
		switch {
		case t.postal:
			coded = coded || parted
			found = found || t.street
		case t.kind == word:
			foreign := !t.english() && t.size() > 2
			names += count(foreign)
			hints += count(foreign && (t.shape == title || t.in(lexicon.Place)) || t.is(streetType|streetPrefix))
			continue
		case !t.hasDigit() || from < 0 && (t.size() > 5 || d.isYear(i) || !isDigit(d.text[t.start])):
			continue
		default:
			units += count(d.at(i - 1 - count(d.at(i-1).char == '.')).is(unit))
			coded = coded || parted && d.mayBePostcode(i) || from >= 0 && t.size() == 5 && d.at(i-1).is(state) || units > 1
		}
		if to = i; from < 0 {
			from = i
		}
	}
	return from, to, found || coded && names >= 2 && (hints >= 2 || d.introducesAddress(first))
}

// mayBePostcode is loose: 4051, 176 99, 6003NC and K1P8B9 all pass.
func (d *document) mayBePostcode(i int) bool {
	t, next := d.at(i), d.at(i+1)
	if t.kind == code {
		return t.size() == 6 && t.shape != camel && (isDigit(d.text[t.start+3]) && isDigit(d.text[t.start+1]))
	}
	return t.size() >= 4 && !d.isYear(i) || t.size() == 3 && next.kind == number && next.size() == 2
}

// postalStart goes back from the first anchor to the start of its part, or of the street's part if a house number
// stands alone after it. Earlier parts are more often the name of whoever lives there.
func (d *document) postalStart(first, anchor int) int {
	start := anchor
	if !d.at(anchor).postal && anchor > first && d.at(anchor-1).char == ',' && d.at(anchor+1).kind != word {
		start--
	}
	if t := d.at(anchor); t.hasDigit() && !d.at(anchor-1).isMark("#.") && d.at(anchor-1).char != '°' && (t.street || d.at(anchor+1).kind == word && d.at(anchor+1).size() > 4 && !d.at(anchor+1).is(unit)) {
		// The street follows its number, so only a flat can come before it.
		return anchor - count(anchor > first && !d.startsPart(anchor) && d.at(anchor-1).is(unit))
	}
	for start > first && start > anchor-2*maxStreetWords && !d.startsPart(start) && !d.spaced(start-1, '-') {
		t := d.at(start - 1)
		opens := t.english() && d.startsSentence(start-1) && t.size() > 2
		prose := t.kind == word && t.shape == lower && (d.at(anchor).street || !t.is(placeLink) && !d.style.uncased())
		if (opens || prose) && !t.is(unit|streetPrefix) {
			break
		}
		start--
	}
	for start < anchor && (d.at(start).kind == mark || d.at(start).is(placeLink) && d.at(start).shape == lower) {
		start++
	}
	return start
}

// spaced reports whether token i is the given mark, with a space before it.
func (d *document) spaced(i int, char rune) bool { return d.at(i).char == char && d.at(i).gap != glued }

// postalEnd goes on from the last anchor through the town and region.
func (d *document) postalEnd(anchor, last int) int {
	end, whole, parts, words := anchor, anchor, 0, 0
	for i := anchor + 1; i <= last; i++ {
		t := d.at(i)
		if d.startsPart(i) {
			whole, parts, words = end, parts+1, 0
		}
		words += count(t.kind == word)
		newLine := t.gap >= line && !t.in(lexicon.Place) && (d.at(i-1).gap < line || i-1 > anchor)
		if parts > maxTrailingParts || words > maxPlaceWords || newLine || d.spaced(i, '-') || t.char == '.' || t.char == '\'' || t.is(honorific) {
			break
		}
		if next := d.at(i + 1); parts > 0 && next.taken && next.hasDigit() && next.gap <= space {
			return whole // the label of a number
		}
		if t.kind == word && (!t.is(placeLink) || t.shape == upper) && (t.shape != lower || d.at(i-1).is(placeLink) || d.style.uncased()) {
			end = i
		}
	}
	return end
}

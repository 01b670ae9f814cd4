package anonymize

import "github.com/sluiceml/sluice/models/anonymize/internal/lexicon"

// maxLocalityTokens is how far past its street an address may run.
const maxLocalityTokens = 32

// unitEnd recognizes "Apt. 4B", "No 5", "Block C" and "#04-12" at token i.
func (d *document) unitEnd(i int) (last int, found bool) {
	t := d.at(i)
	if t.is(unit) {
		i = d.withDot(i) + 1
		i += count(d.at(i).isMark("#:"))
	} else if i++; t.char != '#' {
		return 0, false
	}
	value := d.at(i)
	isValue := value.hasDigit() && value.size() <= 6 && !d.at(i+1).is(measure|currency) || value.shape == title && value.size() == 1 && !d.spells(i, "i")
	return d.runEnd(i, "-/"), isValue && value.gap <= space
}

// continuesAddress reports whether a flat, or a town with a postcode, follows token i.
func (d *document) continuesAddress(i int) bool {
	next := i + 1 + count(d.at(i+1).char == ',')
	if _, found := d.unitEnd(next); found && d.spells(next, "apt", "apartment", "suite", "flat", "unit", "floor") {
		return true
	}
	if d.at(i+1).char != ',' && d.at(i+1).gap != line {
		return false
	}
	for j, words := next, 0; j < next+7; j++ {
		t := d.at(j)
		if _, found := d.postcodeEnd(j); found {
			return true
		}
		switch {
		case t.kind == number && t.size() >= 4 && d.isHouseNumber(j) && !d.isYear(j):
			return words > 0 && t.size() >= 5 && !d.at(j-1).ordinary() || words == 0 && d.at(j+1).shape == title && !d.at(j+1).ordinary()
		case t.kind == word && (d.isProper(j) && !t.is(function|labels) || t.is(state)):
			words++
		case t.char != ',':
			return false
		}
	}
	return false
}

// addressStart takes in the numbers, flat and corner that stand before an address.
func (d *document) addressStart(first int) int {
	label := first - 1 - count(d.at(first-1).char == '.')
	if last, found := d.unitEnd(label); found && last >= first && !d.at(label).taken {
		first = label
	}
	for range 4 {
		j := first - 1 - count(d.at(first-1).char == ',' || d.joined(first-1, '/') || d.joined(first-1, '-'))
		if d.at(first).gap > line || !d.at(j).alphanumeric() {
			break
		}
		label := j - 1 - count(d.at(j-1).char == '.')
		name, words := d.nameBefore(j, true)
		if last, found := d.unitEnd(label); found && last == j && !d.at(label).taken {
			first = label
		} else if d.at(j).is(unit) && d.at(j-1).kind == code && d.inStreetName(j-1) { // 3rd Floor
			first = j - 1
		} else if d.at(j).is(building) && words > 0 && (d.at(j+1).char == ',' || d.at(first).gap == line) {
			first = name
		} else if d.isHouseNumber(j) && d.at(first).gap <= space && (d.at(j+1).char != ',' || !d.at(first).hasDigit() && !d.isYear(j)) {
			first = j
		} else {
			break
		}
	}
	if d.spells(first-1, "of") && d.spells(first-2, "corner", "intersection") {
		first -= 2 + count(d.spells(first-3, "the"))
	}
	return first
}

// addressEnd follows an address from the last token of its core. Words that could be anything are passed over, and
// become part of it only if a postcode or a flat comes after them.
func (d *document) addressEnd(last int) int {
	doubts, closed := 0, false
	if d.at(last).hasDigit() {
		last = d.runEnd(last, "-/")
	}
	for i, limit := last+1, last+maxLocalityTokens; i < limit && doubts <= 5; i++ {
		t := d.at(i)
		if t.taken || d.isLabel(i) && !t.is(unit) || closed && t.gap >= line && !t.in(lexicon.Place) && !d.at(i+1).in(lexicon.Place) {
			break
		}
		doubts += count(t.gap == paragraph)
		if end, found := d.unitEnd(i); found {
			i, last, doubts = end, end, 0
			continue
		}
		switch {
		case t.hasDigit():
			end, isPostcode := d.localityNumberEnd(i)
			if isPostcode {
				d.report(i, end, Postcode)
				closed = d.at(end+1).gap >= line
			} else if end == 0 {
				return last
			}
			if i = end; isPostcode || doubts == 0 && d.endsPart(end) {
				last, doubts = end, 0
			}
		case t.kind == word && d.joinsStreets(i):
			i += count(d.isHouseNumber(i + 1))
			if end, words := d.nameAfter(i, true); words > 0 {
				i, last = end, end
			}
		case t.kind == word:
			if t.is(function|signOff|labels) && !d.isRegion(i) {
				return last
			}
			if doubts == 0 && d.isLocality(i) {
				last = i
			} else if doubts == 0 || t.english() {
				doubts++
			}
		case !d.insideAddress(i):
			return last
		}
	}
	return last
}

// joinsStreets recognizes the "and" of "the corner of Mill Lane and High Street".
func (d *document) joinsStreets(i int) bool {
	if !d.spells(i, "and") {
		return false
	}
	for j := i - 2; j > i-10; j-- {
		if d.spells(j, "corner", "intersection") {
			return true
		}
	}
	end, words := d.nameAfter(i+count(d.isHouseNumber(i+1)), true)
	return words > 0 && d.at(end).is(streetType|looseStreetType)
}

// localityNumberEnd returns the last token of the number at i, or 0 if it is no part of an address.
func (d *document) localityNumberEnd(i int) (last int, isPostcode bool) {
	if last, found := d.postcodeEnd(i); found {
		return last, true
	}
	t := d.at(i)
	if t.kind == number && !d.isHouseNumber(i) || t.size() > 7 || d.at(i+1).is(calendar) || d.at(i-1).is(calendar) {
		return 0, false
	}
	last = d.runEnd(i, "-/")
	if last > i+2 {
		return 0, false
	}
	return last, len(d.source(i, last)) >= 4 && (t.kind == number || t.size() >= 6)
}

// endsPart reports whether a line or a part between commas ends with token i.
func (d *document) endsPart(i int) bool {
	next := d.at(i + 1)
	return next.gap >= line || next.kind == mark || next.is(unit) || next.shape == title
}

// isRegion tells the abbreviation of a state from the word that it spells, as in "Portland, OR 97201".
func (d *document) isRegion(i int) bool {
	t := d.at(i)
	return t.size() <= 3 && (t.is(particle) && d.at(i+1).shape == title || t.is(state) && t.shape == upper && (!d.style.shouting() || d.at(i-1).char == ',') ||
		(d.at(i-1).char == ',' || t.is(state) && t.size() == 2) && d.at(i+1).kind == number && d.at(i+1).size() >= 4 && !d.isYear(i+1))
}

// isLocality reports whether word i, which directly follows an address, belongs to it.
func (d *document) isLocality(i int) bool {
	t := d.at(i)
	switch {
	case t.is(calendar|honorific) && !t.is(streetType|state):
		return false
	case d.isPlacePair(i), d.isPlacePair(i - 1), t.is(compass|streetType|looseStreetType) && t.gap <= space && (t.capitalized() || d.endsPart(i)), t.in(lexicon.Place) && !t.ordinary():
		return true
	case d.startsSentence(i) && d.at(i-1).char != '-':
		end, _ := d.nameAfter(i, true)
		return d.isProper(i) && (d.at(end+1).gap >= line || d.at(end+1).char == ',' || d.at(end+1).hasDigit()) && (!t.english() || end > i)
	}
	return d.isProper(i) && (t.capitalized() || d.endsPart(i))
}

// insideAddress reports whether mark i can stand between two parts of an address.
func (d *document) insideAddress(i int) bool {
	t, before := d.at(i), d.at(i-1)
	if t.char != '.' {
		return t.isMark(",-/'()>") && (t.char != '-' || t.gap == glued || !d.at(i+1).ordinary())
	}
	abbreviated := before.kind == word && before.size() <= 4 && (before.is(streetType|streetPostfix|compass) && !before.in(lexicon.Basic) || before.size() == 1 || d.spells(i-1, "kec", "kel", "kab", "col", "mt", "ft"))
	next := d.at(i + 1)
	return abbreviated && (!next.english() || next.is(unit|compass)) || before.kind == number && (next.is(unit) || next.char == ',' || d.at(i-2).char == '.' || d.at(i-2).is(streetPostfix))
}

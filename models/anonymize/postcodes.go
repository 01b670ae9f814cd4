package anonymize

import "github.com/sluiceml/sluice/models/anonymize/internal/lexicon"

// postcodeEnd recognizes the postcodes that their layout gives away, or the town or state beside them.
func (d *document) postcodeEnd(i int) (last int, found bool) {
	t, next := d.at(i), d.at(i+1)
	text := d.source(i, i)
	if t.kind == code && next.kind == code && next.gap == space && t.size() <= 4 && next.size() == 3 {
		inward := d.source(i+1, i+1)
		ordinal := d.spells(i+1, "1st", "2nd", "3rd") || inward[1]|0x20 == 't' && inward[2]|0x20 == 'h' && next.shape == lower || inward[2] == 'm' && t.size() == 2
		return i + 1, isASCIILetter(text[0]) && isDigit(inward[0]) && isASCIILetter(inward[1]) && !ordinal && t.shape != camel && (t.shape != lower || next.shape == lower)
	}
	if t.kind != number {
		return 0, false
	}
	before := d.at(i - 1)
	switch {
	case t.size() == 5 && d.joined(i+1, '-') && d.at(i+2).kind == number && d.at(i+2).size() == 4 && !d.joined(i-1, '-') && !d.joined(i+3, '-'):
		label, _ := d.labelBefore(i)
		return i + 2, label != thingLabel
	case t.size() == 4 && next.shape == upper && next.size() == 2 && d.at(i+2).in(lexicon.Place) && d.at(i+2).capitalized():
		return i + 1, true
	case t.size() == 2 && d.joined(i+1, '-') && d.at(i+2).size() == 3 && d.at(i+2).kind == number: // Polish
		return i + 2, d.isTown(i + 3)
	case t.size() == 3 && next.size() == 2 && next.kind == number && next.gap == space: // Swedish, Czech, Greek
		return i + 1, d.isTown(i + 2)
	case t.size() < 4 || t.size() > 6 || d.isYear(i) || !d.isHouseNumber(i):
		return 0, false
	}
	afterState := before.is(state) && before.shape == upper && (d.at(i-2).char == ',' || d.at(i-2).capitalized() && !d.spells(i-1, "id", "in", "or", "on", "ok", "me", "hi"))
	afterComma := before.char == ',' && next.shape == title && !next.ordinary()
	return i, t.gap == space && (afterState || t.size() > 4 && d.isTown(i-1)) || t.size() == 5 && next.gap == space && (d.isTown(i+1) || afterComma)
}

func (d *document) isTown(i int) bool {
	t := d.at(i)
	return t.shape == title && (t.in(lexicon.Place) && !t.ordinary() || d.isPlacePair(i-1))
}

// mayCloseAddress reports whether token i is a town, or a number beside a name, in a part after a comma.
func (d *document) mayCloseAddress(i int) bool {
	t, before := d.at(i), d.at(i-1)
	if t.kind == word {
		return before.char == ',' && t.shape == title && (d.isTown(i) || d.isTown(i+1))
	}
	return t.kind == number && t.size() >= 4 && !d.isYear(i) && d.isHouseNumber(i) &&
		(before.shape == title && d.at(i-2).char == ',' || before.char == ',' && d.at(i+1).shape == title)
}

// addressBefore works back from the town or postcode at i, over names and commas, to a house number or a street
// word. It finds the addresses whose order no other rule knows, and the rest of those that another rule cut short.
func (d *document) addressBefore(i int) (first int, found bool) {
	for j := i - 1; j > i-maxLocalityTokens && d.at(j+1).gap <= line; j-- {
		t, next := d.at(j), d.at(j+1)
		switch {
		case t.taken && t.end == d.addressEndsAt:
			return j, true
		case t.taken || t.is(calendar|labels) || d.isLabel(j) && t.size() > 2:
			return first, found
		case d.isHouseNumber(j) && !d.isYear(j):
			name, words := d.nameBefore(j, true)
			if next.kind == word && next.gap == space && !next.is(unit) && !d.at(j-1).is(unit|building) {
				first, found = j, true
			} else if words > 0 {
				first, found = name, true
			}
		case t.is(streetType|looseStreetType|streetPostfix) && t.shape == title && d.at(i).hasDigit():
			if name, words := d.nameBefore(j, true); words > 0 {
				first, found = name, true
			}
		case t.kind == word && (t.is(state|particle) || t.gap == glued && j > 0 || !t.is(function) && d.isProper(j)):
		case t.kind == code && t.size() <= 4, t.isMark(",-/:#'"), t.char == '.' && d.at(j-1).size() <= 3:
		default:
			return first, found
		}
	}
	return first, found
}

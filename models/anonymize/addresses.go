package anonymize

import "github.com/sluiceml/sluice/models/anonymize/internal/lexicon"

// findAddresses finds the core of an address, a street or a box, and then follows it through its town and postcode.
func (d *document) findAddresses() {
	for i := 0; i < len(d.tokens); i++ {
		t := &d.tokens[i]
		if !t.alphanumeric() || t.taken && t.kind != number {
			continue
		}
		first, last, found := d.addressCore(i)
		if !found && !t.taken {
			var isPostcode bool
			if last, isPostcode = d.postcodeEnd(i); isPostcode {
				d.report(i, last, Postcode)
			} else if last = i; !d.mayCloseAddress(i) {
				continue
			}
			first, found = d.addressBefore(i)
		}
		if found {
			last = d.addressEnd(last)
			d.report(d.addressStart(first), last, Address)
			d.addressEndsAt = d.at(last).end
			i = max(i, last)
		}
	}
}

func (d *document) addressCore(i int) (first, last int, found bool) {
	t := d.at(i)
	if t.hasDigit() {
		return d.numberedStreet(i)
	}
	if t.is(streetType | looseStreetType) {
		if first, found = d.streetBefore(i); found {
			return first, i, true
		}
	}
	switch {
	case t.is(addressLabel) && d.isLabel(i) && d.introducesAddress(i+2):
		return d.labelledAddress(i + 2)
	case t.is(streetPrefix):
		return d.streetAfter(i)
	case t.is(unit):
		return d.boxOrUnit(i)
	case t.size() == 3 && d.spells(i, "apo", "fpo", "dpo") && d.at(i+1).is(state):
		if d.spells(i-2, "uss", "usns", "usnv", "uscgc") {
			return i - 2, i + 1, true
		}
		return i, i + 1, true
	}
	return 0, 0, false
}

// labelledAddress takes the line after "Address:", in whatever order it is, if it has a number and no prose.
func (d *document) labelledAddress(first int) (_, last int, found bool) {
	for i := first; i < first+maxLocalityTokens && (i == first || d.at(i).gap <= space); i++ {
		t := d.at(i)
		if t.taken && t.kind != number || d.isLabel(i+1) && t.kind == word && d.at(i+1).kind == word || d.isLabel(i) || t.kind == mark && !t.isMark(",-/#'.\"") || t.is(function) && t.shape != title {
			break
		}
		if t.hasDigit() && !t.taken {
			last, found = i, true
		}
		if t.char == '.' && d.at(i-1).size() > 4 || t.char == '"' && i > first {
			break
		}
	}
	first += count(d.at(first).char == '"')
	return first, last, found && (last > first || d.at(last+1).kind == word) && d.isUnclaimedByStreet(first, last)
}

// isUnclaimedByStreet reports whether the other rules would miss the start of the address from first to last.
func (d *document) isUnclaimedByStreet(first, last int) bool {
	for i := first; i <= last+maxStreetWords; i++ {
		if d.at(i).is(addressLabel) && d.isLabel(i) {
			break
		}
		if start, _, found := d.addressCore(i); found {
			return d.addressStart(start) > first
		}
	}
	return last > first
}

// isHouseNumber reports whether token i is like 7, 221B or 12a, and is no price, time or measure.
func (d *document) isHouseNumber(i int) bool {
	t := d.at(i)
	plain := t.kind == number && t.size() <= 6 || t.kind == code && t.size() <= 5 && isDigit(d.text[t.end-2]) && isDigit(d.text[t.start])
	inNumber := d.at(i-1).isMark(".,:") && t.gap == glued && d.at(i-2).kind == number ||
		d.at(i+1).isMark(".,:") && d.at(i+2).gap == glued && d.at(i+2).kind == number
	after := d.at(i + 1)
	return plain && !inNumber && !d.at(i-1).isMark("$") && after.char != '%' && (after.gap > space || !after.is(measure|currency))
}

func (d *document) isYear(i int) bool {
	text := d.source(i, i)
	return len(text) == 4 && (text[:2] == "19" || text[:2] == "20")
}

// boxOrUnit finds "PO Box 12", "PSC 1, Box 2" and "Apt. 3".
func (d *document) boxOrUnit(i int) (first, last int, found bool) {
	last, found = d.unitEnd(i)
	switch {
	case !found:
		return 0, 0, false
	case d.spells(i, "apt", "apartment", "suite", "flat", "blk"):
		first = i
		if number := i - 1 - count(d.at(i-1).char == ','); d.isHouseNumber(number) {
			first, _ = d.nameBefore(number, true)
		}
		return first, last, d.at(last).hasDigit() && (!d.isYear(last) || !d.spells(i, "flat"))
	case !d.spells(i, "box"):
		return i, last, d.spells(i, "postbox", "postfach", "postbus") || d.spells(i, "rt") && d.spells(last+1, "rw")
	case d.spells(i-1, "po", "gpo"):
		return i - 1, last, true
	case d.spells(i-2, "o") && d.spells(i-4, "p"):
		return i - 4, last, true
	}
	first = i - 2 - count(d.at(i-1).char == ',')
	return first, last, d.spells(first, "psc", "unit", "cmr", "rr", "hc")
}

// introducesAddress reports whether what comes just before token i is like "address:" or "lives at".
func (d *document) introducesAddress(i int) bool {
	linked := false
	for j := i - 1; j >= i-5; j-- {
		t := d.at(j)
		switch {
		case t.is(addressLabel):
			return (linked || !t.in(lexicon.Basic) || d.spells(j, "address")) && !d.spells(j-1, "ip", "email", "mail", "mac", "web", "memory")
		case t.isMark(":=?") || d.spells(j, "is", "at", "to", "on"):
			linked = true
		case !t.isMark(`"'-`) && !d.spells(j, "it", "now", "s", "saya"):
			return false
		}
	}
	return false
}

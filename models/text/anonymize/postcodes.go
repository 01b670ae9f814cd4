package anonymize

// findPostcodes finds those that their layout gives away. Others need a label, or an address around them.
func (d *document) findPostcodes() {
	for i := 0; i < len(d.tokens) && d.digits; i++ {
		if t := &d.tokens[i]; t.taken || !t.hasDigit() {
			continue
		}
		if d.isBritishPostcode(i) {
			d.report(i, i+1, Postcode)
		} else if d.isZIPPlusFour(i) {
			d.report(i, i+2, Postcode)
		}
	}
}

// isBritishPostcode recognizes LS6 1AS, and Canada's K1P 5E7.
func (d *document) isBritishPostcode(i int) bool {
	t, next := d.at(i), d.at(i+1)
	if t.kind != code || t.size() > 4 || next.kind != code || next.gap != space || next.size() != 3 {
		return false
	}
	outward, inward := d.source(i, i), d.source(i+1, i+1)
	ordinal := d.spells(i+1, "1st", "2nd", "3rd") || inward[1:] == "th"
	time := inward[2] == 'm' && t.size() == 2 // Q3 5pm
	sameCase := t.shape != camel && (t.shape != lower || next.shape == lower)
	return isASCIILetter(outward[0]) && isDigit(inward[0]) && isASCIILetter(inward[1]) && sameCase && !ordinal && !time
}

func (d *document) isZIPPlusFour(i int) bool {
	t, four := d.at(i), d.at(i+2)
	if t.kind != number || t.size() != 5 || !d.joined(i+1, '-') || four.kind != number || four.size() != 4 {
		return false
	}
	label, _ := d.labelBefore(i)
	return label != thingLabel && !d.joined(i-1, '-') && !d.joined(i+3, '-')
}

package anonymize

// birthDate recognizes a date, in figures or with its month in words, that holds token i and follows a label such as
// "date of birth". Other dates are nobody's own.
func (d *document) birthDate(i int) (first, last int, found bool) {
	const reach = 6 // tokens from the label to the date, and in the date
	first = i - count(d.at(i-1).is(calendar))
	label := first - 1
	for label > first-reach && (d.at(label).kind == mark || d.spells(label, "is", "on", "date", "the")) {
		label--
	}
	if !d.at(label).is(birthLabel) {
		return 0, 0, false
	}
	parts := 0
	for j := first; j < first+reach && parts < 3 && (j == first || d.at(j).gap <= space); j++ {
		if t := d.at(j); t.hasDigit() && t.size() <= 4 || t.is(calendar) {
			last, parts = j, parts+1
		} else if !t.isMark("/-.,") && !d.spells(j, "of", "de", "年", "月") {
			break
		}
	}
	return first, last, parts == 3
}

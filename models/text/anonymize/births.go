package anonymize

const dateReach = 7 // tokens from a label to its date, and in the date

// birthDate recognizes a date, in figures or with its month in words, that holds token i and follows a label such as
// "date of birth", or a question about it. Other dates are nobody's own.
func (d *document) birthDate(i int) (first, last int, found bool) {
	if d.cues&birthLabel == 0 {
		return 0, 0, false
	}
	first = i - count(d.at(i-1).is(month))
	label := first - 1
	for label > first-dateReach && !d.at(label).is(birthLabel) && (d.at(label).kind == mark || d.at(label).is(filler|copula)) {
		label--
	}
	if !d.at(label).is(birthLabel) && d.at(i).asked&birthLabel == 0 {
		return 0, 0, false
	}
	if t := d.at(i); t.kind == number && (t.size() == 6 || t.size() == 8) {
		return i, i, true
	}
	last, found = d.dateEnd(first)
	return first, last, found
}

// dateEnd looks for a day, a month and a year in any order, from token first on.
func (d *document) dateEnd(first int) (last int, found bool) {
	parts := 0
	for j := first; j < first+dateReach && parts < 3 && (j == first || d.at(j).gap <= space); j++ {
		// A word between two numbers is the month, in whatever language.
		named := d.at(j).kind == word && parts == 1 && d.at(j).size() > 2 && (d.at(j+1).size() == 4 || d.spells(j+1, "de", "del"))
		if t := d.at(j); t.hasDigit() && t.size() <= 4 || t.is(month) || named {
			last, parts = j, parts+1
		} else if !t.isMark("/-.,") && !d.spells(j, "of", "de", "del", "年", "月", "년", "월") {
			break
		}
	}
	return last, parts == 3
}

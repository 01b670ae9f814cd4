package anonymize

import "strings"

const (
	maxGroups  = 8
	labelReach = 8 // tokens between a label and its number
	labels     = phoneLabel | cardLabel | idLabel | postcodeLabel | thingLabel
)

// findNumbers finds phone numbers, cards, bank accounts, ids and labelled postcodes.
func (d *document) findNumbers() {
	for i := 0; i < len(d.tokens); i++ {
		t := &d.tokens[i]
		if !t.hasDigit() || t.taken {
			continue
		}
		if first, last, found := d.birthDate(i); found {
			d.report(first, last, ID)
			i = last
			continue
		}
		if first, last, found := d.plate(i); found {
			d.report(first, last, ID)
			i = last
			continue
		}
		if last, found := d.ibanEnd(i); found {
			d.report(i, last, IBAN)
			i = last
			continue
		}
		if first, last := d.codeAround(i); d.isCode(first, last) {
			i = d.classifyCode(first, last)
			continue
		}
		n := d.readNumber(i)
		if label := d.classifyNumber(&n); label != "" {
			d.report(n.first, n.last, label)
		}
		i = n.last
	}
}

// labelBefore returns what the nearest label in the sentence says that token i is, and how far back it stands.
func (d *document) labelBefore(i int) (label cue, distance int) {
	numbered := false
	for j := i - 1; j >= max(0, i-labelReach); j-- {
		t, after := d.at(j), d.at(j+1)
		endsSentence := t.isMark(".!?") && after.gap != glued && d.at(j-1).size() > 4 && j < i-1
		if endsSentence || t.hasDigit() && !t.taken || after.gap >= line && j < i-1 {
			break
		}
		if d.spells(j, "c") && d.joined(j-1, '/') && d.spells(j-2, "a") { // a/c, for an account
			return idLabel, distance
		}
		if label = t.cues & labels; label != 0 {
			// An "order id" is not a person's, but a "bank account" is.
			if owner := d.at(j - 1 - count(d.at(j-1).isMark("_-"))); owner.is(thingLabel) && d.spells(j, "id", "ids", "identifier", "record") {
				label = thingLabel
			} else if owner.is(idLabel) && d.spells(j, "card", "file", "reference") && !d.spells(j-1, "customer") {
				label = idLabel // a "tax file number", an "insurance card"
			}
			return label, distance
		}
		numbered = numbered || distance == 0 && d.spells(j, "number", "nomor", "número", "numéro", "nummer")
		distance += count(t.kind == han || t.kind == word && !t.is(numberWord|auxiliary))
	}
	if numbered { // a number of some kind that we do not know
		return idLabel, 2
	}
	return 0, 0
}

// digitGroups is a number as people write one: groups of digits, with marks or single spaces between them.
type digitGroups struct {
	first, last int // tokens, with any plus sign, bracket and extension
	groups      int
	sizes       [maxGroups]int
	ends        [maxGroups]int  // the token of each group
	separators  [maxGroups]byte // before each group
	digits      [32]byte        // the first of them
	length      int
	plus        bool
	brackets    bool
}

func (d *document) readNumber(i int) digitGroups {
	n := digitGroups{first: i}
	if d.at(i-1).char == '(' && (d.at(i+1).char == ')' && d.at(i+2).kind == number || d.at(i-2).char == '+') {
		n.first--
	}
	if sign := d.at(n.first - 1); sign.char == '+' && d.at(n.first).gap <= space && (sign.gap != glued || d.at(n.first-2).kind != number) {
		n.first, n.plus = n.first-1, true
		n.first -= count(d.at(n.first-1).char == '(' && d.at(i+1).char == ')')
	}
	for separator := byte(0); ; {
		group, _, extended := strings.Cut(d.source(i, i), "x")
		copy(n.digits[min(n.length, len(n.digits)):], group)
		n.sizes[n.groups], n.ends[n.groups], n.separators[n.groups] = len(group), i, separator
		n.groups, n.length, n.last = n.groups+1, n.length+len(group), i
		if extended || n.groups == maxGroups {
			return n
		}
		if i, separator = d.nextGroup(i); separator == 0 || separator == ' ' && d.completes(&n, i) {
			return n
		}
		n.brackets = n.brackets || separator == ')'
	}
}

// nextGroup returns the group of digits that follows token i in the same number, and what separates them.
func (d *document) nextGroup(i int) (next int, separator byte) {
	next, separator = i+1, ' '
	for ; next < i+3 && d.at(next).gap <= space && d.at(next).isMark("-./()"); next++ {
		if separator != ')' {
			separator = byte(d.at(next).char)
		}
	}
	t := d.at(next)
	switch {
	case t.taken || t.gap > space || !d.isDigits(next),
		separator == '.' && t.gap != glued,
		separator == '(' && d.at(next+1).char != ')',
		separator == ')' && d.at(i-1).char != '(' && d.at(i-1).char != '+',
		separator == ' ' && (d.joined(next+1, ':') || d.joined(next+1, ',') && d.at(next+2).kind == number && d.at(next+2).size() == 3 || d.at(next+1).is(measure) && t.size() <= 2):
		return 0, 0
	}
	return next, separator
}

// completes reports whether n is whole before the spaced group at next: a date, or a number in another rhythm.
func (d *document) completes(n *digitGroups, next int) bool {
	last := n.groups - 1
	return n.isDate() || n.sizes[last] >= 9 || d.joined(next+1, '/') && n.length >= 9 ||
		n.length >= 9 && n.separators[last] != ' ' && n.separators[last] != ')' || n.length >= 15 && d.at(next).size() != 3
}

// isDigits reports whether token i is digits, perhaps with an extension as in 0142x31.
func (d *document) isDigits(i int) bool {
	t := d.at(i)
	if t.kind != code {
		return t.kind == number
	}
	group, extension, _ := strings.Cut(d.source(i, i), "x")
	return len(group) >= 4 && t.gap == glued && strings.Trim(group, "0123456789") == "" && strings.Trim(extension, "0123456789") == ""
}

func (n *digitGroups) shaped(sizes ...int) bool {
	var padded [maxGroups]int
	copy(padded[:], sizes)
	return padded == n.sizes
}

func (n *digitGroups) startsWith(prefix string) bool { return string(n.digits[:len(prefix)]) == prefix }

// yearAt reports whether the digits at offset could be a year of this century or the last.
func (n *digitGroups) yearAt(offset int) bool {
	century := string(n.digits[offset : offset+2])
	return century == "19" || century == "20"
}

func (n *digitGroups) isDate() bool {
	s := n.sizes
	if n.groups != 3 || s[1] > 2 || n.plus || n.brackets {
		return false
	}
	return s[0] == 4 && s[2] <= 2 && n.yearAt(0) || s[0] <= 2 && s[2] == 4 && n.yearAt(s[0]+s[1])
}

// isQuantity recognizes prices, measures, decimals and ranges of years.
func (d *document) isQuantity(n *digitGroups) bool {
	before, after := d.at(n.first-1), d.at(n.last+1)
	switch {
	case before.is(currency) || before.char == '$' || before.char == '€' || before.char == '£' || before.char == '¥',
		after.gap <= space && (after.is(currency|measure) && !d.isLabel(n.last+1) || after.char == '%' || after.char == '€'):
		return n.digits[0] != '0' && !n.brackets && !n.shaped(3, 3, 4) && n.length < 13
	case n.shaped(4, 4) && n.yearAt(0) && n.yearAt(4):
		return true
	}
	continues := d.at(n.first-2).kind == number && (d.joined(n.first-1, ',') && n.sizes[0] == 3 || d.joined(n.first-1, ':') && n.sizes[0] == 2)
	return continues && !n.brackets && !n.shaped(3, 3, 4)
}

func (d *document) classifyNumber(n *digitGroups) string {
	if n.plus && n.length >= 7 && (n.groups != 2 || n.separators[1] != '.' || n.sizes[1] >= 9) {
		d.trimInternational(n)
		d.addExtension(n)
		return Phone
	}
	isVersion := d.joined(n.first-1, '/') && n.separators[1] == '.' && d.at(n.first-2).kind == word // Chrome/120.0.6099.109
	if n.length < 3 || isVersion || n.isDate() || d.isQuantity(n) {
		return ""
	}
	if d.isInsuranceNumber(n) {
		n.first, n.last = n.first-1, n.last+1
		return ID
	}
	label, distance := d.labelBefore(n.first)
	if d.at(n.first-2).char == ',' && d.at(n.first-3).shape == title && d.source(n.first-1, n.first-1) == "ID" && n.sizes[0] == 5 {
		return "" // Idaho
	}
	if after := d.at(n.last + 1 + count(d.at(n.last+1).isMark("(-"))); label == 0 && after.is(phoneLabel) && after.gap <= space {
		label = phoneLabel
	}
	verdict := d.classifyByLabel(n, label, distance)
	if verdict == "" && (label != thingLabel || distance > 1 || n.brackets || n.isCard() && n.passesLuhn()) {
		verdict = n.classifyByShape()
		if before := d.at(n.first - 1); before.char == '#' && verdict != Card && label == 0 {
			return ""
		}
	}
	if verdict == Phone && n.shaped(3, 4) && d.isTown(n.first-1) {
		return "" // a Japanese postcode
	}
	if verdict == Phone {
		d.addExtension(n)
	}
	return verdict
}

func (d *document) classifyByLabel(n *digitGroups, label cue, distance int) string {
	decimal := n.groups == 2 && n.separators[1] == '.'
	year := n.length == 4 && n.yearAt(0)
	switch {
	case decimal:
	case label&postcodeLabel != 0 && distance <= 1 && n.length <= 9:
		n.last += count(d.at(n.last+1).shape == upper && d.at(n.last+1).size() == 2 && n.length == 4) // Dutch
		return Postcode
	case label&cardLabel != 0 && n.length >= 12 && n.length <= 23:
		return Card
	case n.length == 4 && d.endsAccount(n.first):
		return Card
	case label&phoneLabel != 0 && n.length >= 7 && n.length <= 15:
		return Phone
	case label&idLabel != 0 && !year && (distance == 0 && n.length >= 5 || distance <= 3 && n.length >= 7 || n.length >= 9):
		if shape := n.classifyByShape(); distance > count(n.groups == 1) && shape != "" {
			return shape
		}
		return ID
	}
	return ""
}

// endsAccount recognizes what comes before the last digits of a card or account: "ending in", or a mask.
func (d *document) endsAccount(i int) bool {
	mask := i - 1 - count(d.at(i-1).char == '-')
	if d.at(mask).char == '*' && d.at(mask-1).char == '*' && d.at(mask-2).char == '*' || d.spells(mask, "xxxx") {
		return true
	}
	verb := i - 1 - count(d.spells(i-1, "in", "with"))
	if !d.spells(verb, "ending", "ends") {
		return false
	}
	return !d.isYear(i)
}

func (n *digitGroups) classifyByShape() string {
	switch {
	case n.groups == 1 && n.length == 18 && n.yearAt(6): // a Chinese resident's id
		return ID
	case n.isCard():
		return Card
	case n.shaped(3, 2, 4), n.shaped(4, 4, 4) && n.digits[0] > '1', n.shaped(3, 3, 3, 2), n.shaped(6, 2, 4), n.shaped(6, 4) && n.digits[0] != '0' && n.separators[1] == '-':
		return ID
	case n.isPhone():
		return Phone
	case n.groups == 1 && n.length >= 9 && n.length <= 20 && !n.isMachineNumber():
		return ID
	}
	return ""
}

// isMachineNumber recognizes round numbers and timestamps.
func (n *digitGroups) isMachineNumber() bool {
	unixTime := n.digits[0] == '1' && n.digits[1] >= '3' && (n.length == 10 || n.length == 13)
	return unixTime || n.startsWith("20") && n.digits[2] <= '3' && n.digits[4] <= '1' || string(n.digits[n.length-4:n.length]) == "0000"
}

// isCard asks for the checksum only where the layout is not a card's own, since a mistyped card is still personal.
func (n *digitGroups) isCard() bool {
	switch {
	case n.length < 12 || n.length > 19 || n.digits[0] == '0':
		return false
	case n.shaped(4, 4, 4, 4), n.shaped(4, 6, 5), n.shaped(4, 6, 4), n.shaped(4, 4, 4, 4, 3), n.shaped(4, 4, 4, 3):
		return true
	}
	return n.groups == 1 && n.digits[0] >= '2' && n.digits[0] <= '6' && (n.length == 15 || n.length == 16 || n.length > 13 && n.passesLuhn())
}

func (n *digitGroups) passesLuhn() bool {
	sum := 0
	for i := range n.length {
		digit := int(n.digits[n.length-1-i]-'0') << (i % 2)
		sum += digit%10 + digit/10
	}
	return sum%10 == 0
}

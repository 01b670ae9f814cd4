package anonymize

import "github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"

const (
	labelReach = 8 // tokens between a label and its number
	labels     = phoneLabel | cardLabel | idLabel | postcodeLabel | thingLabel
)

// findNumbers finds phone numbers, cards, bank accounts, ids and labelled postcodes.
func (d *document) findNumbers() {
	d.splitGlued()
	for i := 0; i < len(d.tokens); i++ {
		if t := &d.tokens[i]; t.hasDigit() && !t.taken {
			i = d.numberAt(i)
		}
	}
}

// numberAt judges the number or code that holds token i, and returns its last token.
func (d *document) numberAt(i int) int {
	if first, last, found := d.birthDate(i); found {
		d.report(first, last, ID)
		return last
	}
	if first, last, found := d.plate(i); found {
		d.report(first, last, ID)
		return last
	}
	if last, found := d.ibanEnd(i); found {
		d.report(i, last, IBAN)
		return last
	}
	if first, last := d.codeAround(i); d.isCode(first, last) {
		if d.isNumberBesideWord(first, last) {
			if end, found := d.findAmongOthers(i, true); found {
				return end
			}
		}
		return d.classifyCode(first, last)
	}
	n := d.readNumber(i, tight)
	if _, separator := d.nextGroup(n.last, loose); separator != 0 {
		wide := d.readNumber(i, loose)
		if label := d.classifyOdd(&wide); wide.last > n.last && (label == Card || label != "" && n.length < 9) {
			d.report(wide.first, wide.last, label)
			return wide.last
		}
	}
	if label := d.classifyNumber(&n); label != "" {
		d.report(n.first, n.last, label)
		return n.last
	}
	// A thing's own number comes first, and may have another after it: "order 55123 312-555-0147".
	for group := count(d.isThingsNumber(n.first)); group < n.groups && !n.isYears(); group++ {
		if group == 0 || n.startsAnother(group) {
			if last, found := d.findAmongOthers(int(n.ends[group]), false); found {
				return last
			}
		}
	}
	return n.last
}

// isThingsNumber recognizes the number in "error 500123" and INV-41555.
func (d *document) isThingsNumber(i int) bool {
	label, distance := d.labelBefore(i)
	return label == thingLabel && distance <= 1
}

// labelBefore returns what the nearest label in the sentence says that token i is, and how far back it stands.
func (d *document) labelBefore(i int) (label cue, distance int) {
	numbered := false
	for j := i - 1; j >= max(0, i-labelReach); j-- {
		t := d.at(j)
		if t.hasDigit() && !t.taken || j < i-1 && d.endsSentence(j) {
			break
		}
		if d.spells(j, "c") && d.joined(j-1, '/') && d.spells(j-2, "a") { // a/c, for an account
			return idLabel, distance
		}
		if t.is(labels) {
			return d.labelAt(j), distance
		}
		numbered = numbered || distance == 0 && d.spells(j, "number", "nomor", "número", "numéro", "nummer")
		distance += count(t.kind == han || t.kind == word && !t.is(numberWord|copula))
	}
	if asked := d.at(i).asked & labels; asked != 0 {
		return asked, 0
	}
	if numbered { // a number of some kind that we do not know
		return idLabel, 2
	}
	return 0, 0
}

// endsSentence takes the full stop after a short word for that of an abbreviation, as in "acct. no.".
func (d *document) endsSentence(i int) bool {
	return d.at(i+1).gap >= line || d.at(i).isMark(".!?") && d.at(i+1).gap != glued && d.at(i-1).size() > 4
}

// labelAt returns what the label at token i means beside its neighbours.
func (d *document) labelAt(i int) cue {
	switch owner := d.at(i - 1 - count(d.at(i-1).isMark("_-"))); {
	case d.spells(i, "bank") && d.isLabel(i):
		return idLabel
	case owner.is(thingLabel) && d.spells(i, "id", "ids", "identifier", "record"): // An "order id" is not a person's.
		return thingLabel
	case owner.is(idLabel) && d.spells(i, "card", "file", "reference") && !d.spells(i-1, "customer"): // an "insurance card"
		return idLabel
	}
	return d.at(i).cues & labels
}

// isQuantity recognizes prices, measures, decimals and ranges of years.
func (d *document) isQuantity(n *digitGroups) bool {
	before, after := d.at(n.first-1), d.at(n.last+1)
	switch {
	case before.is(currency) || before.char == '$' || before.char == '€' || before.char == '£' || before.char == '¥',
		after.gap <= space && (after.is(currency|measure) && !d.isLabel(n.last+1) || after.char == '%' || after.char == '€'):
		return n.digits[0] != '0' && !n.brackets && !n.shaped(3, 3, 4) && n.length < 13
	case n.isYears():
		return true
	}
	return d.continuesQuantity(n) && !n.brackets && !n.shaped(3, 3, 4)
}

// continuesQuantity recognizes the 500 of 12,500 and the 30 of 10:30.
func (d *document) continuesQuantity(n *digitGroups) bool {
	mark := n.first - 1
	return d.at(mark-1).kind == number && (d.joined(mark, ',') && n.sizes[0] == 3 || d.joined(mark, ':') && n.sizes[0] == 2)
}

func (d *document) classifyNumber(n *digitGroups) string {
	switch {
	case n.plus && n.length >= 7 && (!n.isDecimal() || n.sizes[1] >= 9):
		d.trimInternational(n)
		d.addExtension(n)
		return Phone
	case n.length < 3 || n.separators[1] == '.' && d.followsProduct(n.first) || n.isDate() || d.isQuantity(n):
		return ""
	case d.isInsuranceNumber(n):
		n.first, n.last = n.first-1, n.last+1
		return ID
	case d.isIdahoPostcode(n):
		return ""
	}
	label := d.classifyInContext(n)
	if label == Phone {
		if d.isJapanesePostcode(n) {
			return ""
		}
		d.addExtension(n)
	}
	return label
}

// classifyInContext goes by a number's label, and failing that by its shape.
func (d *document) classifyInContext(n *digitGroups) string {
	label, distance := d.labelBefore(n.first)
	if after := d.at(n.last + 1 + count(d.at(n.last+1).isMark("(-"))); label == 0 && after.is(phoneLabel) && after.gap <= space {
		label = phoneLabel
	}
	if byLabel := d.classifyByLabel(n, label, distance); byLabel != "" {
		return byLabel
	}
	if label == thingLabel && distance <= 1 && !n.brackets && (!n.isCard() || !n.passesLuhn()) {
		return ""
	}
	byShape := n.classifyByShape()
	if d.at(n.first-1).char == '#' && byShape != Card && label == 0 {
		return ""
	}
	return byShape
}

// isIdahoPostcode recognizes "Boise, ID 83702", where ID is no label.
func (d *document) isIdahoPostcode(n *digitGroups) bool {
	return d.at(n.first-2).char == ',' && d.at(n.first-3).shape == title && d.source(n.first-1, n.first-1) == "ID" && n.sizes[0] == 5
}

// isJapanesePostcode recognizes 〒100-0001 and "Tokyo 100-0001".
func (d *document) isJapanesePostcode(n *digitGroups) bool {
	before := d.at(n.first - 1)
	return n.shaped(3, 4) && (before.char == '〒' || before.shape == title && before.entry()&lexicon.Place != 0)
}

func (d *document) classifyByLabel(n *digitGroups, label cue, distance int) string {
	switch {
	case n.isDecimal():
	case label&postcodeLabel != 0 && distance <= 1 && n.length <= 9:
		n.last += count(d.at(n.last+1).shape == upper && d.at(n.last+1).size() == 2 && n.length == 4) // Dutch
		return Postcode
	case n.length == 4:
		return d.classifyLastFour(n.first, label)
	case label&cardLabel != 0 && n.length >= 12 && n.length <= 23:
		return Card
	case label&phoneLabel != 0 && n.length >= 7 && n.length <= 15:
		return Phone
	case label&idLabel != 0 && n.length >= shortestID(distance):
		if shape := n.classifyByShape(); distance > count(n.groups == 1) && shape != "" {
			return shape
		}
		return ID
	}
	return ""
}

// shortestID is the fewest digits that make an id at some distance from its label.
func shortestID(distance int) int { return 5 + 2*count(distance > 0) + 2*count(distance > 3) }

// classifyLastFour judges four digits at token i, which may be the end of a card or an id.
func (d *document) classifyLastFour(i int, label cue) string {
	switch {
	case d.endsAccount(i), label&cardLabel != 0 && d.followsLastFour(i):
		return Card
	case label&idLabel != 0 && d.followsLastFour(i):
		return ID
	}
	return ""
}

func (d *document) followsLastFour(i int) bool {
	for j := i - 1; j > i-answerReach; j-- {
		if d.spells(j, "last") && d.spells(j+1, "four", "4", "digits") {
			return true
		}
	}
	return false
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
	year := d.source(i, i)
	return year < "1900" || year > "2099"
}

func (n *digitGroups) classifyByShape() string {
	switch {
	case n.groups == 1 && n.length == 18 && n.yearAt(6): // a Chinese resident's id
		return ID
	case n.isCard():
		return Card
	case n.shaped(3, 2, 4), n.shaped(4, 4, 4) && n.digits[0] > '1', n.shaped(3, 3, 3, 2), n.shaped(6, 2, 4),
		n.shaped(6, 4) && n.digits[0] != '0' && n.separators[1] == '-':
		return ID
	case n.isPhone(), n.groups == n.length && n.length >= 10 && n.length <= 12 && !n.startsWith("123") && !n.startsWith("012"):
		return Phone
	case n.groups == 1 && n.length >= 9 && (n.length > 20 || !n.isMachineNumber()):
		return ID
	}
	return ""
}

// isMachineNumber recognizes round numbers and timestamps.
func (n *digitGroups) isMachineNumber() bool {
	unixTime := n.digits[0] == '1' && n.digits[1] >= '3' && (n.length == 10 || n.length == 13)
	return unixTime || n.startsWith("20") && n.digits[2] <= '3' && n.digits[4] <= '1' || n.endsWith("0000")
}

// isCard asks for the checksum only where the layout is not a card's own, since a mistyped card is still personal.
func (n *digitGroups) isCard() bool {
	switch {
	case n.length < 12 || n.length > 19 || n.digits[0] == '0':
		return false
	case n.shaped(4, 4, 4, 4), n.shaped(4, 6, 5), n.shaped(4, 6, 4), n.shaped(4, 4, 4, 4, 3), n.shaped(4, 4, 4, 3):
		return true
	}
	issued := n.digits[0] >= '2' && n.digits[0] <= '6'
	return n.groups == 1 && issued && (n.length == 15 || n.length == 16 || n.length > 13 && n.passesLuhn())
}

package anonymize

import "strings"

// nationalIDs are layouts that need no label; A is a letter and 9 a digit.
var nationalIDs = map[string]bool{
	"99999999999999999A": true, // China
	"AA999999A":          true, // United Kingdom
	"A9999999A":          true, // Singapore, and foreigners in Spain
	"99999999A":          true, // Spain
	"AAAAA9999A":         true, // India
	"AAAAAA99A99A999A":   true, // Italy
	"AAAA999999AAAAAA99": true, // Mexico
	"999999-999A":        true, // Finland
	"A99999999":          true, // many passports
	"A999-9999-9999":     true, // some driving licences
}

// codeAround returns the run of letters, digits and hyphens that holds token i. Slashes count after capitals, as in
// LP/0048213/B, but not in a path.
func (d *document) codeAround(i int) (first, last int) {
	first = d.runStart(i, "-_")
	prefix := d.at(first - 2)
	if d.joined(first-1, '/') && prefix.shape == upper && prefix.size() <= 4 && !prefix.is(labels) && !prefix.taken {
		return first - 2, d.runEnd(i, "-_/")
	}
	return first, d.runEnd(i, "-_")
}

// isCode reports whether the run from first to last has letters as well as digits.
func (d *document) isCode(first, last int) bool {
	for i := first; i <= last; i++ {
		// A label or unit may be hyphenated to a plain number, as in "tel-0211234567".
		if t := d.at(i); t.kind == code && !d.isDigits(i) || t.kind == word && !t.is(phoneLabel) {
			return true
		}
	}
	return false
}

// classifyCode reports a code if it is personal, and returns its last token.
func (d *document) classifyCode(first, last int) int {
	text := d.source(first, last)
	var buffer [24]byte
	layout, digits := layoutOf(buffer[:0], text[:min(len(text), len(buffer))])
	label, distance := d.labelBefore(first)
	switch prefix := d.at(first); {
	case label&postcodeLabel != 0 && distance <= 1 && len(text) <= 8:
		last += count(d.at(last+1).kind == code && d.at(last+1).gap == space && d.at(last+1).size() <= 4)
		d.report(first, last, Postcode)
	case prefix.is(thingLabel) || label == thingLabel && distance <= 1:
	case label&phoneLabel != 0 && distance == 0 && strings.HasPrefix(text, "x") && digits == len(text)-1: // an extension
		d.report(first, last, Phone)
	case nationalIDs[string(layout)], prefix.is(idLabel) && digits >= 4, isLabelledID(label, distance, digits, len(text)):
		last = d.groupsEnd(first, last)
		d.report(first, last, ID)
	case isEthereumAccount(text):
		d.report(first, last, ID)
	}
	return last
}

// layoutOf appends a code's layout as nationalIDs has it, and counts its digits.
func layoutOf(layout []byte, text string) (_ []byte, digits int) {
	for _, c := range []byte(text) {
		if isDigit(c) {
			c, digits = '9', digits+1
		} else if isASCIILetter(c) {
			c = 'A'
		}
		layout = append(layout, c)
	}
	return layout, digits
}

// isLabelledID wants more digits in a code that is further from its label.
func isLabelledID(label cue, distance, digits, size int) bool {
	return label&(idLabel|cardLabel) != 0 && (distance == 0 && digits >= 3 && size >= 5 || distance <= 2 && digits >= 6)
}

func isEthereumAccount(text string) bool {
	return len(text) == 42 && text[:2] == "0x" && isHex(text[2:])
}

// groupsEnd extends a code over the groups with digits that follow it, as in "AB12 3456 789".
func (d *document) groupsEnd(first, last int) int {
	for d.at(last+1).gap == space && d.at(last+1).hasDigit() && d.at(last+1).size() >= 3 && last < first+maxRun {
		last++
	}
	return last
}

// plate recognizes a vehicle's number after its label, as in "plate B 1234 XYZ", from its first digits at token i.
func (d *document) plate(i int) (first, last int, found bool) {
	isGroup := func(t *token) bool {
		return t.size() <= 4 && (t.hasDigit() || t.capitalized() && (t.shape == upper || t.size() == 1))
	}
	first = i - count(d.at(i).gap == space && isGroup(d.at(i-1)) && !d.at(i-1).is(numberWord))
	label := first - 1
	for label > first-4 && (d.at(label).isMark(":#.") || d.at(label).is(numberWord|copula)) {
		label--
	}
	if !d.spells(label, "plate", "plat", "nopol", "reg", "rego") {
		return 0, 0, false
	}
	for last = i; last < first+3 && d.at(last+1).gap == space && isGroup(d.at(last+1)) && !d.spells(last+1, "i"); {
		last++
	}
	return first, last, last > first && isGroup(d.at(i))
}

// isNumberBesideWord tells Marta-312-555-0147 from a code such as INV-312-555-0147, order312555 or a UUID.
func (d *document) isNumberBesideWord(first, last int) bool {
	for _, t := range d.tokens[first : last+1] {
		if t.kind == code || t.is(thingLabel) || t.kind == word && t.shape == upper && !t.is(labels) && !t.entry().IsName() {
			return false
		}
	}
	return true
}

// isInsuranceNumber recognizes a British one, such as "QQ 12 34 56 C", by its digits.
func (d *document) isInsuranceNumber(n *digitGroups) bool {
	prefix, suffix := d.at(n.first-1), d.at(n.last+1)
	oneCapital := suffix.size() == 1 && suffix.shape == title && !d.spells(n.last+1, "i")
	return n.length == 6 && prefix.shape == upper && prefix.size() == 2 && oneCapital
}

// ibanEnd recognizes an IBAN, whole or in groups of four. A valid checksum settles where it ends; without one it
// must be mostly digits.
func (d *document) ibanEnd(first int) (last int, found bool) {
	head := ibanHead(d.source(first, first))
	if head == "" {
		return 0, false
	}
	length, digits, remainder := 4, 2, 0
	for i, group := first, head[4:]; ; group = d.source(i, i) {
		remainder, length = mod97(remainder, group), length+len(group)
		for j := range len(group) {
			digits += count(isDigit(group[j]))
		}
		if length > 34 {
			break
		}
		if length >= 15 && mod97(remainder, head[:4]) == 1 && (d.at(i+1).kind != number || d.at(i+1).gap > wide) {
			return i, true
		}
		mostlyDigits := digits == length-2 || digits >= length-6 && d.at(i).hasDigit() && !isHex(head[:2])
		if length >= 15 && mostlyDigits {
			last, found = i, true
		}
		i += 1 + count(d.at(i+1).char == '-' || d.joined(i+1, '.'))
		if len(head) >= 15 || !d.at(i).continuesIBAN(found) {
			break
		}
	}
	return last, found
}

// ibanHead returns a token without the words that are glued to it, if it starts with a country and check digits, or else "".
func ibanHead(head string) string {
	if len(head) > 20 && head[0] < 'a' {
		head = strings.TrimRight(head, "abcdefghijklmnopqrstuvwxyz")
	}
	if len(head) > 8 && strings.EqualFold(head[:4], "iban") {
		head = head[4:]
	}
	isHash := len(head) >= 32 && isHex(head)
	if len(head) < 4 || !isASCIILetter(head[0]) || !isASCIILetter(head[1]) || !isDigit(head[2]) || !isDigit(head[3]) || isHash {
		return ""
	}
	return head
}

// continuesIBAN reports whether t may be the next group. It may be on the next line only if the IBAN is still too short.
func (t *token) continuesIBAN(longEnough bool) bool {
	return t.alphanumeric() && (t.gap <= wide || t.gap == line && !longEnough) && (t.size() <= 4 || t.kind == number)
}

func mod97(remainder int, text string) int {
	for i := range len(text) {
		if c := text[i]; isDigit(c) {
			remainder = (remainder*10 + int(c-'0')) % 97
		} else {
			remainder = (remainder*100 + int(c|0x20-'a') + 10) % 97
		}
	}
	return remainder
}

package anonymize

import (
	"slices"
	"strings"

	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
)

const maxGroups = 19 // a card, digit by digit

// spacing is what may stand between the groups of one number.
type spacing bool

const (
	tight spacing = false // a space, or the usual marks
	loose spacing = true  // also several spaces, a line break and odd marks, which mostly stand between numbers
)

// digitGroups is a number as people write one: groups of digits, with marks or spaces between them.
type digitGroups struct {
	first, last int // tokens, with any plus sign, bracket and extension
	groups      int
	sizes       [maxGroups]int32
	ends        [maxGroups]int32 // the token of each group
	separators  [maxGroups]byte  // before each group
	digits      [32]byte         // the first of them
	length      int
	plus        bool
	brackets    bool
}

func (d *document) readNumber(i int, spaced spacing) digitGroups {
	n := digitGroups{first: i, last: i}
	if !d.at(i).hasDigit() {
		return n
	}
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
		n.sizes[n.groups], n.ends[n.groups], n.separators[n.groups] = int32(len(group)), int32(i), separator
		n.groups, n.length, n.last = n.groups+1, n.length+len(group), i
		if extended || n.groups == maxGroups || n.length > 24 {
			return n
		}
		if i, separator = d.nextGroup(i, spaced); separator == 0 || d.completes(&n, i, separator) {
			return n
		}
		n.brackets = n.brackets || separator == ')'
	}
}

// nextGroup returns the group of digits that follows token i in the same number, and what separates them.
func (d *document) nextGroup(i int, spaced spacing) (next int, separator byte) {
	widest := space
	if next, separator = i+1, ' '; spaced == loose {
		widest = line
	}
	for ; next < i+3 && d.at(next).gap <= widest; next++ {
		t := d.at(next)
		odd := t.isOddSeparator()
		if !t.isMark("-./()") && (!odd || spaced == tight) {
			break
		}
		if separator != ')' && !odd {
			separator = byte(t.char)
		}
	}
	t := d.at(next)
	switch {
	case t.taken || t.gap > widest || !d.isDigits(next),
		separator == '.' && t.gap != glued && spaced == tight,
		separator == '(' && d.at(next+1).char != ')',
		separator == ')' && d.at(i-1).char != '(' && d.at(i-1).char != '+',
		separator == ' ' && d.startsQuantity(next):
		return 0, 0
	}
	return next, separator
}

func (t *token) isOddSeparator() bool {
	return t.isMark("_*|~,") || t.char == '·' || t.char == '•' || t.char == '—' || t.char == '・' || t.hash == longVowel
}

// longVowel is the kana that Japanese keyboards give for a hyphen.
var longVowel = lexicon.Hash("ー")

// startsQuantity recognizes 10:30, 12,500 and "10 times".
func (d *document) startsQuantity(i int) bool {
	thousands := d.joined(i+1, ',') && d.at(i+2).kind == number && d.at(i+2).size() == 3
	return d.joined(i+1, ':') || thousands || d.at(i+1).is(measure) && d.at(i).size() <= 2
}

// completes reports whether n is whole before the group at next: a date, or a number that is grouped in another way.
func (d *document) completes(n *digitGroups, next int, separator byte) bool {
	last := n.groups - 1
	switch {
	case separator == '/':
		return n.length >= 7 && d.at(next).size() >= 3
	case separator == '(':
		return n.length >= 7
	case separator != ' ':
		return false
	case n.length >= 15:
		return d.at(next).size() != 3 && n.sizes[last] > 2
	case n.length >= 9:
		dateFollows := d.joined(next+1, '/') && d.at(next).size() != 4
		return n.sizes[last] >= 9 || dateFollows || n.separators[last] != ' ' && n.separators[last] != ')'
	}
	return n.isDate()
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

// dropGroup takes the last group off the number.
func (n *digitGroups) dropGroup() {
	n.groups--
	n.length, n.last = n.length-int(n.sizes[n.groups]), int(n.ends[n.groups-1])
}

// shaped reports whether the groups have exactly these sizes.
func (n *digitGroups) shaped(sizes ...int32) bool { return slices.Equal(n.sizes[:n.groups], sizes) }

func (n *digitGroups) startsWith(prefix string) bool { return string(n.digits[:len(prefix)]) == prefix }

func (n *digitGroups) endsWith(suffix string) bool {
	return string(n.digits[n.length-len(suffix):n.length]) == suffix
}

func (n *digitGroups) isDecimal() bool { return n.groups == 2 && n.separators[1] == '.' }

// isInThousands recognizes 12 500 000.
func (n *digitGroups) isInThousands() bool {
	return n.sizes[0] <= 3 && !slices.ContainsFunc(n.sizes[1:n.groups], func(size int32) bool { return size != 3 })
}

// yearAt reports whether the digits at offset could be a year of this century or the last.
func (n *digitGroups) yearAt(offset int) bool {
	century := string(n.digits[offset : offset+2])
	return century == "19" || century == "20"
}

func (n *digitGroups) isDate() bool {
	s := &n.sizes
	if n.groups != 3 || s[1] > 2 || n.plus || n.brackets {
		return false
	}
	return s[0] == 4 && s[2] <= 2 && n.yearAt(0) || s[0] <= 2 && s[2] == 4 && n.yearAt(int(s[0]+s[1]))
}

// isYears recognizes 2019-2020, and lists of years.
func (n *digitGroups) isYears() bool {
	for i := range min(n.groups, len(n.digits)/4) {
		if n.sizes[i] != 4 || !n.yearAt(4*i) {
			return false
		}
	}
	return n.groups > 1
}

func (n *digitGroups) passesLuhn() bool {
	sum := 0
	for i := range n.length {
		digit := int(n.digits[n.length-1-i]-'0') << (i % 2)
		sum += digit%10 + digit/10
	}
	return sum%10 == 0
}

// splitGlued cuts each token such as card4111 or 0147thanks into its words and numbers.
func (d *document) splitGlued() {
	tokens, copied := d.spare[:0], 0
	for i := range d.tokens {
		if t := &d.tokens[i]; t.kind == code && !t.taken {
			if parts, count := d.partsOf(t); count > 0 {
				tokens, copied = append(append(tokens, d.tokens[copied:i]...), parts[:count]...), i+1
			}
		}
	}
	if copied > 0 {
		d.tokens, d.spare = append(tokens, d.tokens[copied:]...), d.tokens
	}
}

// partsOf returns no parts for a code, whose letters are not words or whose numbers are short.
func (d *document) partsOf(t *token) (parts [4]token, found int) {
	longest := 0
	for start, end := t.start, t.start; start < t.end; start, found = end, found+1 {
		for end < t.end && isDigit(d.text[end]) == isDigit(d.text[start]) {
			end++
		}
		if found == len(parts) {
			return parts, 0
		}
		part := &parts[found]
		if *part = *t; found > 0 {
			part.start, part.gap = start, glued
		}
		if part.scanWord(d.text[:end]); part.kind == number {
			longest = max(longest, part.size())
			continue
		}
		part.cues = cueTable().of(part.hash)
		if d.cues |= part.cues; !part.is(labels|birthLabel) && (part.size() < 3 || part.shape > title) {
			return parts, 0
		}
	}
	return parts, found * count(longest >= 3+4*count(found > 2))
}

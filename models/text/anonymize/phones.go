package anonymize

import (
	"sync"

	"github.com/nyaruka/phonenumbers"
)

// nationalLengths has, for each country calling code, a bit for each length that libphonenumber allows after it.
// Whether a number is assigned is not asked: a mistyped one is still personal.
var nationalLengths = sync.OnceValue(func() *[1000]uint32 {
	var lengths [1000]uint32
	metadata, err := phonenumbers.MetadataCollection()
	if err != nil {
		panic(err) // the library has already decoded the same data when it started
	}
	for _, region := range metadata.GetMetadata() {
		for _, kind := range []*phonenumbers.PhoneNumberDesc{region.GetGeneralDesc(), region.GetMobile(), region.GetFixedLine()} {
			for _, length := range kind.GetPossibleLength() {
				lengths[region.GetCountryCode()] |= 1 << max(length, 0)
			}
		}
	}
	return &lengths
})

// isInternational reports whether digits are a country code and a number of a length possible there.
func isInternational(digits []byte) bool {
	country := 0
	for i, digit := range digits[:min(3, len(digits))] {
		country = country*10 + int(digit-'0')
		if lengths := nationalLengths()[country]; lengths != 0 {
			national := digits[i+1:]
			trunk := count(len(national) > 0 && national[0] == '0') // as in +44 (0)20
			return len(national) > trunk && digits[0] != '0' && lengths>>(len(national)-trunk)&1 != 0
		}
	}
	return false
}

// trimInternational gives back a last group that is too much for the country, as in "+65 6123 4567 10 times".
func (d *document) trimInternational(n *digitGroups) {
	last := n.groups - 1
	if n.length <= len(n.digits) && n.separators[last] == ' ' && n.sizes[last] <= 2 && n.sizes[last-1] > 2 && n.sizes[last-1] != 3 &&
		!isInternational(n.digits[:n.length]) && isInternational(n.digits[:n.length-int(n.sizes[last])]) {
		n.dropGroup()
	}
}

// isPhone judges a number that has neither a plus sign nor a label.
func (n *digitGroups) isPhone() bool {
	switch {
	case n.length < 7 || n.length > 15 || !n.hasPhoneSeparators():
		return false
	case n.groups == 1:
		return n.isUngroupedPhone()
	case n.brackets:
		return true
	case n.isDecimal(), n.shaped(5, 4), n.shaped(5, 3): // the last two are postcodes
		return false
	case n.hasTrunkPrefix():
		return n.length >= 8
	case n.isInThousands():
		return n.length >= 9 && n.separators[1] != '.' && !n.endsWith("000")
	case n.groups == 2:
		return n.isTwoGroupPhone()
	}
	return n.length >= 8 && (n.sizes[0] != 4 || !n.yearAt(0))
}

// hasTrunkPrefix recognizes the 0 with which national numbers start in most countries.
func (n *digitGroups) hasTrunkPrefix() bool { return n.digits[0] == '0' && n.sizes[0] > 1 }

func (n *digitGroups) isChineseMobile() bool {
	return n.length == 11 && n.digits[0] == '1' && n.digits[1] >= '3'
}

// hasPhoneSeparators rules out versions such as 10.0.22621, single digits after the area code, and fractions.
func (n *digitGroups) hasPhoneSeparators() bool {
	for i := 1; i < n.groups; i++ {
		version := n.separators[i] == '.' && !n.brackets && (n.sizes[i] == 1 || n.separators[i] != n.separators[1])
		if version || n.sizes[i] == 1 && i > 1 || n.separators[i] == '/' && !n.hasTrunkPrefix() {
			return false
		}
	}
	return true
}

func (n *digitGroups) isUngroupedPhone() bool {
	return n.hasTrunkPrefix() && n.length >= 9 || n.isChineseMobile() ||
		n.length >= 10 && !n.isMachineNumber() && (n.length == 10 || isInternational(n.digits[:n.length]))
}

func (n *digitGroups) isTwoGroupPhone() bool {
	roundRange := n.digits[n.sizes[0]-1] == '0' && n.endsWith("00") // 500-1000
	years := n.shaped(4, 4) && n.digits[0] == '1' && n.digits[4] <= '2' && n.separators[1] == '-'
	usual := n.shaped(3, 4) || n.shaped(4, 4) || n.length >= 9 && n.sizes[0] > 1 && n.sizes[1] > 4
	return usual && !roundRange && !years && !n.yearAt(0)
}

func (d *document) addExtension(n *digitGroups) {
	i := n.last + 1 + count(d.at(n.last+1).char == ',')
	t := d.at(i)
	switch {
	case t.gap > space:
	case t.kind == code && d.text[t.start]|0x20 == 'x' && t.size() <= 6:
		n.last = i
	case d.spells(i, "x", "ext", "extension", "转"):
		if i += 1 + count(d.at(i+1).isMark(".:")); d.at(i).kind == number {
			n.last = i
		}
	}
}

package anonymize

import (
	"strings"

	"github.com/sluiceml/sluice/models/anonymize/internal/lexicon"
)

const maxChineseAddressTokens = 30

// findChinese finds addresses by their house number, and names by the words before or after them. Without such a
// cue a name cannot be told from the words around it.
func (d *document) findChinese() {
	for i := range d.tokens {
		if t := &d.tokens[i]; t.kind == han && !t.taken && d.at(i+1).kind == number && strings.ContainsRune("路街道巷弄段村同区苑园厦", t.char) {
			d.chineseAddress(i)
		}
	}
	for i := range d.tokens {
		switch t := &d.tokens[i]; {
		case t.kind == word && t.is(nameLabel) && d.isLabel(i) && d.at(i+2).kind == han:
			d.labelledHanName(i + 2)
		case t.kind != han:
		case t.char == '様':
			d.japaneseName(i - 1)
		case t.is(hanAfterName) && d.nameBeforeTitle(i-2):
		case t.is(hanBeforeName):
			d.nameAfterCue(i)
		}
	}
}

func (d *document) chineseAddress(street int) {
	const counters = "号號弄巷栋幢座楼樓层室单元"
	last := street
	for d.at(last+1).hasDigit() && last < street+maxChineseAddressTokens {
		next := d.runEnd(last+1, "-") + 1
		if !strings.ContainsRune(counters, d.at(next).char) || d.at(next+1).char == '线' {
			if last > street && !d.at(last+1).taken {
				last = next - 1
			}
			break
		}
		last = next + count(strings.ContainsRune(counters, d.at(next+1).char))
		// The name of a building may stand between the house number and the floor.
		for j := last + 1; j < last+9 && d.isPlainHan(j); j++ {
			if d.at(j+1).hasDigit() && strings.ContainsRune(counters, d.at(j+2).char) {
				last = j
				break
			}
		}
	}
	if last == street {
		return
	}
	first := street
	for first > street-maxChineseAddressTokens && d.isPlainHan(first-1) && !d.endsGrammar(first-1) {
		first--
	}
	d.report(first, last, Address)
}

// isPlainHan reports whether token i is a free Chinese character that does not start a word of grammar.
func (d *document) isPlainHan(i int) bool {
	t := d.at(i)
	return t.kind == han && !t.taken && !t.is(hanGrammar) && d.pairCues(i)&hanGrammar == 0
}

func (d *document) endsGrammar(i int) bool { return d.pairCues(i-1)&hanGrammar != 0 }

// pairCues returns the cues of the two characters that start at token i.
func (d *document) pairCues(i int) cue {
	return cueTable().of(lexicon.Mix(d.at(i).hash, d.at(i+1).char))
}

// surnameSize is the number of characters in the surname that starts at token i.
func (d *document) surnameSize(i int) int {
	if d.at(i).taken {
		return 0
	}
	if d.pairCues(i)&hanSurname != 0 {
		return 2
	}
	return count(d.at(i).is(hanSurname))
}

// nameBeforeTitle finds the name that ends at token last, as in 王先生 and 李小明女士.
func (d *document) nameBeforeTitle(last int) bool {
	longest := 2
	if !strings.ContainsRune("先女小", d.at(last+1).char) { // other titles are also ordinary nouns
		if d.isPlainHan(last-1) && !d.at(last-1).is(hanBeforeName) && !strings.ContainsRune("找跟问给谢", d.at(last-1).char) {
			return false
		}
		longest = 0
	}
	found := -1
	for first := last; first >= last-longest && d.isPlainHan(first); first-- {
		if d.surnameSize(first) > 0 {
			found = first
		}
	}
	if found >= 0 {
		d.report(found, last, Person)
	}
	return found >= 0
}

// japaneseName takes the characters that end at token last, before a title. Kana or a mark shows where they start.
func (d *document) japaneseName(last int) {
	first := last
	for first > last-5 && d.at(first-1).kind == han {
		first--
	}
	if first < last && d.at(first-1).kind != han && d.at(last).kind == han && d.at(last).char != '客' {
		d.report(first, last, Person)
	}
}

// labelledHanName takes the characters after a label in another language, such as "Name:".
func (d *document) labelledHanName(first int) {
	last := first
	for last < first+5 && d.at(last+1).kind == han && d.at(last+1).gap <= space {
		last++
	}
	d.report(first, last, Person)
}

// nameAfterCue finds the name after 我叫 or 联系人:. After a weaker cue, such as 司机, it must also end clearly.
func (d *document) nameAfterCue(cueEnd int) {
	first := cueEnd + 1 + count(strings.ContainsRune(":是叫为", d.at(cueEnd+1).char))
	surname := d.surnameSize(first)
	sure := d.at(cueEnd).is(nameLabel)
	if isLabelled := sure && d.at(first-1).char == ':' && d.isPlainHan(first); surname == 0 && !isLabelled {
		return
	}
	surname = max(surname, 1)
	last := first + surname - 1
	for last < first+surname+1 && d.at(cueEnd).char != '姓' && d.isPlainHan(last+1) && d.at(last+1).gap == glued {
		last++
	}
	if sure && d.isPlainHan(first) || last > first && d.isPlainHan(first) && (!d.isPlainHan(last+1) || d.at(last+1).gap != glued) {
		d.report(first, last, Person)
	}
}

package anonymize

import (
	"strings"
	"unicode"

	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
)

const (
	secretLabels = passwordLabel | pinLabel | keyLabel
	fillers      = numberWord | secretLabels | filler
	secretReach  = 12  // tokens between a label and its secret
	maxValue     = 512 // tokens in a secret
	quoteMarks   = `"'` + "`"
)

// link is how firmly a value is tied to the label before it.
type link uint8

const (
	nearby   link = iota // the password of my router, Hunter22
	adjacent             // password hunter22
	stated               // my password is hunter22
	assigned             // password: hunter22
)

// findLabelledSecrets finds passwords, PINs, one-time codes and keys by the words around them.
func (d *document) findLabelledSecrets() {
	for i := range d.tokens {
		t := &d.tokens[i]
		if t.is(codeWord) {
			t.cues |= d.kindOfCode(i)
		}
		if d.at(i-1).is(oneTime) && d.spells(i, "phrase", "answer", "word", "words") {
			t.cues |= passwordLabel
		}
		if t.is(secretLabels) && !t.taken {
			d.secretAfter(i)
			d.secretBefore(i)
		}
		if d.cues&passwordLabel != 0 && t.gap != glued && !t.taken {
			d.passwordAnywhere(i)
		}
		if d.at(i-1).char == '-' && d.spells(i, "u", "user") {
			d.passwordOfCommand(i + 1)
		}
		if t.asked&secretLabels != 0 && !t.taken && (t.gap != glued || d.at(i-1).isMark(":?") || d.at(i-1).kind == han) {
			d.secretAnswer(i)
		}
	}
}

// kindOfCode tells a "verification code", and a bare "code is 123456", from an error code or a postcode.
func (d *document) kindOfCode(i int) cue {
	before := i - 1 - count(d.at(i-1).isMark("_-"))
	switch {
	case d.at(before).is(oneTime), d.at(i + 1).is(oneTime), d.at(i + 2).is(oneTime), d.at(i + 3).is(oneTime):
		return pinLabel
	case d.at(before).is(labels | promotion):
		return 0
	}
	for j := i + 1; j < i+secretReach/2 && !d.at(j).is(labels|promotion); j++ {
		if t := d.at(j); t.kind == number && d.readNumber(j, tight).length == 6 {
			return pinLabel
		}
	}
	return 0
}

// secretAfter tries each run of text in the rest of the label's sentence, or at the start of the next line.
func (d *document) secretAfter(label int) {
	kind, tie := d.at(label).cues, adjacent
	for i := label + 1; i < min(label+secretReach, len(d.tokens)); i++ {
		t, next := d.at(i), d.at(i+1)
		switch {
		case t.gap >= line && tie < stated && (i > label+1 || next.gap < line && next.gap != glued):
			return
		case t.isMark(":=") || t.char == '>' && t.gap == glued:
			tie = assigned
		case d.statesValue(i):
			tie = max(tie, stated)
		case d.isFiller(i, tie):
		case d.endsSearch(label, i, tie):
			return
		case d.continuesRun(i, tie):
			if t.kind == mark && !t.isMark(`,)"'`) { // password.txt, password/reset
				return
			}
		default:
			last, done := d.trySecret(i, kind, tie)
			if done {
				return
			}
			i, tie = max(i, last), nearby
		}
	}
}

// statesValue recognizes the link in "password is x" and "password - x".
func (d *document) statesValue(i int) bool {
	t, next := d.at(i), d.at(i+1)
	return t.is(copula) && (t.kind == han || next.gap != glued || next.isMark(":")) || t.char == '-' && t.gap != glued && next.gap != glued
}

// isFiller recognizes what may stand between a label and its secret: markup, and the words of "PIN number of my card".
func (d *document) isFiller(i int, tie link) bool {
	t, next := d.at(i), d.at(i+1)
	return t.isMark(quoteMarks+"*") && tie != assigned && next.kind == mark ||
		t.isMark("_-") && t.gap == glued && tie == adjacent ||
		t.is(fillers) && next.gap < line && (tie != assigned || next.gap != glued)
}

// endsSearch recognizes the end of the label's sentence, another thing's label, and the "pass" of a boarding pass.
func (d *document) endsSearch(label, i int, tie link) bool {
	t := d.at(i)
	endsSentence := t.isMark(".!?;") && d.at(i+1).gap != glued || t.char == '。'
	return !t.is(fillers) && (endsSentence || t.is(thingLabel) && tie != assigned || tie < stated && d.spells(label, "pass"))
}

// continuesRun reports whether token i is glued to the word before it, and so starts no value.
func (d *document) continuesRun(i int, tie link) bool {
	return d.at(i).gap == glued && tie < stated && d.at(i-1).inRun() && d.at(i).kind != han
}

// trySecret reports the value at token i if it is a secret. It returns the value's last token, and whether the search is over.
func (d *document) trySecret(i int, kind cue, tie link) (last int, done bool) {
	first, last := d.valueAt(i)
	if last >= first && d.isSecret(first, last, kind, tie) {
		d.report(first, d.secretEnd(last, kind, tie), Secret)
		return last, true
	}
	if t := d.at(i); tie != assigned || t.kind == mark || t.kind == han {
		return last, false
	}
	if end, found := d.passphrase(i, kind); found {
		d.report(i, end, Secret)
	}
	return last, true
}

// valueAt returns the quoted text, or else the run up to a space, that starts at token i.
func (d *document) valueAt(i int) (first, last int) {
	if quote := d.at(i); quote.isMark(quoteMarks) && d.at(i+1).gap == glued {
		for last = i + 1; last < i+maxRun && d.at(last+1).gap < line; last++ {
			if d.at(last+1).char == quote.char {
				return i + 1, last
			}
		}
		i++
	}
	for last = i - 1; last < i+maxValue && (last < i || d.at(last+1).gap == glued) && !d.endsValue(last+1); {
		last++
	}
	for last >= i && d.at(last).isMark(`.,;:)]}"'`) {
		last--
	}
	return i, last
}

// endsValue recognizes the start of another field, as in "&user=" and "</", and text that no password has.
func (d *document) endsValue(i int) bool {
	t, next := d.at(i), d.at(i+1)
	nextField := t.isMark("&;,") && next.kind == word && d.isLabel(i+1) || t.char == '<' && next.char == '/'
	otherScript := t.kind == han || t.char > '~' || t.kind == word && unspaced(firstRune(d.source(i, i)))
	return nextField || otherScript || t.kind == none || t.kind == placeholder
}

// isSecret is stricter about a value, the looser its tie to the label.
func (d *document) isSecret(first, last int, kind cue, tie link) bool {
	text := d.source(first, last)
	var words, numbers, codes, marks int
	for _, part := range d.tokens[first : last+1] {
		words, numbers, codes = words+count(part.kind == word), numbers+count(part.kind == number), codes+count(part.kind == code)
		marks += count(part.kind == mark && !part.isMark(`-/.'?!()`))
	}
	if d.at(first - 1).isMark(quoteMarks) {
		tie = min(tie+1, assigned)
	}
	isContact := strings.Contains(text, "://") || strings.Contains(text, "@") && d.at(last-1).char == '.' && d.at(last).kind == word
	switch {
	case words+numbers+codes == 0, d.at(first).kind == placeholder, isContact && (tie < assigned || kind&passwordLabel == 0):
		return false
	case words+codes == 0:
		return d.isSecretNumber(first, last, kind, tie)
	case kind&(passwordLabel|pinLabel) == 0:
		return isKey(d.at(first), len(text), codes > 0, tie)
	case tie < stated && d.spells(first-1, "on", "in", "from", "since", "after"): // on iPhone12
		return false
	case codes+numbers+marks > 0:
		return len(text) >= 6 || len(text) >= 3 && tie >= stated
	}
	return d.mayBeSecretWord(first, last, tie) && d.isSecretWord(first, last, kind, tie)
}

// isKey judges a value of size bytes that starts with token t, after a label such as "token" or "API key".
func isKey(t *token, size int, mixesDigits bool, tie link) bool {
	madeUp := mixesDigits || t.shape == camel && !t.ordinary()
	return madeUp && size >= max(16-4*int(tie), 6) || tie == assigned && size >= 8 && t.entry() == 0
}

// mayBeSecretWord rules out "expired", very short words, and the label of the next field.
func (d *document) mayBeSecretWord(first, last int, tie link) bool {
	isState := d.at(first).is(state) && first == last
	return !isState && len(d.source(first, last)) >= 4-count(tie == assigned) && !d.isLabel(last)
}

// isSecretWord judges a value of letters alone, by how rare it is and whether its clause ends with it.
func (d *document) isSecretWord(first, last int, kind cue, tie link) bool {
	text, t := d.source(first, last), d.at(first)
	alone := d.at(last+1).gap >= line || d.at(last+1).isMark(`.,;"')&<`) || d.spells(last+1, "and", "but")
	frequency := t.entry().Get(lexicon.Frequency)
	switch {
	case tie == assigned:
		return alone || frequency == 0
	case kind&passwordLabel == 0 || tie == nearby:
		return false
	case frequency == 0 || t.shape == camel && frequency < 3:
		return len(text) >= 8 || tie == stated && len(text) >= 6
	}
	participle := strings.HasSuffix(text, "ed") || strings.HasSuffix(text, "ing") || strings.HasSuffix(text, "ble")
	return tie == stated && alone && frequency <= 4 && !participle && first == last
}

func (d *document) isSecretNumber(first, last int, kind cue, tie link) bool {
	n := d.readNumber(first+count(d.at(first).kind == mark), tight)
	switch {
	case d.at(n.last).kind != number || d.isQuantity(&n) || n.isDate() || d.joined(n.last+1, ':'):
		return tie == assigned && kind&passwordLabel != 0
	case kind&(passwordLabel|pinLabel) == 0:
		return n.length >= 6 && tie >= stated
	case tie == nearby:
		return n.length >= 4 && n.length <= 8 && (n.length > 4 || !n.yearAt(0))
	}
	return n.length >= 3 && last >= first
}

// secretEnd takes in the further groups of a code, as in "738 291", and the further words of a passphrase.
func (d *document) secretEnd(last int, kind cue, tie link) int {
	if d.at(last).kind == number {
		return d.readNumber(last, tight).last
	}
	if end, found := d.passphrase(last, kind); found && tie == assigned {
		return end
	}
	return last
}

// passphrase recognizes a line with hardly any function words, as in "correct horse battery staple".
func (d *document) passphrase(first int, kind cue) (last int, found bool) {
	common := 0
	for last = first; last < first+maxRun && d.at(last).kind == word; last++ {
		common += count(d.at(last).entry().Get(lexicon.Frequency) == 7)
		if next := d.at(last + 1); next.gap >= line || next.char == '.' {
			return last, kind&passwordLabel != 0 && last >= first+2 && 6*common < last-first && !d.at(last).is(state)
		}
	}
	return 0, false
}

// secretBefore finds the value in "738291 is your verification code" and "I use hunter22 as my password".
func (d *document) secretBefore(label int) {
	kind := d.at(label).cues & (passwordLabel | pinLabel)
	for i := label - 2; kind != 0 && i > label-secretReach/2 && d.at(i).kind == word && d.at(i+1).gap < line; i-- {
		if !d.at(i).is(copula) && !d.spells(i, "as", "als", "como", "comme") || d.spells(i, "to") || !d.at(i+1).is(filler|request) {
			continue
		}
		start := i - 1
		for start > i-maxRun && d.at(start).gap == glued {
			start--
		}
		first, last := d.valueAt(start)
		tie := nearby
		if first > start { // quoted
			tie = stated
		}
		if last >= first && !d.at(first).taken && d.isSecret(first, last, kind, tie) {
			d.report(first, last, Secret)
		}
	}
}

// passwordAnywhere finds what meets the usual rules for a password, such as Autumn2031!, in a text that speaks of one.
func (d *document) passwordAnywhere(i int) {
	first, last := d.valueAt(i)
	if last < first || d.isThingsNumber(first) {
		return
	}
	text := d.source(first, last)
	mixedCase := strings.ContainsFunc(text, unicode.IsLower) && strings.ContainsFunc(text, unicode.IsUpper)
	mixed := mixedCase && strings.ContainsAny(text, "0123456789")
	if mixed && len(text) >= 8 && !strings.ContainsAny(text, `/\=:.`) && d.isSecret(first, last, passwordLabel, nearby) {
		d.report(first, last, Secret)
	}
}

// passwordOfCommand finds the password in "curl -u ann:hunter22".
func (d *document) passwordOfCommand(user int) {
	if colon := d.runEnd(user, "._-@") + 1; d.at(user).inRun() && d.joined(colon, ':') {
		if first, last := d.valueAt(colon + 1); last >= first {
			d.report(first, last, Secret)
		}
	}
}

// secretAnswer judges a value that stands soon after a question for a secret.
func (d *document) secretAnswer(i int) {
	first, last := d.valueAt(i)
	tie, before := nearby, d.at(i-1)
	introduced := before.char == ':' || before.is(copula) || d.at(i).gap >= line
	if introduced && (d.at(last+1).gap >= line || d.at(last+1).char == '.') {
		tie = stated
	}
	if last >= first && d.isSecret(first, last, d.at(i).asked, tie) {
		d.report(first, d.secretEnd(last, 0, tie), Secret)
	}
}

package anonymize

import (
	"net/netip"
	"strings"

	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
)

// maxRun is the most tokens in a mailbox name, a host name or a code.
const maxRun = 40

// findContacts finds email addresses, URLs, network addresses, and handles.
func (d *document) findContacts() {
	for i := range d.tokens {
		if t := &d.tokens[i]; t.char == '@' {
			d.atSign(i)
		} else if t.size() == 2 && d.spells(i, "at") {
			d.spelledEmail(i)
		}
	}
	for i := 0; i < len(d.tokens); i++ {
		t, next := &d.tokens[i], d.at(i+1)
		if t.taken || t.kind == mark {
			continue
		}
		if t.kind != han && next.gap == glued && next.isMark(".:-/") && !d.joined(i-1, '.') {
			if last, label := d.networkName(i); label != "" {
				d.report(i, last, label)
				i = last
				continue
			}
		}
		d.findHandle(i)
	}
}

// findHandle finds a user's name at token i, or one that token i introduces.
func (d *document) findHandle(i int) {
	switch t := d.at(i); {
	case d.isHomeFolder(i):
		d.report(i+2, d.runEnd(i+2, "._-"), Handle)
	case d.spells(i, "publickey", "password") && d.spells(i+1, "for") && d.spells(i+3, "from") && !d.at(i+2).ordinary():
		d.report(i+2, i+2, Handle) // as sshd logs it
	case t.is(userLabel):
		d.userName(i)
	case t.asked&userLabel != 0 && t.inRun() && (t.kind == code || t.kind == word && t.entry() == 0 || d.joined(i+1, '_')):
		d.report(i, d.runEnd(i, "._-"), Handle)
	}
}

// isHomeFolder recognizes the folder that holds each user's own, as in /home/ann and C:\Users\ann.
func (d *document) isHomeFolder(i int) bool {
	owner := d.at(i + 2)
	return d.at(i+1).isMark(`/\`) && d.at(i-1).char == d.at(i+1).char && d.spells(i, "home", "users") &&
		owner.gap == glued && (owner.kind == word || owner.kind == code) && !owner.ordinary() && !owner.is(brand)
}

// inRun leaves out the words of scripts that have no spaces, which touch whatever stands beside them.
func (t *token) inRun() bool { return t.hasDigit() || t.kind == word && t.shape != caseless }

// runEnd returns the last letter or digit token of the unbroken run that starts at first and has only these marks.
func (d *document) runEnd(first int, marks string) int {
	last := first
	for i := first + 1; i < first+maxRun && d.at(i).gap == glued; i++ {
		if t := d.at(i); t.inRun() {
			last = i
		} else if !t.isMark(marks) {
			break
		}
	}
	return last
}

// runStart is runEnd backwards.
func (d *document) runStart(last int, marks string) int {
	first := last
	for i := last - 1; i > last-maxRun && d.at(i+1).gap == glued; i-- {
		if t := d.at(i); t.inRun() {
			first = i
		} else if !t.isMark(marks) {
			break
		}
	}
	return first
}

// fileExtensions tell icon@2x.png from an email address.
var fileExtensions = []string{"png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "ico", "ttf", "woff", "pdf", "js", "css"}

func (d *document) atSign(at int) {
	before, after := d.at(at-1), d.at(at+1)
	if !after.alphanumeric() && after.char != '_' {
		return
	}
	touches := d.at(at).gap == glued && (before.alphanumeric() || before.char == '_')
	host := d.runEnd(at+1, ".-")
	dotted := strings.Contains(d.source(at+1, host), ".") && d.at(host).kind == word
	switch {
	case dotted && d.spells(host, fileExtensions...):
	case touches && after.gap == glued && (dotted || after.kind == word && !after.ordinary() && before.size() > 1),
		before.alphanumeric() && after.gap == space && dotted && d.at(host).is(topDomain):
		d.reportEmail(d.runStart(at-1, "._-+%'"), at, host)
	case !touches:
		d.findMention(at)
	}
}

// findMention finds @ann_b, and the "@ ann _ b" of tokenized text.
func (d *document) findMention(at int) {
	after, last := d.at(at+1), at+1
	if after.gap == space && d.isMention(last) {
		for d.at(last+1).char == '_' && d.at(last+2).alphanumeric() && last < at+maxRun {
			last += 2
		}
		d.report(at, last, Handle)
		return
	}
	last = d.runEnd(last, "._-")
	keyword := d.spells(at+1, "override", "param", "return", "import", "media", "test", "deprecated", "here", "channel", "all", "home")
	if after.gap == glued && (after.size() > 1 || last > at+1) && !isDigit(d.text[after.start]) && !keyword && !d.joined(last+1, '/') {
		d.report(at, last, Handle)
	}
}

// isMention tells "@ annb92" from "@ home" and "@ 5pm".
func (d *document) isMention(i int) bool {
	t := d.at(i)
	madeUp := t.kind == code && isASCIILetter(d.text[t.start]) || t.kind == word && t.ascii && !t.ordinary() && t.entry()&lexicon.Place == 0
	return t.size() > 2 && !t.is(brand) && (madeUp || d.at(i+1).char == '_')
}

func (d *document) reportEmail(first, at, last int) {
	d.report(first, last, Email)
	for i := first; i < at; i++ {
		if t := d.at(i); t.kind == word && t.size() > 3 && !t.ordinary() && !t.is(brand) {
			d.rememberName(t)
		}
	}
}

// spelledEmail finds "ann at example dot com" and "ann [at] example.com".
func (d *document) spelledEmail(at int) {
	brackets := count(d.at(at-1).isMark("[(") && d.at(at+1).isMark("])"))
	mailbox, last, spelled := at-1-brackets, at+1+brackets, brackets > 0
	if !d.at(mailbox).alphanumeric() || !d.at(last).alphanumeric() {
		return
	}
	host := last
	for range 4 {
		last = d.runEnd(last, ".-")
		brackets = count(d.at(last + 1).isMark("[("))
		if !d.spells(last+1+brackets, "dot") || !d.at(last+2+2*brackets).alphanumeric() {
			break
		}
		last, spelled = last+2+2*brackets, true
	}
	if last > host && d.at(last).is(topDomain) && (spelled || d.spells(host, "gmail", "hotmail", "yahoo", "outlook")) {
		first := d.runStart(mailbox, "._-")
		if d.spells(first-1, "dot") && d.at(first-2).alphanumeric() {
			first -= 2
		}
		d.reportEmail(first, at, last)
	}
}

// networkName recognizes a URL, an IP or hardware address, or a Reddit name that starts at token i.
func (d *document) networkName(i int) (last int, label string) {
	t := d.at(i)
	switch {
	case strings.HasPrefix(d.text[t.end:], "://"), d.spells(i, "www") && d.joined(i+1, '.'):
		return d.urlEnd(i), URL
	case d.spells(i, "u") && d.joined(i+1, '/') && d.at(i+2).alphanumeric() && d.at(i+2).size() > 2:
		return d.runEnd(i+2, "_-"), Handle
	case d.spells(i, "t", "m") && d.joined(i+1, '.') && d.spells(i+2, "me") && d.joined(i+3, '/'):
		return d.urlEnd(i), URL
	case t.size() <= 4:
		if last, found := d.ipEnd(i); found {
			return last, IP
		}
	}
	return d.dottedName(i)
}

// dottedName recognizes example.com/help, example.co.nz and the login a.kowalska.
func (d *document) dottedName(first int) (last int, label string) {
	last = d.runEnd(first, ".-")
	t, ending := d.at(first), d.at(last)
	hasPath := d.joined(last+1, '/') && d.at(last+2).alphanumeric()
	switch {
	case d.joined(first-1, '-') || last == first || ending.kind != word || d.at(last-1).char != '.' || ending.shape == title:
	case last == first+2 && isLogin(t, ending):
		return last, Handle
	case hasPath && (ending.is(topDomain) || ending.size() == 2 && !d.joined(first-1, '/')):
		return d.urlEnd(first), URL
	case d.isHostName(first, last):
		return last, URL
	}
	return 0, ""
}

func isLogin(given, surname *token) bool {
	return (given.size() == 1 || given.entry().IsName()) && surname.shape == lower && surname.size() > 3 && surname.entry().IsName()
}

func (d *document) isHostName(first, last int) bool {
	t, ending := d.at(first), d.at(last)
	countryEnding := d.at(last-2).is(topDomain) && ending.size() == 2 && last > first+2
	return countryEnding || ending.is(topDomain) && !t.is(brand) && t.size() > 1 && ending.shape == lower
}

// urlEnd runs to the next space, and gives back the punctuation of the sentence.
func (d *document) urlEnd(first int) int {
	last := first
	for i := first + 1; d.at(i).gap == glued; i++ {
		t := d.at(i)
		if t.kind == han || t.kind == placeholder || t.char > '~' || t.isMark(`<>"`) {
			break
		}
		if t.alphanumeric() || t.isMark("/=_") {
			last = i
		}
	}
	return last
}

func (d *document) ipEnd(first int) (last int, found bool) {
	if d.at(first).kind == number && d.joined(first+1, '.') {
		last = d.runEnd(first, ".")
		if last != first+6 || d.followsProduct(first) {
			return 0, false
		}
		address, err := netip.ParseAddr(d.source(first, last))
		return last, err == nil && !address.IsLoopback() && !address.IsUnspecified()
	}
	afterPair := d.at(first-2).alphanumeric() && d.at(first-2).size() <= 2 && isHex(d.source(first-2, first-2))
	within := d.at(first).gap == glued && d.at(first-1).isMark(":-") && afterPair
	if within || !isHex(d.source(first, first)) {
		return 0, false
	}
	last = d.runEnd(first, ":-")
	text := d.source(first, last)
	if len(text) == 17 && last == first+10 && isHex(text[15:]) && strings.Count(text, text[2:3]) == 5 {
		return last, true // a hardware address
	}
	if strings.Count(text, ":") != 7 && !strings.Contains(text, "::") || !strings.ContainsAny(text, "0123456789") {
		return 0, false
	}
	_, err := netip.ParseAddr(text)
	return last, err == nil
}

func isHex(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'f') })
}

// userName finds the value after a label such as "username:" or "my login is".
func (d *document) userName(label int) {
	first, assigned := d.userNameStart(label)
	value := d.at(first)
	touches := value.gap == glued && d.at(label).kind != han
	if !value.alphanumeric() || value.taken || !assigned && (value.gap >= line || touches) {
		return
	}
	last := d.runEnd(first, `._-#\`)
	if d.joined(last+1, ':') && d.at(last+2).kind == word { // live:ann.b
		last = d.runEnd(last+2, "._-")
	}
	madeUp := value.kind == code || last > first && d.at(first+1).char != '-'
	entry := value.entry()
	introduced := assigned || d.spells(label, "user", "username", "login") && (entry == 0 || entry.IsName())
	if value.kind != number && !d.isLabel(last) && (madeUp || value.isRareWord() && introduced) {
		d.report(first, last, Handle)
	}
}

func (t *token) isRareWord() bool {
	return t.shape == lower && t.size() > 3 && !t.is(brand) && !t.entry().IsOrdinary()
}

// userNameStart skips the words and marks after a label, and reports whether they assign a value.
func (d *document) userNameStart(label int) (first int, assigned bool) {
	for first = label + 1; first < label+5; first++ {
		if t := d.at(first); t.isMark(":=|") || t.is(copula) {
			assigned = true
		} else if !t.isMark(`"'`) && !t.is(numberWord) && !d.spells(first, "name", "id", "handle") {
			break
		}
	}
	return first, assigned
}

// followsProduct reports whether the number at token i is a version, as in Chrome/120.0.0.0 or "build 1.2.3.4".
func (d *document) followsProduct(i int) bool {
	return d.joined(i-1, '/') && d.at(i-2).kind == word && d.at(i-2).shape != lower ||
		d.spells(i-1, "version", "v", "build", "firmware", "release", "section")
}

package anonymize

import "github.com/sluiceml/sluice/models/anonymize/internal/lexicon"

// A run of words is a name if its evidence adds up to nameThreshold: that of its best word (by lists, spelling and
// capitals), of the words fitting together, and of what stands before and after it.
const (
	nameThreshold = 5
	maxNameWords  = 5
	notAName      = -3
	listedName    = lexicon.Given | lexicon.Surname
	usage         = lexicon.Personal | lexicon.VeryPersonal | lexicon.Impersonal
)

func (d *document) findNames() {
	lastName := -10
	for i := 0; i < len(d.tokens); i++ {
		t := &d.tokens[i]
		// Most tokens leave here.
		if t.kind != word || t.taken || t.shape == lower && d.isPlainWord(i) {
			continue
		}
		if t.is(particle) && d.at(i+1).is(particle) && d.at(i+2).is(particle) { // no name has so many
			continue
		}
		before := d.evidenceBefore(i, lastName)
		if !d.startsName(i, before) {
			continue
		}
		run := d.readName(i, before)
		if before < 0 && run.words > 1 {
			before /= 2
		}
		if before < 3 && run.words <= 2 && (d.isPlacePair(i) && !t.in(lexicon.CommonGiven) || run.words == 1 && d.isPlacePair(i-1)) {
			continue
		}
		if run.evidence+before+d.evidenceAfter(run) >= nameThreshold {
			d.reportName(run)
			i, lastName = run.last, run.last
		}
	}
	if len(d.names) > 0 {
		d.findRepeatedNames()
	}
}

// isPlainWord reports whether word i, which is in lower case, starts no name whatever its context.
func (d *document) isPlainWord(i int) bool {
	t := d.at(i)
	if t.is(function) || !t.in(lexicon.Basic|lexicon.Common) {
		return t.is(function)
	}
	return !t.in(listedName) || !t.in(lexicon.Given|lexicon.Personal) && d.at(i-1).is(determiner|linking|locative)
}

// nameRun is a candidate for a name.
type nameRun struct {
	first, last int
	words       int // not counting initials and particles
	evidence    int
}

func (d *document) reportName(run nameRun) {
	suffix := count(d.spells(run.last+1, "jr", "sr", "ii", "iii", "md", "phd", "dds") && d.at(run.last+1).gap == space)
	d.report(run.first, run.last+suffix, Person)
	for i := run.first; i <= run.last; i++ {
		if t := d.at(i); t.kind == word && t.size() > 2 && !t.is(particle|function) {
			d.rememberName(t)
		}
	}
}

func (d *document) rememberName(t *token) {
	if d.names == nil {
		d.names = map[uint64]bool{}
	}
	d.names[t.hash] = true
}

// findRepeatedNames finds the other mentions of a name that one good context gave away.
func (d *document) findRepeatedNames() {
	for i := range d.tokens {
		t := &d.tokens[i]
		if t.kind == word && !t.taken && !t.allowed && (!t.ordinary() || t.shape == title && !d.startsSentence(i) && !d.at(i-1).is(determiner)) && d.names[t.hash] {
			run := d.readName(i, 0)
			d.report(run.first, run.last, Person)
		}
	}
}

// listEvidence is what a word says by itself, whatever its case.
func (d *document) listEvidence(i int) int {
	t := d.at(i)
	commonGiven := t.in(lexicon.CommonGiven)
	switch {
	case t.is(function), t.is(institution|streetType) && !t.in(lexicon.CommonSurname|lexicon.CommonGiven):
		return notAName
	case t.is(brand | calendar | people), t.is(everyday) && d.at(i+1).is(calendar|brand):
		return 2*count(commonGiven) - 1
	case t.is(everyday) || t.in(lexicon.Basic):
		if commonGiven && !d.spells(i, "will") {
			return 2 + count(t.in(lexicon.VeryPersonal))
		}
		return notAName*count(!t.in(listedName)) - count(t.in(listedName) && !t.in(lexicon.Given|lexicon.CommonSurname))
	case t.in(lexicon.Common) || t.in(lexicon.Foreign) && !commonGiven:
		if !t.in(listedName) {
			return notAName * count(t.in(lexicon.Common))
		}
		return 1 + 2*count(commonGiven) + count(!t.in(lexicon.Common) && t.in(lexicon.Given)) + count(t.in(lexicon.VeryPersonal))
	case commonGiven:
		return 5 - 2*count(t.in(lexicon.Place)) - count(t.size() <= 2)
	case t.in(lexicon.Place):
		return count(t.in(lexicon.CommonSurname)) + count(t.in(listedName)) + count(t.in(lexicon.Given)) + count(t.in(lexicon.Personal))
	case t.in(listedName):
		used := count(t.in(lexicon.VeryPersonal))*(1+count(t.shape == lower && t.size() > 5)) + count(t.in(lexicon.Personal) && t.in(lexicon.Given)) - count(t.in(lexicon.Impersonal))
		return min(5, 3+count(t.in(lexicon.Given))+used) - count(t.in(lexicon.Rare)) - count(t.size() <= 3) - count(t.size() <= 2)
	case t.in(lexicon.Rare):
		return -1
	case t.in(lexicon.Impersonal) && (t.shape != title || !t.in(lexicon.Proper)):
		return count(t.shape == title)
	case t.shape == caseless || t.size() <= 3:
		return 1
	}
	odds := lexicon.NameOdds(d.source(i, i))
	if t.shape == title { // what is not a misspelling is likelier to be a name
		odds += 1.25
	}
	return count(odds > -2.5) + count(odds > -0.5) + count(odds > 1.5 && !t.in(lexicon.Impersonal))
}

// caseEvidence is what the capitals of a word say, in this place and in this text.
func (d *document) caseEvidence(i int) int {
	switch t := d.at(i); {
	case t.shape == lower && d.style.foreign():
		return -2 + count(t.in(lexicon.Given))
	case t.shape == lower:
		return -count(!t.in(lexicon.CommonGiven) && (!d.style.uncased() || !t.in(listedName)))
	case t.shape == upper && !d.style.shouting():
		return -count(!t.in(lexicon.CommonGiven)) * (1 + 2*count(t.size() <= 4))
	case t.shape == camel && !d.isCamelName(i):
		return notAName
	case t.shape == upper || t.shape == caseless:
		return 0
	case d.startsSentence(i) || d.style.german >= 2:
		return count((!t.ordinary() || t.in(lexicon.CommonGiven)) && (d.style.german < 2 || t.in(listedName)))
	}
	return 2
}

// isCamelName tells McKay and O'Neil from PayPal.
func (d *document) isCamelName(i int) bool {
	name := d.source(i, i)
	return d.at(i).in(listedName) || len(name) > 3 && (name[:2] == "Mc" || name[:3] == "Mac" && !d.at(i).is(brand) || name[1] == '\'')
}

func (d *document) isInitial(i int) bool {
	t := d.at(i)
	return t.kind == word && !t.taken && (t.size() == 1 || t.size() == 2 && d.text[t.start] >= 0xC0) && !d.joined(i-1, '\'')
}

func (d *document) startsName(i, before int) bool {
	t := d.at(i)
	switch {
	case t.allowed || t.is(addressee) || t.is(honorific|greeting) && (!t.in(listedName) || before < strongCue) || t.is(politeWord|role|signOff|nameLabel) && before < strongCue:
		return false
	case d.isLabel(i) && t.is(labels|addressLabel) && !t.in(lexicon.Given):
		return false
	case d.isInitial(i):
		return t.shape == title && (d.at(i+1).char == '.' && !d.joined(i-1, '.') || !t.is(function) && t.gap != glued && d.at(i+1).shape == title && d.at(i+1).in(lexicon.VeryPersonal) || before >= strongCue && (!t.is(function) || d.at(i+1).capitalized()))
	case t.is(function): // Do, So and He are also surnames
		return before >= strongCue && t.shape == title && t.in(listedName) && t.size() <= 3
	}
	least := count(before < 3 && t.in(lexicon.Basic) && !t.in(lexicon.Given) && d.at(i+1).ordinary()) // Good Faith, but Park Ji-woo
	if before < strongCue && !t.is(particle) && d.listEvidence(i) < least && (t.in(lexicon.Basic|lexicon.Common|lexicon.Rare) || t.is(brand)) {
		return t.shape == title && t.in(listedName) && d.at(i+1).shape == title && d.joined(i+2, '-') && !d.at(i+3).ordinary() // Park Min-jun
	}
	return !d.joined(i-1, '_') && !d.joined(i-1, '\'') || before > 0
}

// readName reads the longest run from token first whose words could be one name.
func (d *document) readName(first, before int) nameRun {
	run := nameRun{first: first, last: first, evidence: notAName}
	best, fit, initials := notAName, 0, 0
	for i, previous := first, -1; i >= 0 && run.words < maxNameWords && i < first+4*maxNameWords; i = d.nextNameWord(i, first) {
		if d.isInitial(i) {
			initials += count(d.at(i).shape == title || best >= 3 && !d.at(i).is(function))
			if run.words > 0 && d.at(i).shape == title && (!d.at(i).is(function) || d.at(i+1).char == '.' && d.spells(i, "a")) {
				run.last = i
			}
			continue
		}
		if d.at(i).is(particle) && d.nextNameWord(i, first) >= 0 && (previous >= 0 || !d.at(i).in(lexicon.Given)) {
			continue
		}
		lists := d.listEvidence(i)
		if previous >= 0 {
			together := d.fit(previous, i, lists, before)
			if together < 0 {
				break
			}
			fit = max(fit, together)
		} else if before >= strongCue && d.at(i).shape == title && !d.at(i).is(brand) {
			lists = max(lists, -1)
		}
		best = max(best, lists+d.caseEvidence(i))
		if before >= strongCue && !d.at(i).ordinary() && !d.at(i).is(brand) {
			best = max(best, -1)
		}
		run.last, run.words, previous = i, run.words+1, i
	}
	if run.words > 0 {
		run.evidence = best + fit + 2*count(initials > 0 && (run.words > 1 || !d.at(run.last).in(lexicon.Basic)))
	}
	return run
}

// nextNameWord returns the word after token i that could continue the name that starts at first, or -1.
func (d *document) nextNameWord(i, first int) int {
	next := i + 1
	listing := (d.joined(next, '/') || d.joined(next, ',') && d.at(i).shape == upper) && i == first && d.at(i).shape == d.at(next+1).shape && d.at(i).capitalized() && d.isGivenName(next+1) // SMITH/JOHN
	if listing || d.joined(next, '-') || d.isInitial(i) && d.at(next).char == '.' {
		next++
	}
	t, head := d.at(next), d.at(first)
	switch {
	case t.kind != word || t.taken || t.allowed || t.gap > space && (t.gap != wide || !t.in(listedName)):
		return -1
	case t.is(particle) && t.is(locative) && t.shape == lower && d.style.foreign(): // "di" is Indonesian for "at"
		return -1
	case d.isInitial(next) || t.is(particle):
		return next
	case t.is(function|honorific) && (t.shape != title || !t.in(listedName) || t.size() > 3 || d.at(next+1).shape == lower),
		d.isLabel(next) && t.ordinary(),
		head.capitalized() && t.shape == lower && t.gap != glued && (t.ordinary() || !t.in(listedName)),
		head.shape == lower && !head.is(particle) && t.shape != lower:
		return -1
	}
	return next
}

// fit is the evidence that word i gives by following word previous, or -1 if it is no part of the same name.
func (d *document) fit(previous, i, lists, before int) int {
	p, t := d.at(previous), d.at(i)
	cased := t.capitalized() && !d.style.shouting()
	given := p.in(lexicon.Given) && (!p.ordinary() || p.in(lexicon.CommonGiven)) && !p.is(calendar|people)
	switch {
	case d.at(i - 1).isMark("/,"):
		return 2
	case t.gap == glued && cased == p.capitalized() && !t.ordinary(), t.gap == glued && p.shape == title && t.size() <= 4 && !t.in(lexicon.Basic):
		return count(cased) // Lloyd-Webber, Min-jun
	case t.shape == lower && !t.in(listedName) && (d.style.foreign() || !given && before < 3 && !p.in(listedName)):
		return -1
	case t.is(institution|role|labels|nameLabel|calendar|signOff) && !t.in(lexicon.CommonSurname), t.shape == camel && !d.isCamelName(i):
		return -1
	case t.ordinary() && !cased:
		if (t.in(lexicon.CommonSurname|lexicon.CommonGiven) || t.in(lexicon.VeryPersonal) && t.in(listedName)) && (given || before >= strongCue) && !t.is(personVerb|auxiliary|contactVerb) {
			return 2 - count(p.in(lexicon.Basic) && t.in(lexicon.Basic))
		}
		return count(!t.in(lexicon.Basic|lexicon.Common) && t.in(listedName))*2 - 1
	case lists == notAName && t.in(lexicon.CommonSurname) && given:
		return 2
	case lists == notAName:
		// A dictionary word is taken for a surname only straight after a sure given name, and at the end.
		return count((given && !p.ordinary() || before >= strongCue) && d.at(i+1).shape != title && d.at(previous-1).shape != title || t.gap == glued) - 1
	case t.in(lexicon.Rare) && !t.in(listedName) && !cased, t.shape == upper && p.shape != upper && t.size() <= 3 && !t.in(listedName):
		return -1
	case t.ordinary() && !given && p.in(lexicon.Given) && t.in(lexicon.CommonSurname):
		return 3
	case t.ordinary():
		return count(!p.ordinary()) + 2*count(given) + count(t.in(lexicon.CommonSurname) && given)
	case p.ordinary() && !given:
		return count(cased && p.in(listedName))*2 - count(!cased && before < strongCue)
	case t.is(brand|people) || p.is(brand|people):
		return 2 * count(given)
	}
	return 1 + count(cased || lists >= 2) + count(given) + count(cased && d.startsSentence(previous))
}

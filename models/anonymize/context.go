package anonymize

import (
	"strings"

	"github.com/sluiceml/sluice/models/anonymize/internal/lexicon"
)

// strongCue is the evidence of a title or of "my name is", after which even a dictionary word is a name.
const strongCue = 5

// evidenceBefore is what the words before token i say for a name starting there. The previous name ended at lastName.
func (d *document) evidenceBefore(i, lastName int) int {
	j, marks, newLine := i-1, "", d.at(i).gap >= line
	for ; j > i-5 && d.at(j).kind == mark; j-- {
		newLine = newLine || d.at(j).gap >= line
		if d.at(j).isMark(":=,.!?-") {
			marks = d.source(j, j)
		} else if d.at(j).char == '|' {
			marks = ":"
		}
	}
	t := d.at(j)
	direct := marks == "" && !newLine
	switch {
	case t.kind == han:
		return 3 * count(t.is(hanBeforeName))
	case t.is(honorific) && !newLine && (marks == "" || marks == ".") && (d.at(j-1).kind != number || t.shape == title) && !t.taken:
		return 6 - 2*count(d.at(i).shape == lower && t.size() <= 3 && !d.spells(j, "mr", "mrs", "dr", "pak", "ibu", "bu")) - 3*count(t.shape == upper && d.at(i).shape != upper && d.at(i).size() > 1)
	case marks == "?" && t.is(nameLabel):
		return 3 * count(d.labelsName(j))
	case marks == ":" || marks == "=":
		return d.labelEvidence(j)
	case t.is(signOff) && (newLine || marks == "," || marks == "-"), newLine && d.spells(j, "you") && d.spells(j-1, "thank"), newLine && d.spells(j, "saya", "kami"):
		return 4 + count(d.standsAlone(i)) - 2*count(d.at(i).in(lexicon.Basic) && !d.at(i).in(listedName))
	case newLine:
		return (3 + count(d.at(i-2).char == '-')) * count(d.at(i-1).char == '-' && d.at(i+1).gap >= line)
	case t.is(greeting|signOff) && marks != "." && marks != "?" && marks != "!", d.spells(j, "you") && d.spells(j-1, "thank") && marks != ".":
		return 3 + max(count(d.spells(j, "dear")), 2*count(d.standsAlone(i))) - 2*count(d.spells(j, "best", "love", "yours", "truly"))
	case lastName == j && (marks == "," || direct), direct && d.spells(j, "and", "or", "dan") && lastName >= j-2:
		return 2
	case t.is(role) && (direct || marks == ","):
		return 3 - count(!direct) - 2*count(d.at(i).ordinary() && !d.at(i).in(lexicon.CommonGiven))
	case !direct:
		// Someone is addressed at the end of a sentence, or signs after a dash.
		return count(marks == "," && d.at(i+1).isMark(".!?")) + 2*count(d.at(i-1).char == '-' && d.at(i-1).gap != glued && d.at(i+1).gap >= line)
	}
	return d.phraseEvidence(j, i)
}

// standsAlone reports whether token i is an uncommon word with a capital, at the end of a phrase.
func (d *document) standsAlone(i int) bool {
	t, next := d.at(i), d.at(i+1)
	return t.shape == title && !t.in(lexicon.Basic) && !t.is(everyday|brand|calendar|people) && (next.gap >= line || next.isMark(",!"))
}

// labelEvidence is what the label that ends at token j says of its value.
func (d *document) labelEvidence(j int) int {
	t := d.at(j)
	switch {
	case d.labelsName(j):
		return 6
	case t.is(fieldLabel | role | greeting | signOff):
		return 3
	case t.is(thingLabel | addressLabel | institution | nameLabel):
		return -2
	}
	return 0
}

// labelsName tells "last name" and "firstName" from "file name".
func (d *document) labelsName(j int) bool {
	t, owner := d.at(j), d.at(j-1-count(d.at(j-1).isMark("_-")))
	if !t.is(nameLabel) {
		return d.at(j-1).is(nameLabel) && d.spells(j, "saya", "lengkap", "completo") || d.spells(j, "customername", "givenname", "familyname", "displayname")
	}
	return t.gap >= line || !owner.is(thingLabel|institution|addressLabel) || owner.is(role)
}

// phraseEvidence is what word j says of word i, which follows it in the same phrase.
func (d *document) phraseEvidence(j, i int) int {
	t := d.at(j)
	copula := d.spells(j, "is", "was", "s", "ist", "es", "est", "é", "adalah")
	subject := j - 1 - count(d.spells(j, "s"))
	switch {
	case copula && d.labelsName(subject), d.labelsName(j) && !t.in(lexicon.Basic), d.spells(j, "me") && d.spells(j-1, "call", "calls") && !d.at(i).ordinary():
		return 6 - 2*count(d.at(i).shape != title && d.at(i).in(lexicon.Basic) && d.at(i+1).kind == word)
	case d.labelsName(j), d.spells(j, "i'm", "im", "soy", "suis", "sono", "saya"), d.spells(j, "am") && d.spells(j-1, "i"), copula && d.at(subject).is(role),
		t.is(politeWord) && (t.shape == title || d.at(i).shape == title || !t.in(lexicon.Basic) || d.at(i).in(listedName)), d.spells(j, "of", "to", "as") && d.labelsName(j-1),
		d.spells(j, "him", "her", "me") && d.spells(j-1, "named", "call", "called") && d.at(i).shape == title:
		return 3
	case t.is(linking) && d.spells(j, "to", "with") && d.spells(j-1, "spoke", "speak", "speaking", "talk", "talked", "talking", "chatted"):
		return 3
	case copula && d.spells(subject, "this", "it"), d.spells(j, "its"), d.spells(j, "in") && d.spells(j-1, "loop", "looping", "looped"), t.is(contactVerb), t.is(linking) && d.at(j-1).is(contactVerb), d.spells(j, "by", "said", "says"):
		return 2
	case t.is(determiner):
		return -3 + count(d.at(i+1).char == '\'' || d.spells(j, "her", "this"))*2
	case t.is(locative):
		return -2 + count(d.spells(j, "at", "on"))*(1+count(d.at(i).in(lexicon.CommonGiven)))
	case d.spells(j, "san", "santa", "saint", "new", "los", "las", "fort", "port", "lake", "mount", "north", "south", "east", "west"):
		return -2
	case t.is(linking):
		return count(!d.spells(j, "from", "of"))
	case t.shape == title && (!d.startsSentence(j) || t.is(brand)) && !t.taken && !t.is(function):
		return -2 // the middle of some longer title
	}
	return 0
}

// evidenceAfter is what follows a run says for its being a name.
func (d *document) evidenceAfter(run nameRun) int {
	i := run.last + 1
	t, last := d.at(i), d.at(run.last)
	startsLine := d.at(run.first).gap >= line
	switch {
	case t.gap >= line:
		return count(startsLine && run.words > 1)
	case t.char == '-' && t.gap == space && startsLine && !last.ordinary() && d.at(i+1).english(): // "Vikram - see below"
		return 1
	case t.char == '\'' && d.spells(i+2, "disease", "syndrome", "law"):
		return -3
	case t.isMark("<(,-") && d.startsEmail(i+1), d.startsEmail(i):
		return 3 * count(!last.ordinary() || run.words > 1)
	case t.gap == glued && t.isMark("_/\\=(") && d.at(i+1).gap == glued && run.words == 1, d.joined(i, '.') && d.at(i+1).shape == lower && run.words == 1:
		return -2 // part of an identifier or a path
	case t.char == '\'' && d.spells(i+1, "s"):
		return 1 + count(d.at(i+2).is(role|phoneLabel|addressLabel|idLabel|cardLabel))
	case t.char == ':':
		// The label of a field in another language stands where a speaker does.
		isField := run.words == 1 && !last.in(listedName) && (!d.at(i+2).english() && !d.at(i+1).english() || last.in(lexicon.Impersonal))
		speaks := !isField && (startsLine || d.at(run.first-1).isMark("])"))
		return 2*count(speaks && (!last.ordinary() || last.in(lexicon.CommonGiven))) + count(d.at(i+1).char == '"')
	case t.char == ',':
		addressed := d.startsSentence(run.first) && (!last.ordinary() || last.in(lexicon.CommonGiven))
		return count(addressed)*(1+count(d.at(i+1).is(auxiliary) || d.spells(i+1, "please", "i", "thanks"))) + count(d.isGivenName(i+1)) + count(d.at(i+1).is(personVerb) || d.at(i+1).is(determiner) && d.at(i+2).is(role))
	case t.kind == number:
		return -3*count(last.is(calendar)) - count(run.words == 1)
	case t.kind != word:
		return 0
	case t.is(institution) && (t.capitalized() || !t.ordinary()) && !d.isLabel(i):
		return -5
	case d.spells(i, "and") && run.words == 1 && last.shape == lower && d.at(i+1).in(lexicon.Personal) && d.at(i+1).in(listedName) && !d.at(i+1).ordinary(), t.is(personVerb), d.spells(i, "and") && d.isGivenName(i+1):
		return 2
	case t.is(auxiliary), last.shape == title && t.shape == lower && strings.HasSuffix(d.source(i, d.runEnd(i, "-")), "ed"),
		d.spells(i, "also", "just", "never", "already", "still", "then", "from"):
		return 1
	case t.shape == title && !t.is(function|role|labels) && !d.isLabel(i):
		return -2 * count(run.words == 1)
	case run.words == 1 && last.english() && (last.shape != title || d.startsSentence(run.first) && !t.is(function)):
		return -1 - count(last.in(lexicon.Basic))
	}
	return 0
}

func (d *document) isGivenName(i int) bool {
	t := d.at(i)
	return t.in(lexicon.Given) && !t.ordinary() && !t.in(lexicon.Place) && !t.is(brand|calendar|people)
}

// startsEmail reports whether an email address starts at token i.
func (d *document) startsEmail(i int) bool {
	return d.at(i).taken && d.at(i).alphanumeric() && d.at(d.runEnd(i, "._-+")+1).char == '@'
}

package anonymize

import "github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"

const (
	answerReach = 24 // tokens after a question
	answerWords = 4  // before the value: "sure, it is"
	askable     = labels&^thingLabel | secretLabels | birthLabel | userLabel | nameLabel | addressLabel
)

// noteQuestions marks the start of each answer with what was asked for, as in "Your date of birth? 14/07/1988".
func (d *document) noteQuestions() {
	var seen, wanted cue // in this sentence
	for i := range d.tokens {
		t, next := &d.tokens[i], d.at(i+1)
		seen, wanted = seen|t.cues, d.askedFor(i, wanted)
		asks := t.char == '?' || t.char == '؟'
		if !asks && next.gap < line && t.char != '。' && (!t.isMark(".!") || next.gap == glued) {
			continue
		}
		if asks && d.isLabel(i+1) && d.spells(i+1, "customer", "user", "patient", "member") {
			next.cues = 0 // It names the speaker, and not what follows.
		}
		if wanted != 0 && (seen&request != 0 || asks && (next.gap >= line || d.isLabel(i+1))) {
			d.markAnswer(i+1, wanted)
		}
		seen, wanted = 0, 0
	}
}

// askedFor updates what a sentence asks for with its token i.
func (d *document) askedFor(i int, wanted cue) cue {
	t := d.at(i)
	if t.hasDigit() && t.size() > 3 || t.is(thingLabel) && wanted&^idLabel == 0 {
		wanted = 0 // The value was given, or it is an order's.
	} else if !d.at(i - 1).is(thingLabel) {
		wanted |= t.cues & askable
	}
	if t.is(codeWord) && (d.at(i-1).is(oneTime) || d.at(i+1).is(oneTime) || d.spells(i-1, "the", "digit")) {
		wanted |= pinLabel
	}
	return wanted
}

// markAnswer counts words from the speaker's name, after which an answer comes soon.
func (d *document) markAnswer(first int, wanted cue) {
	words := 0
	for i := first; i < min(first+answerReach, len(d.tokens)) && d.tokens[i].char != '?'; i++ {
		t := &d.tokens[i]
		if t.gap >= line || t.char == ':' {
			words = 0
		}
		if words <= answerWords {
			t.asked = wanted
		}
		words += count(t.kind == word)
	}
}

// findBareAnswers takes a turn that holds nothing else for the name or address that was asked for, however ordinary its
// words are: "Your name? Customer: hope stone".
func (d *document) findBareAnswers() {
	for first := range d.tokens {
		t := &d.tokens[first]
		if t.asked&(nameLabel|addressLabel) == 0 || !d.startsTurn(first) {
			continue
		}
		last, numbers, common := d.readAnswer(first)
		switch next := d.at(last + 1); {
		case last < first || common || next.gap < line && next.char != '.':
		case t.asked&addressLabel != 0 && numbers > 0 && last-first >= numbers:
			d.report(first, last, Address)
		case t.asked&nameLabel != 0 && numbers == 0 && last < first+4:
			d.report(first, last, Person)
		}
	}
}

// readAnswer returns the end of the words and numbers from first on, how many are numbers, and whether any is a very common word.
func (d *document) readAnswer(first int) (last, numbers int, common bool) {
	const longest = 8 // tokens
	for last = first - 1; last+1 < first+longest; last++ {
		t := d.at(last + 1)
		if !t.inRun() || t.taken || last >= first && t.gap >= line {
			break
		}
		numbers += count(t.hasDigit())
		common = common || t.is(state) || t.kind == word && t.entry().Get(lexicon.Frequency) == 7
	}
	return last, numbers, common
}

// startsTurn reports whether token i follows a speaker's name, or starts the line after a question.
func (d *document) startsTurn(i int) bool {
	before := d.at(i - 1)
	if before.char == ':' && len(d.leaves) > 0 { // The other keys of a turn are its role, its time and the like.
		return d.spells(i-2, "text", "body", "message", "content")
	}
	return before.char == ':' || before.char == '?' && d.at(i).gap >= line
}

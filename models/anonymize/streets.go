package anonymize

import (
	"strings"

	"github.com/sluiceml/sluice/models/anonymize/internal/lexicon"
)

const maxStreetWords = 5

// streetEndings close the one-word street names of Germanic, Finnish and Baltic languages.
var streetEndings = []string{
	"straße", "strasse", "str", "gasse", "weg", "platz", "allee", "damm", "ufer", "straat", "laan", "plein", "gracht", "kade", "dijk",
	"dreef", "singel", "gatan", "vägen", "gränd", "gade", "vej", "vænget", "stræde", "veien", "vegen", "gata", "braut", "vegur",
	"stræti", "katu", "tie", "kuja", "polku", "steeg", "boulevard", "bulevardi", "svingen", "stigen", "torget", "bakken", "stien",
}

// inStreetName reports whether token i could be a word of a street's name.
func (d *document) inStreetName(i int) bool {
	t := d.at(i)
	if t.kind == code { // 5th
		return t.size() <= 5 && (isDigit(d.text[t.start]) && !isDigit(d.text[t.end-2]) || d.at(i-1).is(streetPrefix))
	}
	return t.kind == word && !t.taken && (!t.is(function|measure) || t.is(particle) || t.shape == title && (t.is(measure) || d.spells(i, "the") && d.at(i-1).hasDigit()))
}

// nameBefore returns the first of the words of a street name that end just before token i, and how many there are.
// With proper, only those with capitals or in no dictionary count.
func (d *document) nameBefore(i int, proper bool) (first, words int) {
	for first = i; words < maxStreetWords && d.at(first).gap <= space; words++ {
		j := first - 1
		if d.joined(j, '-') || d.at(j).char == '.' && d.at(j-1).size() <= 2 {
			j--
		} else if d.spells(j, "s") && d.joined(j-1, '\'') {
			j -= 2
		}
		if !d.inStreetName(j) || proper && !d.isProper(j) {
			break
		}
		first = j
	}
	return first, words
}

// nameAfter is nameBefore forwards.
func (d *document) nameAfter(i int, proper bool) (last, words int) {
	for last = i; words < maxStreetWords; words++ {
		j := d.withDot(last) + 1
		if d.at(j-1).char == '.' && d.at(last).ordinary() && d.at(last).size() > 2 && !d.at(last).is(streetPrefix) {
			break
		}
		j += count(d.joined(j, '-'))
		for k := 0; k < 2 && (d.at(j).is(particle) || d.spells(j, "des", "do", "los", "las", "dei", "degli")) && d.inStreetName(j+1); k++ {
			j++
		}
		if d.at(j).gap > space || !d.inStreetName(j) || proper && !d.isProper(j) || d.isLabel(j) || d.at(j).is(unit) && d.at(d.withDot(j)+1).hasDigit() {
			break
		}
		last = j
	}
	return last, words
}

// isProper reports whether token i looks like a name, by its capital or by being in no dictionary.
func (d *document) isProper(i int) bool {
	t := d.at(i)
	return t.kind == code || t.capitalized() && !d.style.shouting() || !t.in(lexicon.Basic|lexicon.Common) && !t.is(everyday|function)
}

// streetBefore finds "12 Baker Street" and "Baker Street" from their last word.
func (d *document) streetBefore(i int) (first int, found bool) {
	t := d.at(i)
	if next := d.at(i + 1 + count(d.at(i+1).char == '.')); d.spells(i, "dr", "st") && next.shape == title && next.gap <= space && !d.at(i-1).capitalized() && d.at(i-1).kind != code {
		return 0, false // a doctor or a saint
	}
	first, words := d.nameBefore(i, false)
	proper, properWords := d.nameBefore(i, true)
	number := first - 1 - count(d.at(first-1).char == ',')
	if (words > 0 || d.spells(i, "broadway")) && d.isHouseNumber(number) && d.at(first).gap <= wide {
		sure := t.is(streetType) && words <= 3 && (words == 1 || !d.spells(i, "drive", "lane", "dr", "ct")) && !d.spells(first, "hard", "usb", "flash", "test", "way", "lane")
		introduced := d.introducesAddress(number) || d.spells(number-1, "at", "to") && words <= 2
		if properWords == words && (t.is(streetType) || t.capitalized() || d.style.uncased()) && (!d.isYear(number) || t.is(streetType) || d.at(number-1).is(locative) && !d.spells(number-1, "in")) || sure || introduced && words <= 2 && (t.is(streetType) || d.introducesAddress(number) || d.endsPart(i) || d.at(i+1).is(function)) && !d.at(number-1).is(determiner) && (t.is(streetType) || !d.isYear(number)) {
			return number, true
		}
	}
	if properWords == 0 || !t.is(streetType) || t.size() <= 2 && !d.spells(i, "st", "rd") || d.spells(proper, "wall", "sesame", "google", "hard") {
		return 0, false
	}
	if d.spells(i, "lane") && d.at(proper).in(lexicon.CommonGiven) {
		return 0, false // more often a surname
	}
	if properWords > 1 && d.startsSentence(proper) && d.at(proper).in(lexicon.Basic) && d.at(proper+1).kind == word {
		proper++
	}
	named := d.at(proper).in(listedName|lexicon.Place) || d.at(proper).kind == code
	return proper, t.shape == title && !d.at(proper).is(brand) || d.spells(i, "street", "st", "road", "rd", "avenue", "ave") && named && !d.at(proper).ordinary()
}

// streetAfter finds "Via Roma 5", "12 rue de la Paix" and "Jalan Sudirman" from their first word.
func (d *document) streetAfter(i int) (first, last int, found bool) {
	t := d.at(i)
	last, words := d.nameAfter(i, !d.at(i-1).hasDigit() && t.ordinary() && !d.spells(i, "jalan"))
	if words == 0 {
		return 0, 0, false
	}
	number := last + 1 + count(d.at(last+1).char == ',')
	if end, found := d.unitEnd(number); found {
		number = end
	}
	english := d.spells(i, "via", "gang", "avenue", "boulevard", "plaza", "largo", "av", "bd", "ul", "gg")
	if d.isHouseNumber(number) && d.at(number).gap <= space && (!english || t.shape == title || !d.spells(i, "via") || !d.at(last).is(brand|everyday) && d.at(last).shape != upper) {
		return i, number, true
	}
	if before := i - 1 - count(d.at(i-1).char == ','); d.isHouseNumber(before) && t.gap <= space && !d.spells(i, "via") {
		if proper, n := d.nameAfter(i, true); n > 0 {
			last = proper
		}
		return before, last, true
	}
	last, words = d.nameAfter(i, true)
	return i, last, words > 0 && !english && (d.at(last).capitalized() || d.spells(i, "jl", "jln", "rue") || d.at(last).in(listedName) || d.at(last).shape == upper)
}

// numberedStreet finds, from a house number, the streets that have no word of their own for "street".
func (d *document) numberedStreet(i int) (first, last int, found bool) {
	if !d.isHouseNumber(i) {
		return 0, 0, false
	}
	end := i - 1 - count(d.at(i-1).char == '.')
	if name := d.at(end); name.kind == word && !name.taken && d.at(i).gap <= space {
		first, words := d.nameBefore(end, true)
		switch {
		case name.is(streetPostfix) && words > 0 && (!name.in(lexicon.Basic) || !d.at(first).ordinary()):
			return max(first, d.runStart(end-1-count(d.at(end-1).char == '-'), "-")-1), i, true
		case d.hasStreetEnding(end):
			return d.runStart(end, "-"), i, true
		case d.isProper(end) && !name.is(calendar|brand|unit|thingLabel|function|numberWord) && end == i-1:
			// "Pärna 33" is an address only with a second number before it, a label, or a postcode or flat after it.
			foreign := !name.ordinary()
			if foreign && d.isHouseNumber(first-1) && d.at(first).gap == space && !d.isYear(first-1) && name.shape != upper ||
				d.introducesAddress(first) || (foreign || words > 0) && d.continuesAddress(i) {
				return first, i, true
			}
		}
	}
	introduced := d.introducesAddress(i)
	last, words := d.nameAfter(i, !introduced)
	if words == 0 || d.at(i+1).is(calendar|brand) || d.at(i+1).gap != space || d.isYear(i) && !introduced {
		return 0, 0, false
	}
	for j := i + 1; j <= last; j++ {
		if d.at(j).is(streetType | looseStreetType | streetPrefix) {
			if _, found := d.streetBefore(j); found || d.at(j).is(streetPrefix) {
				return 0, 0, false // the rules for those words know better where the street ends
			}
		}
	}
	proper, properWords := d.nameAfter(i, true)
	if d.continuesAddress(last) {
		return i, last, true
	}
	if properWords == 0 && d.spells(i-1, "at") && d.spells(i-2, "live", "lives", "living", "reside", "resides", "residing") {
		return i, i + 1, true
	}
	return i, proper, introduced && properWords > 0
}

func (d *document) hasStreetEnding(i int) bool {
	t := d.at(i)
	if t.size() < 7 || t.in(lexicon.Basic|lexicon.Common|lexicon.Rare|lexicon.Given) {
		return false
	}
	name := d.source(i, i)
	for _, ending := range streetEndings {
		if len(name) > len(ending) && strings.EqualFold(name[len(name)-len(ending):], ending) {
			return true
		}
	}
	return false
}

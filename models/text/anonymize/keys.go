package anonymize

import (
	"strings"

	"github.com/sluiceml/sluice/models/text/anonymize/internal/secrets"
)

// findUnlabelledSecrets finds private keys, and keys and tokens that have a well-known format or look random.
func (d *document) findUnlabelledSecrets() {
	for first := 0; first < len(d.tokens); first++ {
		if !d.tokens[first].inKey() {
			continue
		}
		if d.at(first-1).char == '-' && d.spells(first, "begin") {
			if last, found := d.privateKeyEnd(first); found {
				d.report(d.dashesFrom(first, -1), last, Secret)
				first = last
				continue
			}
		}
		last := first
		for i := first + 1; d.at(i).gap == glued && (d.at(i).inKey() || d.at(i).isMark("-_+/=.~")); i++ {
			if d.at(i).char == '=' && d.at(i+1).inKey() && d.at(i+1).gap == glued { // name=value
				break
			}
			if !d.at(i).isMark("./") {
				last = i
			}
		}
		if d.at(last).end-d.at(first).start >= secrets.Shortest {
			d.judgeRun(first, last)
		}
		first = last
	}
}

func (t *token) inKey() bool { return t.inRun() && t.ascii }

// judgeRun reports what is secret in a run of ASCII with no space.
func (d *document) judgeRun(first, last int) {
	const context = 64 // bytes before a secret in which a format may ask for its vendor's name
	open, madeUp := false, false
	for _, t := range d.tokens[first : last+1] {
		open, madeUp = open || !t.taken && t.inKey(), madeUp || t.kind == code || t.shape == camel || t.size() >= 20
	}
	if !open || !madeUp {
		return
	}
	if secrets.IsRandom(d.source(first, last)) && !d.isSerial(first, last) {
		d.report(first, last, Secret)
		return
	}
	from := max(0, d.at(first).start-context)
	secrets.EachFormatted(d.text[from:min(d.at(last).end+1, len(d.text))], func(start, end int) {
		if from+end > d.at(first).start {
			d.reportBytes(from+start, min(from+end, d.at(last).end), Secret)
		}
	})
}

// isSerial recognizes the number of a commit, a parcel or a product: it follows its label, and is in one case.
func (d *document) isSerial(first, last int) bool {
	text := d.source(first, last)
	return d.isThingsNumber(first) && (strings.ToUpper(text) == text || isHex(text))
}

// privateKeyEnd recognizes a key in PEM form from its word BEGIN. One that was cut short ends where its base64 does.
func (d *document) privateKeyEnd(begin int) (last int, found bool) {
	last = begin
	for last < begin+5 && d.at(last+1).alphanumeric() {
		last++
		found = found || d.spells(last, "private")
	}
	if !found {
		return 0, false
	}
	last = d.dashesFrom(last, 1)
	for i, encoded := last+1, true; i < len(d.tokens) && (d.at(i-1).char != '-' || !d.spells(i, "begin")); i++ {
		if d.at(i-1).char == '-' && d.at(i-2).char == '-' && d.spells(i, "end") {
			for d.at(i+1).alphanumeric() && d.at(i+1).gap == space {
				i++
			}
			return d.dashesFrom(i, 1), true
		}
		if encoded = encoded && (d.at(i).gap == glued || !d.at(i).ordinary() || d.at(i+1).isMark("+/")); encoded {
			last = i
		}
	}
	return last, true
}

// dashesFrom returns the farthest of the five dashes beside token i, in the given direction.
func (d *document) dashesFrom(i, direction int) int {
	for range 5 {
		i += direction * count(d.at(i+direction).char == '-')
	}
	return i
}

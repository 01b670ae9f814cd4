package anonymize

import (
	"strings"
	"sync"

	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
)

// cue is the set of things that a word says about itself or its neighbours.
type cue uint32

const (
	phoneLabel cue = 1 << iota
	cardLabel
	idLabel
	documentLabel // an idLabel that can mean nothing else
	userLabel
	nameLabel
	addressLabel
	birthLabel
	postcodeLabel
	thingLabel // introduces a number that is not a person's
	passwordLabel
	pinLabel
	keyLabel

	numberWord
	codeWord
	oneTime   // makes a code a secret
	promotion // makes it none
	state     // is said of a password, and is not one
	copula
	filler  // may stand between a label and its value
	request // makes a sentence ask for the other person's data

	month
	measure
	currency
	topDomain
	brand
)

// cueIndex maps the hash of a word, or of one or two Chinese characters, to its cues. It is asked twice for each
// character, and mostly has no answer: sparse slots say so several times faster than a map does.
type cueIndex struct {
	slots   [1 << 16]uint16 // into entries, by linear probing; 0 is empty
	entries []cueEntry
}

type cueEntry struct {
	hash uint64
	cues cue
}

func (x *cueIndex) slot(hash uint64) *uint16 {
	for i := uint16(hash * 0x9e3779b97f4a7c15 >> 48); ; i++ {
		if slot := &x.slots[i]; *slot == 0 || x.entries[*slot].hash == hash {
			return slot
		}
	}
}

func (x *cueIndex) of(hash uint64) cue { return x.entries[*x.slot(hash)].cues }

var cueTable = sync.OnceValue(func() *cueIndex {
	table := &cueIndex{entries: make([]cueEntry, 1)}
	for _, list := range cueLists {
		for word := range strings.FieldsSeq(list.words) {
			hash := lexicon.Hash(word)
			slot := table.slot(hash)
			if *slot == 0 {
				*slot, table.entries = uint16(len(table.entries)), append(table.entries, cueEntry{hash: hash})
			}
			table.entries[*slot].cues |= list.cue
		}
	}
	return table
})

// compoundCues finds the label in dbPassword or Sicherheitscode, and in the scripts whose words run together.
func compoundCues(word string, written shape) cue {
	if written == caseless {
		for _, list := range unspacedLabels {
			for label := range strings.FieldsSeq(list.words) {
				if strings.Contains(word, label) {
					return list.cue
				}
			}
		}
		return 0
	}
	for _, ending := range labelEndings {
		if cut := len(word) - len(ending.words); cut > 0 && word[cut]|0x20 == ending.words[0] && strings.EqualFold(word[cut:], ending.words) {
			return ending.cue
		}
	}
	return 0
}

package anonymize

import (
	"strings"
	"sync"

	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
	"github.com/sluiceml/sluice/models/text/hashindex"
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

// cueIndex maps the hash of a word, or of one or two Chinese characters, to its cues.
type cueIndex struct {
	words hashindex.Index
	cues  []cue // by number plus one; the first is that of any other word
}

func (x *cueIndex) of(hash uint64) cue { return x.cues[x.words.Find(hash)+1] }

var cueTable = sync.OnceValue(func() *cueIndex {
	table := &cueIndex{cues: make([]cue, 1)}
	table.words.Reserve(16_000) // far more than it needs, since it is asked twice for each character, mostly in vain
	for _, list := range cueLists {
		for word := range strings.FieldsSeq(list.words) {
			number, isNew := table.words.Add(lexicon.Hash(word))
			if isNew {
				table.cues = append(table.cues, 0)
			}
			table.cues[number+1] |= list.cue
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
		cut := len(word) - len(ending.words)
		if cut > 0 && word[cut]|0x20 == ending.words[0] && strings.EqualFold(word[cut:], ending.words) {
			return ending.cue
		}
	}
	return 0
}

package tagger

import (
	"slices"

	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
)

var (
	pronounI, letterT, apostrophe = lexicon.Hash("i"), lexicon.Hash("t"), lexicon.Hash("'")
	fullStop, questionMark        = lexicon.Hash("."), lexicon.Hash("?")

	// announcing words make a name or a street of the everyday word beside them: "my name is will".
	announcing = []uint64{
		lexicon.Hash("name"), lexicon.Hash("mr"), lexicon.Hash("mrs"), lexicon.Hash("ms"), lexicon.Hash("dr"),
		lexicon.Hash("road"), lexicon.Hash("street"),
	}
)

// isPlain reports whether a text has only marks, and everyday words that are written as such. Most short requests do,
// and asking the network about them would take much of a classifier's time.
func isPlain(tokens []Token) bool {
	for i := range tokens {
		t := &tokens[i]
		contracted := i+2 < len(tokens) && tokens[i+1].Hash == apostrophe && tokens[i+2].Hash == letterT // don't
		if t.shape == mark || t.Hash == pronounI || contracted {
			continue
		}
		startsSentence := i == 0 || tokens[i-1].Hash == fullStop || tokens[i-1].Hash == questionMark
		if t.shape != lower && (t.shape != title || !startsSentence) || !t.isEveryday(i+1 < len(tokens) && tokens[i+1].shape != mark) {
			return false
		}
	}
	return true
}

// isEveryday takes a very common word for no name while its sentence goes on, as in "Can you" and "I will go".
func (t *Token) isEveryday(goesOn bool) bool {
	frequency, personal := t.Entry.Get(lexicon.Frequency), t.Entry.Get(lexicon.Personal)
	switch {
	case slices.Contains(announcing, t.Hash):
		return false
	case frequency == 7, frequency == 6 && goesOn:
		return true
	case t.Entry&(lexicon.Given|lexicon.Surname) != 0:
		return t.shape == lower && frequency >= 4 && personal == 1
	}
	return personal <= 2 && frequency >= 2+2*count(t.shape == title)
}

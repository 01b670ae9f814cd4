package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"slices"

	"github.com/sluiceml/sluice/models/text"
	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
	"github.com/sluiceml/sluice/models/text/anonymize/internal/tagger"
)

// unsure labels a byte from which nothing is to be learned.
const unsure = tagger.Labels

var labels = map[string]tagger.Label{"PERSON": tagger.Person, "ADDRESS": tagger.Address, "POSTCODE": tagger.Postcode, "UNSURE": unsure}

// example is a line that examples.py wrote.
type example struct {
	text   string
	labels []tagger.Label // by byte
	known  []text.Span
}

func readExamples(path string) ([]example, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var examples []example
	for line := range bytes.Lines(file) {
		var pieces []struct{ Text, Label string }
		if err := json.Unmarshal(line, &pieces); err != nil {
			return nil, err
		}
		var e example
		for _, piece := range pieces {
			if piece.Label == "FOUND" {
				e.known = append(e.known, text.Span{Start: len(e.text), End: len(e.text) + len(piece.Text)})
			}
			e.text += piece.Text
			e.labels = append(e.labels, slices.Repeat([]tagger.Label{labels[piece.Label]}, len(piece.Text))...)
		}
		examples = append(examples, e)
	}
	return examples, nil
}

// chooseVocabulary returns the hashes of the tokens that get an embedding of their own: the common ones, but no names,
// which the network must learn to know without having seen them.
func chooseVocabulary(table lexicon.Table, examples []example) []uint64 {
	const minUses = 50
	uses := map[uint64]int{}
	reader := tagger.Reader{Words: table}
	for _, e := range examples {
		reader.Read(e.text, e.known)
		for _, t := range reader.Tokens {
			isCharacter := t.End-t.Start == 3 && e.text[t.Start] > 0xE2
			if isCharacter {
				uses[t.Hash] += 4
			} else if e.labels[t.Start] == tagger.Other || e.labels[t.Start] == tagger.Address && !t.Entry.IsName() {
				uses[t.Hash]++
			}
		}
	}
	maps.DeleteFunc(uses, func(_ uint64, count int) bool { return count < minUses })
	return slices.Sorted(maps.Keys(uses))
}

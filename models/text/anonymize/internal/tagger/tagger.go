// Package tagger finds people's names and postal addresses, which have no format, with a small trained network.
//
// A token is the sum of embeddings of its shape, of what the lexicon knows of it and, if it is common, of the word
// itself. Three dilated convolutions then see seven tokens to either side, as in Strubell et al. 2017, "Fast and Accurate
// Entity Recognition with Iterated Dilated Convolutions". ../build/run.sh trains it.
package tagger

import (
	_ "embed" // for the network
	"sync"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/text"
	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
)

// Label is what a token is part of.
type Label uint8

// The labels. An address may hold a postcode.
const (
	Other Label = iota
	Person
	Address
	Postcode
	Labels
)

// Names are the labels as a span has them.
var Names = [Labels]string{Person: "PERSON", Address: "ADDRESS", Postcode: "POSTCODE"}

const (
	chunk = 512 // tokens in one pass
	reach = 7   // tokens: the sum of the dilations
)

//go:embed network.bin
var stored []byte

var network = sync.OnceValue(func() *Network { return decode(stored) })

// Tagger is one goroutine's scratch space. Its zero value is ready.
type Tagger struct {
	reader        Reader
	pass          Pass
	rows          []int32
	probabilities [][Labels]float32 // by token
	spans         []text.Span
}

// Find returns the names, addresses and postcodes in a message, around what rules have found there (see Reader.Read).
// All offsets are in bytes. The result is valid until the next call.
func (t *Tagger) Find(message string, known []text.Span) []text.Span {
	t.reader.Words = lexicon.Words()
	t.reader.Read(message, known)
	t.probabilities, t.spans = t.probabilities[:0], t.spans[:0]
	if isPlain(t.reader.Tokens) {
		t.reader.Tokens = t.reader.Tokens[:0]
	}
	for from := 0; from < len(t.reader.Tokens); from += chunk {
		t.score(from, min(from+chunk, len(t.reader.Tokens)))
	}
	for label := Person; label < Labels; label++ {
		t.collect(label)
	}
	t.reader.text = ""
	return t.spans
}

// score appends the probabilities of some tokens.
func (t *Tagger) score(from, to int) {
	n, first, end := network(), max(from-reach, 0), min(to+reach, len(t.reader.Tokens))
	embedded := t.pass.Begin(end - first)
	for i := first; i < end; i++ {
		t.rows = t.reader.AppendFeatures(t.rows[:0], i)
		if word := n.Vocabulary.Find(t.reader.Tokens[i].Hash); word >= 0 {
			t.rows = append(t.rows, int32(VocabularyRows)+word)
		}
		kernels.Gather(embedded.Row(i-first), n.Embeddings, t.rows, Ones[:len(t.rows)])
	}
	n.Forward(&t.pass)
	for i := from; i < to; i++ {
		kernels.Softmax(t.pass.Scores.Row(i - first))
		t.probabilities = append(t.probabilities, [Labels]float32(t.pass.Scores.Row(i-first)))
	}
}

// Package tagger finds people's names and postal addresses, which have no format, with a small trained network.
//
// A token is the sum of embeddings of its shape, of what the lexicon knows of it and, if it is common, of the word
// itself. Three dilated convolutions then see seven tokens to either side, as in Strubell et al. 2017, "Fast and Accurate
// Entity Recognition with Iterated Dilated Convolutions". ../build/run.sh trains it.
package tagger

import (
	_ "embed" // for the network
	"sync"

	"github.com/sluiceml/sluice/models/anonymize/internal/lexicon"
	"github.com/sluiceml/sluice/models/kernels"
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

// Span is a piece of a text, in bytes.
type Span struct {
	Start, End int
	Label      Label
}

const (
	// A span is a run of tokens that are at least probable, of which one is sure. The rest of an address needs less.
	probable, sure    = 0.25, 0.5
	probableInAddress = 0.1
	// Without a capital, a rare word of a language that the examples cover thinly looks much like a name.
	certain = 0.9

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
	spans         []Span
}

// Find returns the names, addresses and postcodes in text, around what rules have found there (see Reader.Read).
// The result is valid until the next call.
func (t *Tagger) Find(text string, known []Span) []Span {
	t.reader.Words = lexicon.Words()
	t.reader.Read(text, known)
	t.probabilities, t.spans = t.probabilities[:0], t.spans[:0]
	for from := 0; from < len(t.reader.Tokens); from += chunk {
		t.score(from, min(from+chunk, len(t.reader.Tokens)))
	}
	t.reader.text = ""
	t.collect(Person, probable, func(p *[Labels]float32) float32 { return p[Person] })
	t.collect(Postcode, probable, func(p *[Labels]float32) float32 { return p[Postcode] })
	t.collect(Address, probableInAddress, func(p *[Labels]float32) float32 { return p[Address] + p[Postcode] })
	return t.spans
}

// score appends the probabilities of some tokens.
func (t *Tagger) score(from, to int) {
	n, first, end := network(), max(from-reach, 0), min(to+reach, len(t.reader.Tokens))
	embedded := t.pass.Begin(end - first)
	for i := first; i < end; i++ {
		t.rows = t.reader.AppendFeatures(t.rows[:0], i)
		if row, known := n.Vocabulary[t.reader.Tokens[i].Hash]; known {
			t.rows = append(t.rows, row)
		}
		kernels.Gather(embedded.Row(i-first), n.Embeddings, t.rows, Ones[:len(t.rows)])
	}
	n.Forward(&t.pass)
	Softmax(t.pass.Scores)
	for i := from; i < to; i++ {
		t.probabilities = append(t.probabilities, [Labels]float32(t.pass.Scores.Row(i-first)))
	}
}

// Softmax turns each row of scores into probabilities.
func Softmax(scores kernels.Matrix) {
	kernels.Exp(scores.Data)
	for i := range scores.Rows {
		p := (*[Labels]float32)(scores.Row(i))
		share := 1 / (p[Other] + p[Person] + p[Address] + p[Postcode])
		for label := range p {
			p[label] *= share
		}
	}
}

// collect appends the spans of one label.
func (t *Tagger) collect(label Label, least float32, probability func(*[Labels]float32) float32) {
	tokens := t.reader.Tokens
	for i := 0; i < len(tokens); i++ {
		first, last, best, street := -1, -1, float32(0), false
		for ; i < len(tokens) && probability(&t.probabilities[i]) >= least; i++ {
			if p := &t.probabilities[i]; tokens[i].shape != mark && tokens[i].shape != found {
				if last, best, street = i, max(best, probability(p)), street || p[Address] > sure; first < 0 {
					first = i
				}
			}
		}
		if first >= 0 && best >= t.needed(tokens[first:last+1], label) && (label != Address || street && last > first) {
			t.spans = append(t.spans, Span{tokens[first].Start, tokens[last].End, label})
		}
	}
}

// needed returns the probability that the best token of a span must reach.
func (t *Tagger) needed(span []Token, label Label) float32 {
	alone := len(span) == 1 && (span[0].shape == character || span[0].End-span[0].Start <= 2 && span[0].isWord())
	switch {
	case alone, label == Address && span[0].shape == character:
		return certain
	case t.reader.language == english():
		return sure
	}
	for _, token := range span {
		if token.shape != lower && token.shape != caseless && token.shape != mark {
			return sure
		}
	}
	return certain
}

var english = sync.OnceValue(func() int { return lexicon.Words().Lookup(lexicon.Hash("the")).Get(lexicon.Language) })

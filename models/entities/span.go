// Package entities finds typed spans in text, and learns new types from a few examples.
//
// It follows Yang and Katiyar, "Simple and Effective Few-Shot Named Entity Recognition with Structured Nearest Neighbor
// Learning" (2020): an ordinary tagger gives each token a representation, a token takes its label from the nearest
// tokens of the examples, and Viterbi decodes with transitions that know only outside, same type and other type.
//
// We depart from it in three ways. The pretrained encoder stays frozen, and the tagger is a BiLSTM on its vectors; with no
// encoder, similarity draws on word vectors, spelling and neighbouring words. Each example token gets weights, fitted as in
// a kernel conditional random field (Lafferty, Zhu and Liu 2004), which add to the nearest-neighbour score. And a span's
// first and last tokens are scored apart from its inside.
package entities

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/models/text"
)

// Span is an entity in a text. Its label is its type.
type Span = text.Span

// Example is a text with all its spans, which are in order and do not overlap.
type Example struct {
	Text  string `json:"text"`
	Spans []Span `json:"spans"`
}

// TypesOf returns the labels that the examples use, sorted.
func TypesOf(examples []Example) []string {
	seen := map[string]bool{}
	for _, example := range examples {
		for _, span := range example.Spans {
			seen[span.Label] = true
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// CutTag splits B-LOC. Its prefix is 'O' outside, and 0 in a bare LOC.
func CutTag(tag string) (prefix byte, label string) {
	tag = strings.TrimSpace(tag)
	switch {
	case strings.EqualFold(tag, "O"):
		return 'O', ""
	case len(tag) > 2 && (tag[1] == '-' || tag[1] == '_') && strings.IndexByte("BIESLUM", tag[0]) >= 0:
		return tag[0], tag[2:]
	}
	return 0, tag
}

func contains(outer, inner Span) bool { return outer.Start <= inner.Start && inner.End <= outer.End }

// withoutCovered deletes from spans those that lie within one of covers. Both are in order.
func withoutCovered(spans, covers []Span) []Span {
	kept := spans[:0]
	for _, span := range spans {
		for len(covers) > 0 && covers[0].End <= span.Start {
			covers = covers[1:]
		}
		if len(covers) == 0 || !contains(covers[0], span) {
			kept = append(kept, span)
		}
	}
	return kept
}

// addSpans returns spans, with those of extra that overlap none of them. Both are in order.
func addSpans(spans, extra []Span) []Span {
	all := make([]Span, 0, len(spans)+len(extra))
	for _, span := range extra {
		for len(spans) > 0 && spans[0].End <= span.Start {
			all, spans = append(all, spans[0]), spans[1:]
		}
		if len(spans) == 0 || span.End <= spans[0].Start {
			all = append(all, span)
		}
	}
	return append(all, spans...)
}

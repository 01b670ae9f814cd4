// Package secrets recognizes keys and tokens by the formats that gitleaks maintains, and by their randomness.
package secrets

import (
	_ "embed" // for the formats
	"encoding/json"
	"math"
	"regexp"
	"strings"
	"sync"
)

// formats.json is written by ../build/run.sh. Importing gitleaks for it would bring some forty modules.
//
//go:embed formats.json
var formatsJSON []byte

type format struct {
	Regexp   string   `json:"regexp"`
	Keywords []string `json:"keywords"` // in lower case; a match holds one of them
	Entropy  float64  `json:"entropy"`  // the least, in bits a character

	compiled func() *regexp.Regexp
}

type keyword struct {
	text   string
	format *format
}

// keywords lists the formats' keywords by their first two bytes.
var keywords = sync.OnceValue(func() map[string][]keyword {
	var formats []*format
	if err := json.Unmarshal(formatsJSON, &formats); err != nil {
		panic(err)
	}
	index := map[string][]keyword{}
	for _, f := range formats {
		f.compiled = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(f.Regexp) })
		for _, text := range f.Keywords {
			index[text[:2]] = append(index[text[:2]], keyword{text, f})
		}
	}
	return index
})

// EachFormatted calls found with the bytes of each secret in a short text that has a well-known format.
func EachFormatted(text string, found func(start, end int)) {
	index, lower := keywords(), strings.ToLower(text)
	var tried map[*format]bool
	for i := range len(lower) - 1 {
		for _, k := range index[lower[i:i+2]] {
			if !strings.HasPrefix(lower[i:], k.text) || tried[k.format] {
				continue
			}
			if tried == nil {
				tried = map[*format]bool{}
			}
			tried[k.format] = true
			k.format.each(text, found)
		}
	}
}

// each takes the secret to be the longest group of a match, since the rest is its label and what ends it.
func (f *format) each(text string, found func(start, end int)) {
	for _, match := range f.compiled().FindAllStringSubmatchIndex(text, -1) {
		start, end := 0, 0
		for group := 2; group < len(match); group += 2 {
			if match[group+1]-match[group] > end-start {
				start, end = match[group], match[group+1]
			}
		}
		if end-start < Shortest {
			start, end = match[0], match[1]
		}
		if entropy(text[start:end]) >= f.Entropy {
			found(start, end)
		}
	}
}

// entropy is Shannon's, of the bytes of text.
func entropy(text string) (bits float64) {
	var counts [256]int
	for i := range len(text) {
		counts[text[i]]++
	}
	for _, count := range counts {
		if share := float64(count) / float64(len(text)); count > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}

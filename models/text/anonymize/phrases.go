package anonymize

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/usererr"
)

const (
	maxPhraseTokens = 32
	sealedPrefix    = "sealed:"
	sealedFormat    = sealedPrefix + "%d:%016x"
)

// phrase identifies a sequence of tokens, whatever their case and spacing.
type phrase struct {
	tokens int
	digest uint64
}

func (p phrase) with(t *token) phrase {
	return phrase{p.tokens + 1, (p.digest<<23 | p.digest>>41 ^ t.hash) * 0x9e3779b97f4a7c15}
}

// parsePhrase reads an entry of a deny or allow list, sealed or not.
func parsePhrase(entry string) phrase {
	var p phrase
	if strings.HasPrefix(entry, sealedPrefix) {
		if _, err := fmt.Sscanf(entry, sealedFormat, &p.tokens, &p.digest); err != nil {
			return phrase{}
		}
		return p
	}
	var d document
	d.scan(entry, false)
	for i := range d.tokens {
		p = p.with(&d.tokens[i])
	}
	return p
}

func sealAll(entries []string) []string {
	var sealed []string
	for _, entry := range entries {
		p := parsePhrase(entry)
		sealed = append(sealed, fmt.Sprintf(sealedFormat, p.tokens, p.digest))
	}
	return sealed
}

// phraseSet is a deny or allow list.
type phraseSet struct {
	members map[phrase]bool
	lengths []int // distinct, ascending
}

func newPhraseSet(key string, entries []string) (phraseSet, error) {
	set := phraseSet{members: make(map[phrase]bool, len(entries))}
	for i, entry := range entries {
		p := parsePhrase(entry)
		if p.tokens < 1 || p.tokens > maxPhraseTokens {
			return set, usererr.New("anonymize.%s: entry %d is blank, or has more than %d words and marks", key, i+1, maxPhraseTokens).
				Then("give one word or short phrase in each entry")
		}
		set.members[p] = true
		set.lengths = append(set.lengths, p.tokens)
	}
	slices.Sort(set.lengths)
	set.lengths = slices.Compact(set.lengths)
	return set, nil
}

// each calls found with the first and last token of the longest member that starts at each token.
func (s phraseSet) each(tokens []token, found func(first, last int)) {
	if len(s.lengths) == 0 {
		return
	}
	for first := range tokens {
		p, longest := phrase{}, 0
		for _, length := range s.lengths {
			if first+length > len(tokens) {
				break
			}
			for p.tokens < length {
				p = p.with(&tokens[first+p.tokens])
			}
			if s.members[p] {
				longest = length
			}
		}
		if longest > 0 {
			found(first, first+longest-1)
		}
	}
}

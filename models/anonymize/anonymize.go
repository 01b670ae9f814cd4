// Package anonymize replaces personal data in text by typed placeholders or keyed pseudonyms.
//
// It follows the plan of rule-based de-identifiers (Neamatullah et al. 2008, "Automated de-identification of
// free-text medical records"): patterns for what has a form, word lists and context for names. It departs from
// them in using no regular expressions of its own. Text is cut into tokens once, and each detector looks a bounded
// distance around a token, so time is linear in the length of any input.
package anonymize

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/sluiceml/sluice/internal/usererr"
)

const (
	// Version changes whenever the same text and settings may give another result.
	Version = 4
	// KeyVariable names the environment variable from which callers read the key for pseudonyms.
	KeyVariable = "SLUICE_PSEUDONYM_KEY"

	pseudonymBytes  = 5 // a million people then share tokens about once
	maxLabelLength  = 24
	maxPooledTokens = 1 << 16
)

// Span is a piece of personal data, in code points of the original text. End is exclusive.
type Span struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Label string `json:"label"`
}

// Counts is the number of spans of each type.
type Counts map[string]int64

// Add counts spans.
func (c Counts) Add(spans []Span) {
	for _, span := range spans {
		c[span.Label]++
	}
}

// Merge adds other's counts to c.
func (c Counts) Merge(other Counts) {
	for label, count := range other {
		c[label] += count
	}
}

// Anonymizer rewrites texts. It is safe for concurrent use.
type Anonymizer struct {
	settings    Settings
	off         []string
	patterns    []userPattern
	deny, allow phraseSet
	key         []byte // nil without pseudonyms
	documents   sync.Pool
}

// New returns an Anonymizer. The key is used only for pseudonyms.
func New(settings Settings, key []byte) (*Anonymizer, error) {
	a := &Anonymizer{settings: settings.Sealed()}
	var err error
	if a.off, err = checkTypes(settings.Off); err != nil {
		return nil, err
	}
	if a.patterns, err = compilePatterns(settings.Patterns); err != nil {
		return nil, err
	}
	if a.deny, err = newPhraseSet("deny", a.settings.Deny); err != nil {
		return nil, err
	}
	if a.allow, err = newPhraseSet("allow", a.settings.Allow); err != nil {
		return nil, err
	}
	if settings.Pseudonyms && !settings.Disabled {
		if len(key) == 0 {
			return nil, usererr.New("pseudonyms need a key, and %s is not set", KeyVariable).
				Then("set %s to a long random secret, the same one for training and prediction", KeyVariable)
		}
		a.key = slices.Clone(key)
	}
	a.documents.New = func() any { return new(document) }
	return a, nil
}

// Fingerprint differs between anonymizers that may give different results, and does not reveal the key.
// It belongs in the name of whatever is stored of their output.
func (a *Anonymizer) Fingerprint() string {
	mac := hmac.New(sha256.New, a.key)
	mac.Write(fmt.Appendf(nil, "%d %#v", Version, a.settings))
	return hex.EncodeToString(mac.Sum(nil)[:8])
}

// Rewrite returns text with its personal data replaced, and where that data stood. Spans are in order and do not
// overlap. If there are none, it returns text itself and allocates nothing.
func (a *Anonymizer) Rewrite(text string) (string, []Span) {
	if a.settings.Disabled {
		return text, nil
	}
	d := a.documents.Get().(*document)
	d.scan(text)
	a.find(d)
	var spans []Span
	if len(d.findings) > 0 {
		text, spans = a.replace(text, d)
	}
	if cap(d.tokens) <= maxPooledTokens {
		d.text = ""
		a.documents.Put(d)
	}
	return text, spans
}

// find leaves in d.findings what is to be replaced: in order, with overlapping findings merged.
func (a *Anonymizer) find(d *document) {
	a.allow.each(d.tokens, d.allow)
	d.detect()
	// A type that is off is still detected, so that a kept road name is not taken for a person.
	d.findings = slices.DeleteFunc(d.findings, func(f finding) bool { return slices.Contains(a.off, f.label) })
	builtIn := len(d.findings)
	a.deny.each(d.tokens, func(first, last int) {
		d.findings = append(d.findings, finding{start: d.tokens[first].start, end: d.tokens[last].end, label: Redacted})
	})
	for _, pattern := range a.patterns {
		for _, match := range pattern.FindAllStringIndex(d.text, -1) {
			if match[0] < match[1] {
				d.findings = append(d.findings, finding{start: match[0], end: match[1], label: pattern.label})
			}
		}
	}
	for i := range builtIn {
		d.findings[i].builtIn = true
	}
	d.findings = merge(d.findings)
}

// merge joins findings that overlap. The label is that of the first, then the longest, then the user's own.
func merge(findings []finding) []finding {
	slices.SortStableFunc(findings, func(x, y finding) int {
		return cmp.Or(x.start-y.start, y.end-x.end, count(x.builtIn)-count(y.builtIn))
	})
	merged := findings[:0]
	for _, f := range findings {
		if last := len(merged) - 1; last >= 0 && f.start < merged[last].end {
			merged[last].end = max(merged[last].end, f.end)
		} else {
			merged = append(merged, f)
		}
	}
	return merged
}

// replace applies d's findings to the original text, which has one code point for each of d.text.
func (a *Anonymizer) replace(original string, d *document) (string, []Span) {
	var out strings.Builder
	out.Grow(len(original) + 8*len(d.findings))
	spans := make([]Span, len(d.findings))
	read, points := 0, 0
	advance := func(to int) (passed string) {
		n, size := utf8.RuneCountInString(d.text[read:to]), to-read
		if d.folded {
			size = prefixSize(original, n)
		}
		passed, original = original[:size], original[size:]
		read, points = to, points+n
		return passed
	}
	for i, f := range d.findings {
		out.WriteString(advance(f.start))
		start := points
		advance(f.end)
		spans[i] = Span{Start: start, End: points, Label: f.label}
		out.WriteByte('<')
		out.WriteString(f.label)
		if a.key != nil {
			if d.mac == nil {
				d.mac = hmac.New(sha256.New, a.key)
			}
			out.WriteByte('_')
			out.WriteString(pseudonym(d.mac, f.label, d.text[f.start:f.end]))
		}
		out.WriteByte('>')
	}
	out.WriteString(original)
	return out.String(), spans
}

// prefixSize is the number of bytes in the first n code points of text.
func prefixSize(text string, n int) int {
	for offset := range text {
		if n == 0 {
			return offset
		}
		n--
	}
	return len(text)
}

// pseudonym digests a value without its case, and without its spaces and marks unless they tell values apart.
func pseudonym(mac hash.Hash, label, value string) string {
	marksMatter := label == Email || label == URL || label == IP || label == Handle
	plain := append(make([]byte, 0, 64), label...)
	plain = append(plain, 0)
	for _, r := range value {
		if marksMatter || unicode.IsLetter(r) || unicode.IsDigit(r) {
			plain = utf8.AppendRune(plain, unicode.ToLower(r))
		}
	}
	mac.Reset()
	mac.Write(plain)
	return hex.EncodeToString(mac.Sum(plain[:0])[:pseudonymBytes])
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

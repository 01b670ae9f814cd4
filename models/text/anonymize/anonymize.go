// Package anonymize replaces personal data in text by typed placeholders or keyed pseudonyms.
//
// Rules find what has a format or a label, as in Neamatullah et al. 2008, "Automated de-identification of free-text
// medical records", and a small trained network finds names and addresses. Text is cut into tokens, and each rule
// looks a bounded distance around a token, so time is linear in the length of any input.
package anonymize

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/text"
)

const (
	// Version changes whenever the same text and settings may give another result.
	Version = 5
	// KeyVariable names the environment variable from which callers read the key for pseudonyms.
	KeyVariable = "SLUICE_PSEUDONYM_KEY"

	pseudonymBytes  = 5 // a million people then share tokens about once
	maxLabelLength  = 24
	maxPooledTokens = 1 << 16
)

// Span is where a piece of personal data stood in the original text.
type Span = text.Span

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

// Rewrite returns text with its personal data replaced, and where that data stood. It also looks for the given values,
// which come from the same row. Spans are in order and do not overlap. If there are none, it returns text itself.
// A JSON list or object stays one.
func (a *Anonymizer) Rewrite(text string, values ...Value) (string, []Span) {
	return a.RewriteWith(text, Detected{}, values...)
}

// RewriteWith is Rewrite that also replaces what Detect found in the same text, unless that is allowed or its type is off.
func (a *Anonymizer) RewriteWith(text string, detected Detected, values ...Value) (string, []Span) {
	if a.settings.Disabled {
		return text, nil
	}
	d := a.documents.Get().(*document)
	defer a.release(d)
	findings := a.find(d, text, detected, values)
	if len(findings) == 0 {
		return text, nil
	}
	return a.replace(text, findings, d)
}

func (a *Anonymizer) release(d *document) {
	if cap(d.tokens) <= maxPooledTokens {
		d.text, d.original = "", ""
		a.documents.Put(d)
	}
}

// find returns what is to be replaced, in bytes of the original: in order, with overlapping findings merged.
func (a *Anonymizer) find(d *document, original string, detected Detected, values []Value) []finding {
	d.scan(original, true)
	a.allow.each(d.tokens, d.allow)
	a.findDenied(d)
	if len(values) > 0 {
		d.findValues(values)
	}
	d.detect(detected)
	// A type that is off is still detected, so that a kept road name is not taken for a person.
	d.findings = slices.DeleteFunc(d.findings, func(f finding) bool { return f.builtIn && slices.Contains(a.off, f.label) })
	for _, pattern := range a.patterns {
		d.findings = appendMatches(d.findings, pattern.plain, d.text, pattern.label)
	}
	findings := d.findingsInOriginal()
	if d.text != original {
		findings = append(findings, a.findAsWritten(d)...)
	}
	if len(d.leaves) > 0 {
		var clipped []finding
		for _, f := range findings {
			clipped = d.clip(clipped, f)
		}
		findings = clipped
	}
	return merge(findings)
}

func (a *Anonymizer) findDenied(d *document) {
	a.deny.each(d.tokens, func(first, last int) {
		for i := first; i <= last; i++ {
			d.tokens[i].denied = true
		}
		d.findings = append(d.findings, finding{start: d.tokens[first].start, end: d.tokens[last].end, label: Redacted})
	})
}

// findAsWritten looks for the user's own patterns and phrases that spell out what the view undid, as CORP\tom does.
func (a *Anonymizer) findAsWritten(d *document) (findings []finding) {
	if len(d.leaves) > 0 {
		return nil // A match could cut one of JSON's escapes in two.
	}
	if d.unescaped && len(a.settings.Deny) > 0 {
		var written document
		written.scan(d.original, false)
		a.findDenied(&written)
		findings = written.findingsInOriginal()
	}
	for _, pattern := range a.patterns {
		findings = appendMatches(findings, pattern.written, d.original, pattern.label)
	}
	return findings
}

func appendMatches(findings []finding, pattern *regexp.Regexp, text, label string) []finding {
	for _, match := range pattern.FindAllStringIndex(text, -1) {
		if match[0] < match[1] {
			findings = append(findings, finding{start: match[0], end: match[1], label: label})
		}
	}
	return findings
}

func (d *document) findingsInOriginal() []finding {
	for i, f := range d.findings {
		d.findings[i].start, d.findings[i].end = d.inOriginal(f.start), d.inOriginal(f.end)
	}
	return d.findings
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

func (a *Anonymizer) replace(text string, findings []finding, d *document) (string, []Span) {
	var out strings.Builder
	out.Grow(len(text) + 8*len(findings))
	spans := make([]Span, len(findings))
	read, points := 0, 0
	for i, f := range findings {
		before, value := text[read:f.start], text[f.start:f.end]
		start := points + utf8.RuneCountInString(before)
		read, points = f.end, start+utf8.RuneCountInString(value)
		spans[i] = Span{Start: start, End: points, Label: f.label}
		quote := `"`[:count(f.quoted)]
		out.WriteString(before)
		out.WriteString(quote)
		a.writePlaceholder(&out, d, f.label, value)
		out.WriteString(quote)
	}
	out.WriteString(text[read:])
	return out.String(), spans
}

// writePlaceholder uses d's view as scratch space.
func (a *Anonymizer) writePlaceholder(out *strings.Builder, d *document, label, value string) {
	out.WriteByte('<')
	out.WriteString(label)
	if a.key != nil {
		if d.mac == nil {
			d.mac = hmac.New(sha256.New, a.key)
		}
		d.read(value, true)
		out.WriteByte('_')
		out.WriteString(pseudonym(d.mac, label, d.text))
	}
	out.WriteByte('>')
}

// pseudonym digests a value without its case, and without its spaces and marks unless they tell values apart.
func pseudonym(mac hash.Hash, label, value string) string {
	marksMatter := label == Email || label == URL || label == IP || label == Handle || label == Secret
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

package anonymize

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/usererr"
)

// The built-in types of personal data. Each is the label of its spans and the name in its placeholder.
const (
	Person   = "PERSON"
	Address  = "ADDRESS"
	Postcode = "POSTCODE"
	Email    = "EMAIL"
	Phone    = "PHONE"
	Card     = "CARD"
	IBAN     = "IBAN"
	ID       = "ID"
	IP       = "IP"
	URL      = "URL"
	Handle   = "HANDLE"
	Secret   = "SECRET"
	// Redacted labels what the deny list names.
	Redacted = "REDACTED"
)

var builtInTypes = []string{Person, Address, Postcode, Email, Phone, Card, IBAN, ID, IP, URL, Handle, Secret}

// Settings choose what is replaced, and by what. The zero value replaces every built-in type by its placeholder.
// In JSON, a bare true or false stands for the zero value or for Disabled.
type Settings struct {
	Disabled   bool      `json:"disabled,omitempty"`   // leave all text as it is
	Off        []string  `json:"off,omitempty"`        // built-in types to leave in the text, in any case
	Patterns   []Pattern `json:"patterns,omitempty"`   // the user's own types
	Deny       []string  `json:"deny,omitempty"`       // whole words and phrases that are always replaced, in any case
	Allow      []string  `json:"allow,omitempty"`      // whole words and phrases that the built-in types leave alone
	Pseudonyms bool      `json:"pseudonyms,omitempty"` // add a keyed digest of the value to each placeholder
}

// Pattern is a type of the user's own.
type Pattern struct {
	Label  string `json:"label"`  // letters and underscores; written in capitals
	Regexp string `json:"regexp"` // RE2 syntax
}

// UnmarshalJSON reads an object with no unknown key, or a bare true or false.
func (s *Settings) UnmarshalJSON(data []byte) error {
	if text := string(bytes.TrimSpace(data)); text == "true" || text == "false" {
		s.Disabled = text == "false"
		return nil
	}
	type fields Settings // has no methods, so decoding does not come back here
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode((*fields)(s))
}

// Sealed returns settings that act as s does, with a digest in place of each entry of Deny and Allow, so that
// the lists cannot be read from a model or a workflow history. A guessed entry can still be confirmed.
// Sealing twice changes nothing.
func (s Settings) Sealed() Settings {
	s.Deny, s.Allow = sealAll(s.Deny), sealAll(s.Allow)
	return s
}

// Check reports what is wrong with s. Unlike New, it needs no key.
func (s Settings) Check() error {
	s.Pseudonyms = false
	_, err := New(s, nil)
	return err
}

func checkTypes(names []string) ([]string, error) {
	types := make([]string, len(names))
	for i, name := range names {
		types[i] = strings.ToUpper(strings.TrimSpace(name))
		if !slices.Contains(builtInTypes, types[i]) {
			return nil, usererr.New("anonymize.off names the unknown type %q (the types: %s)", name, strings.Join(builtInTypes, ", ")).
				Then("did you mean %s?", usererr.Nearest(name, builtInTypes))
		}
	}
	return types, nil
}

// CheckLabel returns the name of a type of the user's own in capitals, or says what is wrong with it.
func CheckLabel(name string) (string, error) {
	label := strings.ToUpper(name)
	if label == "" || label[0] == '_' || len(label) > maxLabelLength || strings.Trim(label, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") != "" {
		return "", usererr.New("%q cannot be the label of a type", name).
			Then("use up to %d letters and underscores, such as BOOKING_CODE", maxLabelLength)
	}
	return label, nil
}

type userPattern struct {
	label          string
	written, plain *regexp.Regexp // for the original text, and for its view
}

func compilePatterns(patterns []Pattern) ([]userPattern, error) {
	compiled := make([]userPattern, len(patterns))
	for i, p := range patterns {
		label, err := CheckLabel(p.Label)
		if err != nil {
			return nil, fmt.Errorf("anonymize.patterns: pattern %d: %w", i+1, err)
		}
		written, plain, err := compileBoth(p.Regexp)
		if err != nil {
			return nil, usererr.New("anonymize.patterns: %s: %v", label, err).Then("write the pattern in RE2 syntax")
		}
		if written.MatchString("") {
			return nil, usererr.New("anonymize.patterns: %s matches empty text", label).
				Then("give it a regexp that needs at least one character")
		}
		compiled[i] = userPattern{label, written, plain}
	}
	return compiled, nil
}

func compileBoth(pattern string) (written, plain *regexp.Regexp, err error) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, nil, err
	}
	foldPattern(parsed)
	if plain, err = regexp.Compile(parsed.String()); err != nil {
		return nil, nil, err
	}
	written, err = regexp.Compile(pattern)
	return written, plain, err
}

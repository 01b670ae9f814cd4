package classifier

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/family/bins"
	"github.com/sluiceml/sluice/models/text/anonymize"
	"github.com/sluiceml/sluice/models/text/cleantext"
)

// LongestText is how many bytes of each text column are read, after markup and quoted replies are taken out.
const LongestText = 64 << 10

// Inputs says which columns a classifier reads, and how their text is made safe. Prediction follows it as training did.
type Inputs struct {
	Text      []string           `json:"text"`
	Options   []string           `json:"options,omitempty"`
	Numbers   []string           `json:"numbers,omitempty"`
	Strip     bool               `json:"strip"` // whether HTML markup and quoted replies are taken out
	Anonymize anonymize.Settings `json:"anonymize"`
}

// BesideText returns the columns whose values are in a prepared row's Options: the options, and then the numbers.
func (in Inputs) BesideText() []string { return slices.Concat(in.Options, in.Numbers) }

// Columns returns every column that is read.
func (in Inputs) Columns() []string { return slices.Concat(in.Text, in.BesideText()) }

// Input is one row as the user has it.
type Input struct {
	Text    []string  // one for each of Inputs.Text
	Options []string  // one for each of Inputs.Options
	Numbers []float64 // one for each of Inputs.Numbers; NaN is blank
}

// Hash is the same for equal inputs with the same seed. Spot checks follow from it, so it must never change.
func (input Input) Hash(seed uint64) uint64 {
	hash := ExtendHash(ExtendHash(seed, input.Text), input.Options)
	for _, number := range input.Numbers {
		hash = ExtendHash(hash, []string{bins.Format(number)})
	}
	return hash
}

// Preparer turns inputs into what the members see. It is safe for concurrent use.
type Preparer struct {
	Stripped   cleantext.Tally // what it has taken out so far
	strip      bool
	anonymizer *anonymize.Anonymizer
}

// NewPreparer returns the preparer for these inputs. The key is needed only for pseudonyms.
func (in Inputs) NewPreparer(key []byte) (*Preparer, error) {
	anonymizer, err := anonymize.New(in.Anonymize, key)
	if err != nil {
		return nil, err
	}
	return &Preparer{strip: in.Strip, anonymizer: anonymizer}, nil
}

// Fingerprint differs between preparers that may give different results.
func (p *Preparer) Fingerprint() string {
	return p.anonymizer.Fingerprint() + "/" + strconv.Itoa(cleantext.Version)
}

// Prepare cleans, anonymizes and joins a row's texts, and folds its options.
// It adds what it replaced to found, unless that is nil.
func (p *Preparer) Prepare(input Input, found anonymize.Counts) family.Row {
	var row family.Row
	for i := range input.Text {
		text, spans := p.anonymizer.Rewrite(p.clean(input, i, &p.Stripped))
		if found != nil {
			found.Add(spans)
		}
		if i > 0 {
			text = row.Text + "\n" + text
		}
		row.Text = text
	}
	row.Options = input.BesideText()
	return row
}

// BesideText returns a row's options and numbers as a prepared row has them.
func (input Input) BesideText() (values []string) {
	for _, option := range input.Options {
		values = append(values, Fold(option))
	}
	for _, number := range input.Numbers {
		values = append(values, bins.Format(number))
	}
	return values
}

// Find returns a row's text as Prepare has it before anonymizing, and what would be replaced in it.
func (p *Preparer) Find(input Input) (string, []anonymize.Span) {
	texts := make([]string, len(input.Text))
	for i := range texts {
		texts[i] = p.clean(input, i, new(cleantext.Tally)) // Prepare has counted it.
	}
	text := strings.Join(texts, "\n")
	_, spans := p.anonymizer.Rewrite(text)
	return text, spans
}

// clean returns the part of one of a row's texts that is read.
func (p *Preparer) clean(input Input, column int, stripped *cleantext.Tally) string {
	text := input.Text[column]
	if p.strip {
		text = stripped.Strip(text, input.Text...)
	}
	return beginning(text)
}

// beginning cuts a text to LongestText, if it can at a space: half an address would not be recognised as one.
func beginning(text string) string {
	if len(text) <= LongestText {
		return text
	}
	end := LongestText
	if space := strings.LastIndexFunc(text[:end], unicode.IsSpace); space > end/2 {
		return text[:space]
	}
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// Fold returns the form in which labels and options are compared: case and outer spaces make no difference, and 2.0 is 2.
func Fold(value string) string {
	return family.TrimZeroFraction(strings.ToLower(strings.TrimSpace(value)))
}

package entities

import (
	"math"
	"strings"
	"unicode"

	"github.com/sluiceml/sluice/models/text/tokenize"
)

// form is how a token is written.
type form uint8

const (
	formLower form = iota
	formTitle
	formUpper
	formMixed
	formCode // letters and digits
	formHan
	formMark
	formLink
	formDigit // and after it numbers of 2, 3, 4 and more digits
	forms     = formDigit + 5
)

func (f form) capitalized() bool { return f == formTitle || f == formUpper || f == formMixed }

func formOf(kind tokenize.Kind, written string) form {
	switch kind {
	case tokenize.Number:
		return formDigit + form(min(len(written), 5)-1)
	case tokenize.Unspaced:
		return formHan
	case tokenize.Punctuation:
		return formMark
	}
	letters, capitals, first := 0, 0, false
	for i, r := range written {
		if unicode.IsDigit(r) {
			return formCode
		}
		if letters++; unicode.IsUpper(r) {
			capitals, first = capitals+1, first || i == 0
		}
	}
	switch {
	case capitals == 0:
		return formLower
	case capitals == 1 && first:
		return formTitle
	case capitals == letters:
		return formUpper
	}
	return formMixed
}

// The values of a shape, after one for each form.
const (
	shapeName    = int(forms) + iota // a capital that spelling does not demand
	shapeOpening                     // first in its sentence
	shapeDigits
	shapeHandle  // @, or the token after it
	shapeHashtag // #, or the token after it
	shapeShort
	shapeUnknown        // to the word vectors
	shapeCaseless       // in a sentence with no informative capital
	shapeMostlyCapitals // in a sentence in which most words have one
	shapeRarity         // and after it the further steps of rarity
	shapeSize           = shapeRarity + raritySteps
	raritySteps         = 5
)

// style is how a whole sentence uses capitals.
type style struct{ caseless, mostlyCapitals bool }

func (s sentence) style() style {
	balance := 0
	for _, t := range s {
		if t.form.capitalized() {
			balance++
		} else if t.form == formLower {
			balance -= 3
		}
	}
	return style{caseless: !s.hasCapitals(), mostlyCapitals: balance > 2}
}

// shape fills values with what token i looks like. rank is its place among the word vectors, or negative.
// Spaces between tokens play no part: annotated corpora have them around every mark, and real text does not.
func (s sentence) shape(values []float32, i, rank int, style style) {
	clear(values)
	t, before := s[i], ""
	if i > 0 {
		before = s[i-1].key
	}
	set := func(at int, holds bool) {
		if holds {
			values[at] = 1
		}
	}
	set(int(t.form), true)
	set(shapeName, t.form.capitalized() && !s.opens(i) && t.key != "i")
	set(shapeOpening, s.opens(i))
	set(shapeDigits, t.form >= formDigit || strings.ContainsAny(t.key, "0123456789"))
	set(shapeHandle, t.key == "@" || before == "@")
	set(shapeHashtag, t.key == "#" || before == "#")
	set(shapeShort, t.form <= formMixed && t.end-t.start <= 2)
	set(shapeCaseless, style.caseless)
	set(shapeMostlyCapitals, style.mostlyCapitals)
	if t.form > formCode {
		return
	}
	set(shapeUnknown, rank < 0)
	rarity := float64(raritySteps)
	if rank >= 0 {
		rarity = math.Log(float64(rank+1)/40) / math.Log(5)
	}
	for step := range raritySteps {
		values[shapeRarity+step] = float32(min(max(rarity-float64(step), 0), 1)) / 2
	}
}

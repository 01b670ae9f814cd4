package encoder

import (
	"slices"
	"strings"
	"unicode"

	"github.com/abadojack/whatlanggo"
)

// IsEnglish reports whether a sample of a table's texts is so largely English that an English encoder suits it.
// Such an encoder is worse than none on other languages, while a multilingual one is only a little worse on English.
func IsEnglish(texts []string) bool {
	const maxTexts, maxBytes, minSure, maxForeign = 1000, 300, 10, 0.15
	var sure, foreign float64
	var all strings.Builder
	for _, text := range texts[:min(len(texts), maxTexts)] {
		text = strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
		all.WriteString(text + "\n")
		if found := whatlanggo.Detect(text); found.IsReliable() {
			if sure++; found.Lang != whatlanggo.Eng && !hasEnglishWords(text) {
				foreign++
			}
		}
	}
	if sure >= minSure && foreign > maxForeign*sure {
		return false
	}
	whole := whatlanggo.Detect(all.String())
	return whole.Lang == whatlanggo.Eng || whole.Script == nil ||
		whole.Script == unicode.Latin && (!whole.IsReliable() || hasEnglishWords(all.String()))
}

// englishWords are common in English, and together rare in any other language.
var englishWords = strings.Fields("the and to from with you your my it this that what how some please have would by")

// hasEnglishWords corrects the detector's trigrams, which names and a repeated word such as "play" can mislead.
func hasEnglishWords(text string) bool {
	const minShare = 0.08
	var all, english float64
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		if all++; slices.Contains(englishWords, word) {
			english++
		}
	}
	return english > minShare*all
}

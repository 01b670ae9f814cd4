package encoder

import (
	"strings"
	"unicode"

	"github.com/abadojack/whatlanggo"
)

// IsEnglish reports whether a sample of a table's texts is so largely English that an English encoder suits it.
// Such an encoder is worse than none on other languages, while a multilingual one is only a little worse on English.
func IsEnglish(texts []string) bool {
	const mostTexts, mostBytes, fewestSure, mostForeign = 1000, 300, 10, 0.15
	var sure, foreign float64
	var all strings.Builder
	for _, text := range texts[:min(len(texts), mostTexts)] {
		text = strings.ToValidUTF8(text[:min(len(text), mostBytes)], "")
		all.WriteString(text + "\n")
		if found := whatlanggo.Detect(text); found.IsReliable() {
			if sure++; found.Lang != whatlanggo.Eng {
				foreign++
			}
		}
	}
	if sure >= fewestSure && foreign > mostForeign*sure {
		return false
	}
	whole := whatlanggo.Detect(all.String())
	return whole.Lang == whatlanggo.Eng || whole.Script == nil || whole.Script == unicode.Latin && !whole.IsReliable()
}

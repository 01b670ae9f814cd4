package anonymize

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// detectFirst detects the first copy of a phrase.
func detectFirst(phrase, label string) Detector {
	return func(texts []string) [][]Span {
		found := make([][]Span, len(texts))
		for i, text := range texts {
			if before, _, ok := strings.Cut(text, phrase); ok {
				start := utf8.RuneCountInString(before)
				found[i] = []Span{{Start: start, End: start + utf8.RuneCountInString(phrase), Label: label}}
			}
		}
		return found
	}
}

func TestADetectorAddsToTheBuiltInOnes(t *testing.T) {
	for _, c := range []struct {
		settings                  Settings
		phrase, label, text, want string
	}{
		{Settings{}, "kettle", Person, "😀 the kettle has ann@example.com", "😀 the <PERSON> has <EMAIL>"},
		{Settings{}, "kettle", "TEAM", "the kettle", "the <TEAM>"},
		{Settings{}, "kettle", Person, "kettle@example.com", "<EMAIL>"},
		{Settings{}, "zorblax", Person, "the zorblax and the zorblax", "the <PERSON> and the <PERSON>"},
		{Settings{}, "café", Person, `{"a": "the\ncaf\u00e9 is shut"}`, `{"a": "the\n<PERSON> is shut"}`},
		{Settings{Allow: []string{"kettle"}}, "kettle", Person, "the kettle", "the kettle"},
		{Settings{Off: []string{"person"}}, "kettle", Person, "the kettle", "the kettle"},
	} {
		a := mustNew(t, c.settings)
		alone, _ := a.Rewrite(c.text)
		require.NotContains(t, alone, Person)
		got, _ := a.RewriteWith(c.text, Detect(detectFirst(c.phrase, c.label), []string{"other", c.text})[1])
		require.Equal(t, c.want, got)
	}
}

func TestWhateverIsDetectedJSONStaysJSON(t *testing.T) {
	a := mustNew(t, Settings{})
	rapid.Check(t, func(t *rapid.T) {
		text, err := json.Marshal(rapid.MapOfN(rapid.String(), rapid.SliceOfN(rapid.String(), 0, 3), 1, 3).Draw(t, "object"))
		require.NoError(t, err)
		anywhere := func(texts []string) [][]Span {
			length := utf8.RuneCountInString(texts[0])
			start := rapid.IntRange(0, length-1).Draw(t, "start")
			return [][]Span{{{Start: start, End: rapid.IntRange(start+1, length).Draw(t, "end"), Label: Person}}}
		}
		got, _ := a.RewriteWith(string(text), Detect(anywhere, []string{string(text)})[0])
		require.True(t, json.Valid([]byte(got)), got)
	})
}

package anonymize

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

type message struct {
	text  string
	spans []Span
}

var marked = regexp.MustCompile(`(?s)\{\{(\w+) (.*?)\}\}`)

func readMessages(t testing.TB) []message {
	t.Helper()
	file, err := os.ReadFile("testdata/messages.txt")
	if err != nil {
		t.Fatal(err)
	}
	var messages []message
	for _, source := range strings.Split(string(file), "\n====\n")[1:] {
		var m message
		read := 0
		for _, at := range marked.FindAllStringSubmatchIndex(source, -1) {
			m.text += source[read:at[0]]
			start := utf8.RuneCountInString(m.text)
			m.text, read = m.text+source[at[4]:at[5]], at[1]
			m.spans = append(m.spans, Span{Start: start, End: utf8.RuneCountInString(m.text), Label: source[at[2]:at[3]]})
		}
		m.text += source[read:]
		messages = append(messages, m)
	}
	return messages
}

// score returns the share of marked spans with every letter and digit covered, and the share of found spans that
// touch a marked one. It logs each mistake.
func score(t *testing.T, messages []message) (recall, precision float64) {
	a := mustNew(t, Settings{})
	var wanted, covered, found, right float64
	for _, m := range messages {
		text := []rune(m.text)
		_, spans := a.Rewrite(m.text)
		for _, want := range m.spans {
			hidden := true
			for i := want.Start; i < want.End; i++ {
				hidden = hidden && (!unicode.In(text[i], unicode.L, unicode.N) || overlaps(spans, Span{Start: i, End: i + 1}))
			}
			if want.Label != "other" {
				wanted, covered = wanted+1, covered+float64(count(hidden))
				if !hidden {
					t.Logf("missed %s %q", want.Label, string(text[want.Start:want.End]))
				}
			}
		}
		for _, span := range spans {
			found, right = found+1, right+float64(count(overlaps(m.spans, span)))
			if !overlaps(m.spans, span) {
				t.Logf("wrongly found %s %q", span.Label, string(text[span.Start:span.End]))
			}
		}
	}
	t.Logf("%v spans: recall %.3f, precision %.3f", wanted, covered/wanted, right/found)
	return covered / wanted, right / found
}

func overlaps(spans []Span, with Span) bool {
	return slices.ContainsFunc(spans, func(s Span) bool { return s.Start < with.End && with.Start < s.End })
}

func TestMessagesOfManyStyles(t *testing.T) {
	if recall, precision := score(t, readMessages(t)); recall < 0.975 || precision < 0.98 {
		t.Errorf("recall %.3f, precision %.3f", recall, precision)
	}
}

// A type with few spans could fail wholly within the pooled score.
func TestEachTypeInTheMessages(t *testing.T) {
	a := mustNew(t, Settings{})
	wanted, right := map[string]float64{}, map[string]float64{}
	for _, m := range readMessages(t) {
		_, spans := a.Rewrite(m.text)
		for _, want := range m.spans {
			wanted[want.Label]++
			ofType := slices.DeleteFunc(slices.Clone(spans), func(s Span) bool { return s.Label != want.Label })
			right[want.Label] += float64(count(overlaps(ofType, want)))
		}
	}
	for _, label := range builtInTypes {
		if share := right[label] / wanted[label]; !(share >= 0.85) {
			t.Errorf("%v of %v spans of %s were found as such", right[label], wanted[label], label)
		}
	}
}

func BenchmarkRewrite(b *testing.B) {
	var dense []string
	for _, m := range readMessages(b) {
		dense = append(dense, m.text)
	}
	cases := map[string][]string{
		"dense":    dense,
		"ordinary": {"I was charged twice for the same ride yesterday, and the app still shows the payment as pending. Can you help?"},
	}
	for _, unit := range repetitiveUnits {
		cases["repeated "+unit] = []string{strings.Repeat(unit, 1<<18/len(unit))}
	}
	a := mustNew(b, Settings{})
	for name, texts := range cases {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(strings.Join(texts, ""))))
			for b.Loop() {
				for _, text := range texts {
					a.Rewrite(text)
				}
			}
		})
	}
}

package anonymize

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/must"
)

func TestEachKindOnItsOwn(t *testing.T) {
	a := mustNew(t, Settings{})
	for _, section := range strings.Split(string(must.Get(os.ReadFile("testdata/types.txt"))), "\n==== ")[1:] {
		lines := strings.Split(strings.TrimSpace(section), "\n")
		t.Run(lines[0], func(t *testing.T) {
			for _, line := range lines[1:] {
				line = strings.ReplaceAll(line, "⏎", "\n")
				text, want := marked.ReplaceAllString(line, "$2"), marked.ReplaceAllString(line, "<$1>")
				if got, _ := a.Rewrite(text); got != want {
					t.Errorf("%q\n got %q\nwant %q", text, got, want)
				}
			}
		})
	}
}

// Keys are drawn here, so that the repository holds nothing that a scanner would take for a real one.
func TestDrawnKeysAreReplaced(t *testing.T) {
	const digits, small, capital = "0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	random, a := rand.New(rand.NewPCG(1, 2)), mustNew(t, Settings{})
	draw := func(alphabet string, length int) string {
		key := make([]byte, length)
		for i := range key {
			key[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(key)
	}
	base62, hex := digits+small+capital, digits+"abcdef"
	for _, kind := range []struct {
		name   string
		missed int // of 1,000: with neither a format nor a label, a key is sometimes made of words by chance
		key    func() string
	}{
		{"AWS", 0, func() string { return "AKIA" + draw(capital+"234567", 16) }},
		{"GitHub", 0, func() string { return "ghp_" + draw(base62, 36) }},
		{"Stripe", 0, func() string { return "sk_live_" + draw(base62, 24) }},
		{"Google", 0, func() string { return "AIza" + draw(base62+"-_", 34) + "x" }},
		{"Slack", 0, func() string { return "xoxb-" + draw(digits, 12) + "-" + draw(digits, 12) + "-" + draw(base62, 24) }},
		{"JWT", 0, func() string {
			return "eyJ" + draw(base62, 17) + ".eyJ" + draw(base62, 40) + "." + draw(base62+"-_", 42) + "A"
		}},
		{"hex", 0, func() string { return draw(hex, 32) }},
		{"base64", 2, func() string { return "Q" + draw(base62+"+/", 41) + "g==" }},
		{"base62", 5, func() string { return draw(base62, 24) }},
		{"base36", 10, func() string { return draw(digits+small, 32) }},
	} {
		var missed []string
		for range 1000 {
			if got, _ := a.Rewrite("it stopped accepting " + kind.key() + " today"); got != "it stopped accepting <SECRET> today" {
				missed = append(missed, got)
			}
		}
		if len(missed) > kind.missed {
			t.Errorf("%s: %d missed, such as %q", kind.name, len(missed), missed[:min(len(missed), 4)])
		}
	}
}

func TestEscapingChangesNothingThatIsFound(t *testing.T) {
	const text = "Regards,\nRené Müller\n+44 20 7946 0321, rene@example.org 😀"
	a := mustNew(t, Settings{Pseudonyms: true})
	want, _ := a.Rewrite(text)
	escapes := []func(rune) string{
		func(r rune) string { return string(r) },
		func(r rune) string { return fmt.Sprintf("&#%d;", r) },
		func(r rune) string { return fmt.Sprintf("&#x%x;", r) },
		func(r rune) string { return url.PathEscape(string(r)) },
		func(r rune) string { return fmt.Sprintf(`\u%04x`, r&0xFFFF) },
		func(r rune) string { return fmt.Sprintf("_x%04X_", r&0xFFFF) },
	}
	rapid.Check(t, func(t *rapid.T) {
		var escaped string
		for _, r := range strings.TrimSuffix(text, "😀") {
			escaped += escapes[rapid.IntRange(0, len(escapes)-1).Draw(t, "escape")](r)
		}
		rewritten, _ := a.Rewrite(escaped + "😀")
		var read view
		if read.read(rewritten, true); read.text != want {
			t.Fatalf("%q became %q, want %q", escaped, read.text, want)
		}
	})
}

func TestListsAndObjects(t *testing.T) {
	a := mustNew(t, Settings{})
	for text, want := range map[string]string{
		`[{"id": 4155550162, "body": "Bye,\nRen\u00e9 Novak\n415-555-0162"}]`: `[{"id": 4155550162, "body": "Bye,\n<PERSON>\n<PHONE>"}]`,
		`["What is your date of birth?", "3/5/1979", null]`:                   `["What is your date of birth?", "<ID>", null]`,
		`["C:\\Users\\ann\\a.txt\nann@example.org"]`:                          `["C:\\Users\\<HANDLE>\\a.txt\n<EMAIL>"]`,
		`{"password":"tulip","phone":4155550162,"hn@example.org":true}`:       `{"password":"<SECRET>","phone":"<PHONE>","<EMAIL>":true}`,
	} {
		if got, _ := a.Rewrite(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestJSONKeepsItsShape(t *testing.T) {
	pieces := []string{`"`, `\`, "\\n", "\n", "\b", "x41", "&quot;", "é", "%22", `\u00`, "password: ", "415-555-", "0162", " "}
	var messages []string
	for _, m := range readMessages(t) {
		messages = append(messages, m.text)
	}
	piece := rapid.OneOf(rapid.SampledFrom(pieces), rapid.SampledFrom(pieces), rapid.SampledFrom(messages))
	texts := rapid.Map(rapid.SliceOfN(piece, 0, 8), func(parts []string) string { return strings.Join(parts, "") })
	a := mustNew(t, Settings{Patterns: []Pattern{{Label: "MARK", Regexp: `[\\:]\s*\S`}}})
	rapid.Check(t, func(t *rapid.T) {
		lists := rapid.SliceOfN(rapid.SliceOfN(texts, 1, 3), 1, 3).Draw(t, "lists")
		rewritten, _ := a.Rewrite(string(must.Get(json.Marshal(lists))))
		var got [][]string
		if err := json.Unmarshal([]byte(rewritten), &got); err != nil || len(got) != len(lists) || len(got[0]) != len(lists[0]) {
			t.Fatalf("%s: %v", rewritten, err)
		}
	})
}

func TestPatternsMatchEitherWidth(t *testing.T) {
	for _, c := range [][3]string{
		{`会员号：\d+`, "会员号：８８１，好", "<OWN>，好"},
		{`会员号：\d+`, "会员号:881", "<OWN>"},
		{`（[０-９]{3}）`, "见（881）", "见<OWN>"},
		{`暗号[：=][^，]+`, "暗号：蓝天，谢谢", "<OWN>，谢谢"},
		{`tag%20\d`, "a tag%207", "a <OWN>"},
	} {
		if got, _ := mustNew(t, Settings{Patterns: []Pattern{{Label: "own", Regexp: c[0]}}}).Rewrite(c[1]); got != c[2] {
			t.Errorf("%s in %q: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestARowsOwnValues(t *testing.T) {
	a := mustNew(t, Settings{Off: builtInTypes})
	for _, c := range []struct{ cell, label, replaced, text, want string }{
		{
			"Will Zoë-Marsh", "", "<PERSON>",
			"I will tell Will that ZOE marsh planned it", "I will tell <PERSON> that <PERSON> <PERSON> planned it",
		},
		{"Ann", "", "<PERSON>", "ann planned Ann's day", "<PERSON> planned <PERSON>'s day"},
		{"高兴国", "", "<PERSON>", "请找高兴国，兴国很高兴", "请找<PERSON>，<PERSON>很高兴"},
		{"+44 7700 900461", "", "<PHONE>", "not 07700-900461", "not <PHONE>"},
		{"tiger.lily@example.org", "", "<EMAIL>", "log in as tigerlily", "log in as <EMAIL>"},
		{"K-2291", "MEMBER", "<MEMBER>", "k2291, not K-22915", "<MEMBER>, not K-22915"},
		{`{"name": "Oak", "id": 7}`, "", "<REDACTED>", "name Oak, id 7", "name <PERSON>, id 7"},
		{" ", "", " ", "a b", "a b"},
	} {
		whole := a.ReplaceWhole(c.cell, c.label)
		got, _ := a.Rewrite(c.text, whole.Values...)
		if diff := cmp.Diff([]string{c.replaced, c.want}, []string{whole.Text, got}); diff != "" {
			t.Errorf("%q: %s", c.cell, diff)
		}
	}
}

package anonymize

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/usererr"
)

// repetitiveUnits make the texts on which a detector that looks too far would take quadratic time.
var repetitiveUnits = []string{
	"1 ", "1-", "a.", "a@", "A ", "Ann ", "van ", "1 Mill St ", "a://", "<", "王路1号", "a1:", "pin ", "GB12 ",
	"Apt 1 ", "12 Aa ", "Aa 1, 1234 ", "dob 1 ", "password ", "password: a ", "your pin? ", "code ", "\\n", "&amp;",
	"-----BEGIN PRIVATE KEY", "key-a1b2c3d4e5f6g7 ", "1  ", "tel123", "@ ", "last 4 card 1234 ", "我叫王明。", "[1,",
}

func mustNew(t testing.TB, settings Settings) *Anonymizer {
	t.Helper()
	a, err := New(settings, []byte("a key for tests"))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestRewrite(t *testing.T) {
	booking := []Pattern{{Label: "booking_code", Regexp: `ADR-\d+`}}
	for _, c := range []struct {
		settings   Settings
		text, want string
	}{
		{Settings{}, "Hi, I'm Anna Keller (anna@example.com).", "Hi, I'm <PERSON> (<EMAIL>)."},
		{Settings{}, "Call +65 6123 4567 10 times", "Call <PHONE> 10 times"},
		{Settings{}, "Card 4111 1111 1111 1111 12/28, IBAN GB82 WEST 1234 5698 7654 32 THEN", "Card <CARD> 12/28, IBAN <IBAN> THEN"},
		{Settings{}, "It is 12 Baker Street. Nobody came.", "It is <ADDRESS>. Nobody came."},
		{Settings{}, "See https://example.com/a?b=1.", "See <URL>."},
		{Settings{}, "<PERSON> of <ID_3012345678>", "<PERSON> of <ID_3012345678>"},
		{Settings{}, "is rahul coming, or did gareth cancel", "is <PERSON> coming, or did <PERSON> cancel"},
		{Settings{}, "Left at Na Kuthence 2, 216 48 Česká Skalice on Monday.", "Left at <ADDRESS> on Monday."},
		{Settings{}, "Senden Sie das Paket an Königsallee 92a, 40212 Düsseldorf", "Senden Sie das Paket an <ADDRESS>"},
		{Settings{}, "DOB: 14/03/1987, born on March 3rd, 1990, paid 15/03/2026", "DOB: <ID>, born on <ID>, paid 15/03/2026"},
		{Settings{}, "Card 4539 1488 0343 6467 exp 09/27, plate B 1234 XYZ", "Card <CARD> exp 09/27, plate <ID>"},
		{Settings{}, "山田太郎様、番号は090-1234-5678です", "<PERSON>様、番号は<PHONE>です"},
		{Settings{Off: []string{"ADDRESS"}}, "Budi Santoso Jalan Sudirman 5", "<PERSON> Jalan Sudirman 5"},
		{Settings{Disabled: true}, "I'm Anna Keller", "I'm Anna Keller"},
		{Settings{Off: []string{"address"}}, "Anna says Jalan Ahmad Yani is shut", "<PERSON> says Jalan Ahmad Yani is shut"},
		{Settings{Off: []string{"ADDRESS"}}, "9 Victoria Road, Leeds LS6 1AS", "9 Victoria Road, Leeds <POSTCODE>"},
		{Settings{Off: []string{"URL"}}, "https://example.com/?to=ann@example.org", "https://example.com/?to=<EMAIL>"},
		{Settings{Patterns: booking}, "Booking ADR-1234 was late", "Booking <BOOKING_CODE> was late"},
		{
			Settings{Deny: []string{"Blue Heron", "蓝鹭"}},
			"the BLUE  heron plan, blue herons, 是蓝鹭吗", "the <REDACTED> plan, blue herons, 是<REDACTED>吗",
		},
		{
			Settings{Allow: []string{"Ralph Lauren", "help@example.com"}},
			"Lauren got Ralph Lauren from help@example.com", "<PERSON> got Ralph Lauren from help@example.com",
		},
		{Settings{Allow: []string{"Anna"}}, "Anna is anna@example.com", "Anna is <EMAIL>"},
	} {
		for _, settings := range []Settings{c.settings, c.settings.Sealed().Sealed()} {
			if got, _ := mustNew(t, settings).Rewrite(c.text); got != c.want {
				t.Errorf("%q\n got %q\nwant %q", c.text, got, c.want)
			}
		}
	}
}

func TestSpansCountCodePoints(t *testing.T) {
	text, spans := mustNew(t, Settings{}).Rewrite("😀 电话：１３８１２３４５６７８，é")
	if diff := cmp.Diff([]Span{{Start: 5, End: 16, Label: Phone}}, spans); diff != "" || text != "😀 电话：<PHONE>，é" {
		t.Error(text, diff)
	}
}

func TestPseudonyms(t *testing.T) {
	const text = "Anna Keller, 202-555-0143; ANNA KELLER, (202) 555 0143; Peter Keller"
	settings := Settings{Pseudonyms: true}
	a := mustNew(t, settings)
	got, _ := a.Rewrite(text)
	tokens := regexp.MustCompile(`<[A-Z]+_[0-9a-f]+>`).FindAllString(got, -1)
	if len(tokens) != 5 || tokens[0] != tokens[2] || tokens[1] != tokens[3] || tokens[0] == tokens[4] {
		t.Fatal(got)
	}
	other, err := New(settings, []byte("another key"))
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := other.Rewrite(text); strings.Contains(again, tokens[0]) || other.Fingerprint() == a.Fingerprint() {
		t.Error("the key makes no difference")
	}
	if _, err := New(settings, nil); !usererr.Is(err) || !strings.Contains(err.Error(), KeyVariable) {
		t.Error(err)
	}
}

func TestSettingsInJSON(t *testing.T) {
	for text, want := range map[string]Settings{"true": {}, "false": {Disabled: true}, `{"pseudonyms": true}`: {Pseudonyms: true}} {
		var got Settings
		if err := json.Unmarshal([]byte(text), &got); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s: %+v, %v", text, got, err)
		}
	}
	if err := json.Unmarshal([]byte(`{"denny": []}`), new(Settings)); err == nil {
		t.Error("an unknown key was accepted")
	}
	sealed, err := json.Marshal(Settings{Deny: []string{"Keller"}, Allow: []string{"Keller"}}.Sealed())
	if err != nil || strings.Contains(strings.ToLower(string(sealed)), "keller") {
		t.Errorf("%s, %v", sealed, err)
	}
}

func TestBadSettings(t *testing.T) {
	for want, settings := range map[string]Settings{
		"did you mean ADDRESS": {Off: []string{"adress"}},
		"label":                {Patterns: []Pattern{{Label: "a b", Regexp: "x"}}},
		"RE2":                  {Patterns: []Pattern{{Label: "A", Regexp: "(?<=x)"}}},
		"empty":                {Patterns: []Pattern{{Label: "A", Regexp: "x*"}}},
		"entry 2":              {Deny: []string{"x", " "}},
	} {
		if err := settings.Check(); !usererr.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCleanTextAllocatesNothing(t *testing.T) {
	a := mustNew(t, Settings{Deny: []string{"heron"}})
	if n := testing.AllocsPerRun(100, func() { a.Rewrite("My Visa isn’t working since 12/03, order 55123 for $20. Zorblat!") }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestAResultDoesNotDependOnOtherTexts(t *testing.T) {
	shared := mustNew(t, Settings{Pseudonyms: true})
	var running sync.WaitGroup
	for _, m := range readMessages(t) {
		want, _ := mustNew(t, Settings{Pseudonyms: true}).Rewrite(m.text)
		running.Go(func() {
			if got, _ := shared.Rewrite(m.text); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
	running.Wait()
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

// checkSpans requires spans to be in order, and to be exactly what was replaced.
func checkSpans(t interface{ Fatalf(string, ...any) }, a *Anonymizer, text string) {
	got, spans := a.Rewrite(text)
	var want strings.Builder
	rest, read := text, 0
	for _, span := range spans {
		if span.Start < read || span.End <= span.Start || span.End > utf8.RuneCountInString(text) {
			t.Fatalf("%q has spans %v", text, spans)
		}
		want.WriteString(rest[:prefixSize(rest, span.Start-read)] + "<" + span.Label + ">")
		rest, read = rest[prefixSize(rest, span.End-read):], span.End
	}
	if got != want.String()+rest {
		t.Fatalf("%q became %q, with spans %v", text, got, spans)
	}
}

func TestShuffledMessagesKeepTheirSpansStraight(t *testing.T) {
	pieces := append([]string{"\xff", "\xe2\x80", "\u200b"}, repetitiveUnits...)
	for _, m := range readMessages(t) {
		pieces = append(pieces, regexp.MustCompile(`\w+ ?|\W`).FindAllString(m.text, -1)...)
	}
	a := mustNew(t, Settings{})
	rapid.Check(t, func(t *rapid.T) {
		var text string
		for _, start := range rapid.SliceOfN(rapid.IntRange(0, len(pieces)-8), 1, 20).Draw(t, "starts") {
			text += strings.Join(pieces[start:start+1+start%7], "")
		}
		checkSpans(t, a, text)
	})
}

func FuzzRewrite(f *testing.F) {
	for _, m := range readMessages(f) {
		f.Add(m.text)
	}
	for _, unit := range repetitiveUnits {
		f.Add(strings.Repeat(unit, 50))
	}
	a := mustNew(f, Settings{})
	f.Fuzz(func(t *testing.T, text string) { checkSpans(t, a, text) })
}

// Stored models hold sealed entries, so the digest of a phrase must never change.
func TestSealedEntriesOfStoredModelsStillMatch(t *testing.T) {
	stored := Settings{Deny: []string{"sealed:2:e4c5350db9ea8ccb"}}
	if got, _ := mustNew(t, stored).Rewrite("the blue heron plan"); got != "the <REDACTED> plan" {
		t.Error(got)
	}
}

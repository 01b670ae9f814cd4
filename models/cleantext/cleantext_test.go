package cleantext

import (
	"strings"
	"testing"
)

var untouched = []string{
	"",
	"fare < 5 and wait > 10, so a<b and b>c",
	"<PERSON> lives at <ADDRESS>; write to <ann@example.com>",
	"shares of <IBM> rose &lt; 2 pct; <br and more> <3",
	"On Monday the driver wrote: see you at the gate",
	"It broke. On 12 May your agent wrote: we will refund you. Nothing came.",
	"I ran\n> sluice train\nand it failed",
	"From: Jakarta\nTo: Bandung\nThe fare was wrong",
	"> only\n> a\n> quotation",
	"See below.\n---------- Forwarded message ---------\nFrom: Ann\nSent: Monday\n\nMy card is blocked",
}

var stripped = map[string]string{
	"<p>My card&nbsp;is <b>bloc</b>ked &amp; lost.</p><p>Help</p>":                          "My card is blocked & lost.\nHelp",
	"<HTML><style>p {color: red}</style><script>a<b</script><!-- x --><o:p>Late</o:p>":      "Late",
	"one<br>two<BR/>three <PERSON> at <ADDRESS> <PERSON_3fa2c1>":                            "one\ntwo\nthree <PERSON> at <ADDRESS> <PERSON_3fa2c1>",
	"<table><tr><td>fare</td><td>12</td></tr></table>":                                      "fare 12",
	"Still broken.\n\nOn Mon, 4 Jan 2027 at 10:02, Help <\nh@example.com> wrote:\n> Fixed?": "Still broken.",
	"On 4/1/27, Help wrote:\r\n> Which card?\r\nThe blue one.\r\n> When?\r\nToday.":         "The blue one.\r\nToday.",
	"No. On Mon, Jan 4, 2027 at 10:02 AM Help wrote: Is it fixed?":                          "No.",
	"Thanks\n-----Original Message-----\nFrom: Help\nIs it fixed?":                          "Thanks",
	"Yes\n________________\nFrom: Help\nSent: Monday\nTo: Ann\n\nIs it fixed?":              "Yes",
	"Nein\n\nAm 04.01.2027 um 10:02 schrieb Hilfe:\n> Geht es?":                             "Nein",
	"还是不行\n在 2027年1月4日，客服 写道：\n> 好了吗":                                                       "还是不行",
	"No\n> Is it\n> fixed?": "No",
	"<div>No</div><div>On 4 Jan 2027, Help wrote:</div><blockquote>Fixed?<br>Bye</blockquote>": "No",
}

func TestStrip(t *testing.T) {
	for text, want := range stripped {
		if got := Strip(text); got != want {
			t.Errorf("Strip(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestPlainTextIsUntouched(t *testing.T) {
	for _, text := range untouched {
		if got := Strip(text); got != text {
			t.Errorf("Strip(%q) = %q", text, got)
		}
	}
	if n := testing.AllocsPerRun(10, func() { Strip("Note: the fare < 5\nis wrong") }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzStrip(f *testing.F) {
	for text := range stripped {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := Strip(text); !strings.Contains(text, "<") && strings.TrimSpace(text) != "" && got == "" {
			t.Errorf("nothing is left of %q", text)
		}
	})
}

func BenchmarkStripPlain(b *testing.B) {
	text := strings.Repeat("The driver was late again, and the fare was wrong.\n", 20)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Strip(text)
	}
}

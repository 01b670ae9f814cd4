package cleantext

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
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

	// People who tell what somebody wrote.
	"It is late.\nOn 12 March your agent wrote: it has been sent.\nWhere is it?",
	"It is late.\nOn 12 March 2026 your agent wrote:\nIt has been sent.\nWhere is it?",
	"It is late. On 12 March 2026 at 10:30 your agent wrote: it has been sent. Where is it?",
	"It is late.\nOn 12 March help@example.com wrote: it has been sent.\nWhere is it?",
	"Es fehlt.\nAm 12. März schrieb Ihr Kollege: es ist unterwegs.\nWo ist es?",

	// The quotation is the only content.
	"FYI\n> My card\n> is blocked",
	"Hi team,\nsee below.\n\nSent from my iPhone\n\nOn 4 Jan 2027, at 10:02, Ann wrote:\n> My card is blocked",
	"Hello,\nOn Mon, 4 Jan 2027 at 10:02, Help wrote:\nWhich card?\nThe blue one.",
}

// forwards follow a cover note. Each holds a reply of its own, which is part of what was forwarded.
var forwards = []string{
	"Begin forwarded message:\n\n> From: Ann\n> Subject: Card\n>\n> It is blocked",
	"> Begin forwarded message:\n>\n> From: Ann\n>\n> It is blocked",
	"Anfang der weitergeleiteten Nachricht:\n\n> Von: Ann\n>\n> Gesperrt",
	"Début du message réexpédié :\n\n> De: Ann\n>\n> Bloquée",
	"下面是被转发的邮件：\n\n> 发件人: Ann\n>\n> 卡被锁了",
	"> Feladó: Ann <ann@example.com>\n> Tárgy: Kártya\n>\n> Letiltva",
	"---------- Mensaje reenviado ---------\nDe: Ann\nEnviado: lunes\n\nBloqueada",
	"---------- Forwarded message ---------\nFrom: Ann\n\nNo\n\nOn Mon, 4 Jan 2027 at 10:02, Help wrote:\n> Is the card\n> working?",
	"-----Original Message-----\nFrom: Ann\nSent: Monday\nSubject: Card\n\nIt is blocked",
	"From: Ann\nSent: Monday\nTo: Help\nSubject: FW: Card\n\nIt is blocked",
	"Von: Ann\nGesendet: Montag\nBetreff: Karte\n\nGesperrt",
	"De : Ann\nEnvoyé : lundi\nObjet : Carte\n\nBloquée",
}

func TestAForwardedMessageIsKeptWhateverStandsAboveIt(t *testing.T) {
	above := slices.Concat(untouched, slices.Sorted(maps.Keys(stripped)))
	// Markup changes the spaces. Below Outlook's headers, only the subject of the first block counts.
	above = slices.DeleteFunc(above, func(text string) bool { return isHTML(text) || firstHeaders(text) < len(text) })
	rapid.Check(t, func(t *rapid.T) {
		message := rapid.SampledFrom(forwards).Draw(t, "message")
		text := rapid.SampledFrom(above).Draw(t, "above") + "\nPlease take this one.\n\n" + message
		if rapid.Bool().Draw(t, "crlf") {
			text, message = strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(message, "\n", "\r\n")
		}
		require.Contains(t, Strip(text), message)
	})
	const apple = `<div>Yours</div><blockquote type="cite"><div>Begin forwarded message:</div>` +
		`<div>From: Ann</div><p>Blocked</p></blockquote>`
	require.Equal(t, "Yours\n> Begin forwarded message:\n> From: Ann\n> Blocked", Strip(apple))
}

func TestTheRowsSubjectTellsAForwardFromAReply(t *testing.T) {
	for _, c := range []struct {
		subject, quotedSubject string
		kept                   bool
	}{
		{"FW: RE: Card", "RE: Card", true}, {"[External] Fwd: Card", "RE: Card", true}, {"WG: Karte", "AW: Karte", true},
		{"Card", "Card", true}, {"RE: FW: Card", "FW: Card", true},
		{"RE: Card", "Card", false}, {"Card", "RE: Card", false}, {"回复：卡", "卡", false},
	} {
		body := "Please deal with it\n\nFrom: Ann\nSent: Monday\nSubject: " + c.quotedSubject + "\n\nIt is blocked"
		want := "Please deal with it"
		if c.kept {
			want = body
		}
		require.Equal(t, want, Strip(body, c.subject, body), "%+v", c)
	}
}

func TestTallySaysHowMuchWasRemoved(t *testing.T) {
	var tally Tally
	require.Equal(t, "école", tally.Strip("<p>école</p>"))
	require.Empty(t, tally.Notes("a.csv"))
	require.Equal(t, "No", tally.Strip("No\n> Is\n> it so"))
	require.Equal(t, []string{"a.csv: stripping quoted replies removed 65.0% of the text (cells shortened: 1)"}, tally.Notes("a.csv"))
}

var stripped = map[string]string{
	"<p>My card&nbsp;is <b>bloc</b>ked &amp; lost.</p><p>Help</p>":                     "My card is blocked & lost.\nHelp",
	"<HTML><style>p {color: red}</style><script>a<b</script><!-- x --><o:p>Late</o:p>": "Late",

	"one<br>two<BR/>three <PERSON> at <ADDRESS> <PERSON_3fa2c1>": "one\ntwo\nthree <PERSON> at <ADDRESS> <PERSON_3fa2c1>",

	"<table><tr><td>fare</td><td>12</td></tr></table>":                                      "fare 12",
	"Still broken.\n\nOn Mon, 4 Jan 2027 at 10:02, Help <\nh@example.com> wrote:\n> Fixed?": "Still broken.",
	"On 4/1/27, Help wrote:\r\n> Which card?\r\nThe blue one.\r\n> When?\r\nToday.":         "The blue one.\r\nToday.",
	"No. On Mon, Jan 4, 2027 at 10:02 AM Help wrote: Is it fixed?":                          "No.",
	"Thanks\n-----Original Message-----\nFrom: Help\nIs it fixed?":                          "Thanks",
	"Yes\n________________\nFrom: Help\nSent: Monday\nTo: Ann\n\nIs it fixed?":              "Yes",
	"Nein\n\nAm 04.01.2027 um 10:02 schrieb Hilfe:\n> Geht es?":                             "Nein",
	"还是不行\n在 2027年1月4日，客服 写道：\n> 好了吗":                                                       "还是不行",
	"No\n> Is it\n> fixed?": "No",
	"On 12 March I paid.\nOn Mon, 4 Jan 2027 at 10:02, Help wrote:\nWhen?":                     "On 12 March I paid.",
	"He wrote: no. On January 4, 2027, Help <h@example.com> wrote: Who?":                       "He wrote: no.",
	"No\n##- Please type your reply above this line -##\nSubject: Card":                        "No",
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

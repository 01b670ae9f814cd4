package novelty

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/family"
)

var training = []string{
	"my card was charged twice for the same order", "the driver never arrived and nobody answered the phone",
	"please change the delivery address on my account", "I would like a refund because the parcel was broken",
	"the application crashes when starting a payment", "error 404",
	"我的订单还没有收到退款", "водитель не приехал и деньги списали дважды",
	"asdfghjkl", "qwerty", "xxxxx", // people type these into real tables, too
}

func learned(t testing.TB) *Lexicon {
	t.Helper()
	var examples family.InMemory
	for _, text := range slices.Repeat(training, 3) {
		examples = append(examples, family.Example{Row: family.Row{Text: text}})
	}
	lexicon, err := Learn(examples)
	if err != nil {
		t.Fatal(err)
	}
	return lexicon
}

func TestWhatIsUnintelligible(t *testing.T) {
	reader := learned(t).NewReader()
	for want, texts := range map[bool][]string{
		true: {
			"", " \n", "...", "？！。", "-", "asdfghjkl", "QWERTY", "xxxxx", "sdkfjh skjdfh", "123456", "<PERSON>",
			"фывапролд", "ъхзщшг", "的的的的", "龘靐齉爩",
		},
		false: {"refund", "refunded", "404", "refund xk3j2h4kjh23k4jh2kjh", "asdfghjkl my order", "退款", "订单 zzkq", "приехали"},
	} {
		for _, text := range texts {
			if reader.Read(text).Unintelligible != want {
				t.Errorf("%q: want unintelligible to be %v", text, want)
			}
		}
	}
}

func TestSignalsFallAsTextGrowsStrange(t *testing.T) {
	reader := learned(t).NewReader()
	known, shuffled := reader.Read("My card was charged"), reader.Read("charged was card my")
	strange := reader.Read("how tall is my giraffe")
	if known.Signals[KnownPairs] <= shuffled.Signals[KnownPairs] || shuffled.Signals[KnownWords] <= strange.Signals[KnownWords] {
		t.Errorf("%v, %v, %v", known, shuffled, strange)
	}
}

func TestAStoredLexiconReadsAlikeAndHoldsNoText(t *testing.T) {
	lexicon, stored := learned(t), bundle.New()
	if err := lexicon.Save(stored); err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := stored.Write(&file); err != nil || bytes.Contains(file.Bytes(), []byte("refund")) {
		t.Fatalf("a word was stored, or writing failed: %v", err)
	}
	loaded, err := Load(stored)
	if err != nil {
		t.Fatal(err)
	}
	word := rapid.OneOf(rapid.String(), rapid.SampledFrom(strings.Fields(strings.Join(training, " "))))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(word).Draw(t, "words"), " ")
		got := loaded.NewReader().Read(text)
		if got != lexicon.NewReader().Read(text) || !(slices.Min(got.Signals[:]) >= 0 && slices.Max(got.Signals[:]) <= 1) {
			t.Fatalf("%+v", got)
		}
	})
}

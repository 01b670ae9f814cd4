package classifier

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

func TestWordsAreThoseThatAReaderKnows(t *testing.T) {
	const text = "It DOESN’T work, <PERSON_3fa2c1>: 退款慢，卡"
	var splitter tokenize.Splitter
	var got []string
	for folded, at := range wordsOf(text, splitter.Split(text, 0)) {
		got = append(got, folded+"="+text[at.start:at.end])
	}
	want := []string{"it=It", "doesn't=DOESN’T", "work=work", "<PERSON>=<PERSON_3fa2c1>", "退款=退款", "款慢=款慢", "卡=卡"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnExplanationQuotesItsOwnRowWhateverCameBefore(t *testing.T) {
	file := must.Get(os.ReadFile("testdata/tickets.sluice"))
	model := must.Get(Read(bytes.NewReader(file), int64(len(file))))
	explain := func(p *Predictor, texts ...string) []Explanation {
		var inputs []Input
		for _, text := range texts {
			inputs = append(inputs, Input{Text: []string{text}})
		}
		_, explanations, err := p.Explain(t.Context(), p.Prepare(inputs), 1, func(int, Verdict) {})
		must.Succeed(t, err)
		return explanations
	}
	used := must.Get(model.NewPredictor(nil))
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{" charged ", " twice ", " password", "'", "哈哈哈", "㍿", "|", "<ID>"}))
	text := rapid.Map(rapid.SliceOf(piece), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		other, own := text.Draw(t, "other"), text.Draw(t, "own")
		got := explain(used, other, own)[1]
		if diff := cmp.Diff(explain(must.Get(model.NewPredictor(nil)), own)[0], got); diff != "" {
			t.Fatal(diff)
		}
		isForeign := func(word string) bool { return !strings.Contains(got.ReadAs, word) || strings.Contains(word, "|") }
		if len(got.Words) > mostWords || slices.ContainsFunc(got.Words, isForeign) {
			t.Fatalf("%+v", got)
		}
	})
}

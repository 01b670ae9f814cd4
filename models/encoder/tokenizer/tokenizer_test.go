package tokenizer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/bundle"
)

var names = []string{"uncased", "cased", "mpnet", "unigram", "metaspace", "unsplit"}

func file(name string) []byte { return must.Get(os.ReadFile("testdata/" + name)) }

func parsed(name string) *Tokenizer { return must.Get(Parse(file(name + ".json"))) }

func stored(t *Tokenizer) []byte {
	b, out := bundle.New(), new(bytes.Buffer)
	if err := errors.Join(t.Save(b), b.Write(out)); err != nil {
		panic(err)
	}
	return out.Bytes()
}

func load(data []byte) (*Tokenizer, error) {
	return Load(must.Get(bundle.Read(bytes.NewReader(data), int64(len(data)))))
}

func show(tokens []Token) string {
	var parts []string
	for _, token := range tokens {
		parts = append(parts, fmt.Sprintf("%d:%d-%d", token.ID, token.Start, token.End))
	}
	return strings.Join(parts, " ")
}

var texts = rapid.Custom(func(t *rapid.T) string {
	var text strings.Builder
	parts := rapid.SampledFrom([]string{
		"a", "b", "c", "abc", "z", "A", " ", "\r\n", ",", "é", "\u0301", "中", "文", "한", "😀", "ａ", "…", "▁",
		"\x01", "\xff", "\xe4\xb8", "[MASK]", "[PAD]", "<mask>", "<cab>", "<unk>",
	})
	for range rapid.IntRange(0, 40).Draw(t, "parts") {
		text.WriteString(strings.Repeat(parts.Draw(t, "part"), rapid.SampledFrom([]int{1, 1, 1, 2, 7, 120}).Draw(t, "times")))
	}
	return text.String()
})

func checkBounds(t *rapid.T, tokenizer *Tokenizer, text string) {
	for _, token := range tokenizer.Append(nil, text, 0) {
		if token.ID < 0 || int(token.ID) >= tokenizer.Size() || token.Start < 0 || token.Start > token.End || int(token.End) > len(text) {
			t.Fatalf("%v is out of bounds", token)
		}
	}
}

func TestAgreesWithPython(t *testing.T) {
	var expected map[string][]struct{ Text, Tokens string }
	must.Succeed(t, json.Unmarshal(file("expected.json"), &expected))
	for _, name := range names {
		tokenizers := []*Tokenizer{parsed(name), must.Get(load(stored(parsed(name))))}
		if strings.HasSuffix(name, "cased") {
			windows := bytes.ReplaceAll(file("vocab.txt"), []byte("\n"), []byte("\r\n"))
			tokenizers = append(tokenizers, must.Get(ParseVocabulary(windows, name == "uncased")))
		}
		if len(expected[name]) == 0 {
			t.Errorf("%s has no cases", name)
		}
		for i, tokenizer := range tokenizers {
			for _, c := range expected[name] {
				if got := show(tokenizer.Append(nil, c.Text, 0)); got != c.Tokens {
					t.Errorf("%s (%d) on %+q:\n got %s\nwant %s", name, i, c.Text, got, c.Tokens)
				}
			}
		}
	}
}

func TestOffsetsSkipADeletedCharacter(t *testing.T) {
	if got := show(parsed("unigram").Append(nil, "\x01a …\x01", 0)); got != "0:0-0 8:1-2 4:3-6 15:3-6 1:0-0" {
		t.Error(got)
	}
}

func TestScoresAreRoundedAsInPython(t *testing.T) {
	tokenizer := must.Get(Parse([]byte(`{"model": {"vocab": [["a", -9.134364244112401], ["b", -1.5e1], ["c", 0]]}}`)))
	if !slices.Equal(tokenizer.scores, []float64{-9.1343642441124, -15, 0}) {
		t.Error(tokenizer.scores)
	}
}

func TestSizeAndUnknown(t *testing.T) {
	if mpnet := parsed("mpnet"); mpnet.Size() != 32 || mpnet.UnknownID != 1 {
		t.Errorf("size %d, unknown %d", mpnet.Size(), mpnet.UnknownID)
	}
	bare := must.Get(Parse([]byte(`{"model": {"vocab": [["a", -1]]}}`)))
	if got := show(bare.Append(nil, "aza", 0)); bare.UnknownID != -1 || got != "0:0-1 0:2-3" {
		t.Errorf("unknown %d, tokens %s", bare.UnknownID, got)
	}
}

func TestALimitCutsTheWholeTextsTokens(t *testing.T) {
	for _, name := range names {
		tokenizer := parsed(name)
		rapid.Check(t, func(t *rapid.T) {
			text := texts.Draw(t, "text")
			checkBounds(t, tokenizer, text)
			all := tokenizer.Append(nil, text, 0)
			for limit := 2; limit < 60; limit++ {
				want := all
				if after := len(tokenizer.After); len(all) > limit {
					want = slices.Concat(all[:limit-after], all[len(all)-after:])
				}
				if got := tokenizer.Append([]Token{{ID: -1}}, text, limit); got[0].ID != -1 || !slices.Equal(got[1:], want) {
					t.Fatalf("%s, limit %d:\n got %s\nwant %s", name, limit, show(got), show(want))
				}
			}
			if got := tokenizer.Append(nil, text, 1); len(got) > 1 {
				t.Fatalf("limit 1: %s", show(got))
			}
		})
	}
}

func TestConcurrentUse(t *testing.T) {
	tokenizer := parsed("unigram")
	var group sync.WaitGroup
	for i := range 4 {
		text := strings.Repeat("abc 中文", i+1)
		want := tokenizer.Append(nil, text, 0)
		group.Go(func() {
			for range 500 {
				if !slices.Equal(tokenizer.Append(nil, text, 0), want) {
					t.Error("the tokens differ")
					return
				}
			}
		})
	}
	group.Wait()
}

func TestTrieFindsTheLongestKey(t *testing.T) {
	labels := rapid.SampledFrom([]byte{0, 1, 'a', 'b', 254, 255})
	keys := rapid.Map(rapid.SliceOfN(labels, 1, 5), func(b []byte) string { return string(b) })
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.MapOfN(keys, rapid.Int32Range(0, 99), 0, 300).Draw(t, "values")
		built := must.Get(newTrie(values))
		for _, text := range rapid.SliceOfN(keys, 20, 20).Draw(t, "texts") {
			want := text
			for _, found := values[want]; !found && want != ""; _, found = values[want] {
				want = want[:len(want)-1]
			}
			if value, length := built.longest(built.root(), []byte(text), 100); length != len(want) || value != values[want] {
				t.Fatalf("%q gave %d after %d bytes, not %q", text, value, length, want)
			}
		}
	})
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ name, old, new, want string }{
		{"cased", `"WordPiece"`, `"BPE"`, `the model "BPE"`},
		{"unigram", `"unk_id"`, `"merges": [], "unk_id"`, `the model "BPE"`},
		{"unigram", `"unk_id"`, `"byte_fallback": true, "unk_id"`, "byte fallback"},
		{"cased", `"BertNormalizer"`, `"NFKC"`, `the normalizer "NFKC"`},
		{"cased", `"BertPreTokenizer"`, `"ByteLevel"`, `the pre-tokenizer "ByteLevel"`},
		{"cased", `"BertProcessing"`, `"ByteLevel"`, `the post-processor "ByteLevel"`},
		{"metaspace", `" {2,}"`, `"[a-z]+"`, `regular expression "[a-z]+"`},
		{"unsplit", `"content": "."`, `"content": "..."`, "lengthens"},
		{"cased", `"model"`, `"other"`, "no model"},
		{"cased", `"version"`, `version`, "damaged"},
		{"cased", `"unk_token": "[UNK]"`, `"unk_token": "?"`, "lacks the unknown token"},
		{"cased", `["[CLS]", 2]`, `["[CLS]", 99]`, "id 99 is out of range"},
		{"cased", `"a": 5`, `"a": -5`, "out of range"},
		{"cased", `"a": 5`, `"` + strings.Repeat("a", 513) + `": 5`, "the limit is 512"},
		{"unigram", `"unk_id": 2`, `"unk_id": 99`, "id 99 is out of range"},
		{"unigram", `"AAQA`, `"AAgA`, "charsmap is cut short"},
	} {
		_, err := Parse(bytes.Replace(file(c.name+".json"), []byte(c.old), []byte(c.new), 1))
		if !usererr.Is(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
	if _, err := ParseVocabulary([]byte("[UNK]\n[SEP]\n"), true); !usererr.Is(err) || !strings.Contains(err.Error(), "no [CLS]") {
		t.Error(err)
	}
}

func TestStoredBytesAreStableAndVersioned(t *testing.T) {
	for _, name := range names {
		first := stored(parsed(name))
		if !bytes.Equal(first, stored(parsed(name))) || !bytes.Equal(first, stored(must.Get(load(first)))) {
			t.Errorf("%s is stored in two ways", name)
		}
	}
	newer := parsed("cased")
	newer.Format++
	if _, err := load(stored(newer)); !errors.Is(err, bundle.ErrNewer) {
		t.Error(err)
	}
}

func TestADamagedFileIsRefusedOrHarmless(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole, text := file(rapid.SampledFrom(names).Draw(t, "name")+".json"), texts.Draw(t, "text")
		for range 20 {
			data := slices.Clone(whole)
			data[rapid.IntRange(0, len(data)-1).Draw(t, "place")] = rapid.SampledFrom([]byte(`09-"x {[`)).Draw(t, "byte")
			if tokenizer, err := Parse(data); err == nil {
				checkBounds(t, tokenizer, text)
			} else if !usererr.Is(err) {
				t.Fatal(err)
			}
		}
	})
}

func TestDamagedTablesAreRefusedOrHarmless(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		damaged := parsed(rapid.SampledFrom(names).Draw(t, "name"))
		for range 60 {
			damaged.pieces[rapid.IntRange(0, len(damaged.pieces)-1).Draw(t, "slot")] ^= 1 << rapid.IntRange(0, 63).Draw(t, "bit")
			if len(damaged.charsmap) > 0 {
				damaged.charsmap[rapid.IntRange(4, len(damaged.charsmap)-1).Draw(t, "place")] = rapid.Byte().Draw(t, "byte")
			}
		}
		if rapid.Bool().Draw(t, "cut") {
			damaged.pieces = damaged.pieces[:rapid.IntRange(0, len(damaged.pieces)).Draw(t, "slots")]
			damaged.scores = damaged.scores[:rapid.IntRange(0, len(damaged.scores)).Draw(t, "scores")]
			damaged.IDs -= rapid.Int32Range(0, 40).Draw(t, "ids")
		}
		if tokenizer, err := load(stored(damaged)); err == nil {
			checkBounds(t, tokenizer, texts.Draw(t, "text"))
		} else if !errors.Is(err, bundle.ErrCorrupt) {
			t.Fatal(err)
		}
	})
}

func BenchmarkAppend(b *testing.B) {
	for _, name := range []string{"uncased", "unigram"} {
		for _, c := range []struct{ name, text string }{
			{"row", strings.Repeat("Abc abcbc, aé 한 中文. ", 4)},
			{"long", strings.Repeat("abc a, ", 1<<20)},
			{"long without spaces", strings.Repeat("中文.", 1<<20)},
		} {
			b.Run(name+"/"+c.name, func(b *testing.B) {
				tokenizer := parsed(name)
				var tokens []Token
				b.ReportAllocs()
				for b.Loop() {
					tokens = tokenizer.Append(tokens[:0], c.text, 128)
				}
				b.ReportMetric(float64(b.N*len(tokens))/b.Elapsed().Seconds(), "tokens/s")
			})
		}
	}
}

package tokenize

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/models/bundle"
)

func texts(tokens []Token) (all []string) {
	for _, token := range tokens {
		all = append(all, string(token.Text))
	}
	return all
}

func TestSplit(t *testing.T) {
	for text, want := range map[string]string{
		"Don't pay $12.50, OK?":                "don ' t pay $ 12 . 50 , ok ?",
		"Hi <PERSON_3fa2c1>, <IP_ADDRESS> <b>": "hi <person> , <ip_address> < b >",
		"Cafe\u0301 CAFÉ ﬁn co\u00adop":        "café café fin coop",
		"我的iPhone１２坏了，":                        "我 的 iphone12 坏 了 ,",
		"ｶﾞスが":                                 "ガ ス が",
		"ที่นี่":                               "ที่ นี่",
		"नमस्ते दुनिया 한국어":                    "नमस्ते दुनिया 한국어",
		"ΟΔΟΣ οδος":                            "οδοσ οδοσ",
		"ok👍🏽👍🇮🇩❤️":                            "ok 👍🏽 👍 🇮🇩 ❤",
		"a\xffb\u00a0c":                        "a b c",
	} {
		s := Splitter{Punctuation: true}
		if got := strings.Join(texts(s.Split(text, 0)), " "); got != want {
			t.Errorf("%q gives %q; want %q", text, got, want)
		}
	}
}

func TestKindsAndLimit(t *testing.T) {
	s := Splitter{Punctuation: true}
	var kinds []Kind
	for _, token := range s.Split("a1 12 ３ 字 ! <EMAIL> dropped", 6) {
		kinds = append(kinds, token.Kind)
	}
	if want := []Kind{Word, Number, Number, Unspaced, Punctuation, Placeholder}; !slices.Equal(kinds, want) {
		t.Errorf("kinds are %v; want %v", kinds, want)
	}
}

func TestNormalize(t *testing.T) {
	if got := Normalize("  Where’s MY\ncard, <PERSON_ab12>?! "); got != "where s my card <person>" {
		t.Errorf("got %q", got)
	}
}

func TestASCIIWordsMatchRegexp(t *testing.T) {
	words := regexp.MustCompile(`\w+`)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[\x00-;=-\x7f]*`).Draw(t, "text")
		if got, want := texts(new(Splitter).Split(text, 0)), words.FindAllString(strings.ToLower(text), -1); !slices.Equal(got, want) {
			t.Fatalf("got %q; want %q", got, want)
		}
	})
}

func wellFormed(text string) error {
	s, end := Splitter{Punctuation: true}, 0
	for _, token := range s.Split(text, 0) {
		if token.Start < end || token.End <= token.Start || token.End > len(text) ||
			len(token.Text) == 0 || !utf8.Valid(token.Text) || bytes.ContainsAny(token.Text, " \t\n") {
			return fmt.Errorf("%q gives the malformed token %+v", text, token)
		}
		end = token.End
	}
	return nil
}

func TestTokensAreWellFormed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if err := wellFormed(rapid.String().Draw(t, "text")); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzSplit(f *testing.F) {
	f.Add("<A_1> é字ﷺ´\xff👍🏽")
	f.Fuzz(func(t *testing.T, text string) {
		if err := wellFormed(text); err != nil {
			t.Fatal(err)
		}
	})
}

const ticket = "Hello, my card was charged twice on 12 March and I would like <PERSON> to refund the second payment. "

func TestWarmSplitterDoesNotAllocate(t *testing.T) {
	s, text := Splitter{Punctuation: true}, ticket+"我的卡，坏了 café 👍🏽"
	if allocations := testing.AllocsPerRun(5, func() { s.Split(text, 0) }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestVocabularyAgreesWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var v Vocabulary
		want := map[string]int{}
		for _, word := range rapid.SliceOfN(rapid.StringMatching(`[a-d]{0,3}|[\x00a]{0,10}`), 0, 200).Draw(t, "words") {
			if _, known := want[word]; !known {
				want[word] = len(want)
			}
			v.Add([]byte(word))
		}
		if v.Len() != len(want) || v.Index([]byte("z")) != -1 {
			t.Fatalf("it holds %v", v)
		}
		for word, index := range want {
			if v.Index([]byte(word)) != index || string(v.Word(index)) != word {
				t.Fatalf("%q is not at %d", word, index)
			}
		}
	})
}

func TestCappedCounterKeepsCommonWords(t *testing.T) {
	c := Counter{Cap: 16}
	for i := range 1000 {
		c.Add([]byte("the"), 2)
		c.Add([]byte("card"), 1)
		c.Add(fmt.Append(nil, i), 1)
	}
	v, counts := c.Vocabulary(2, 0)
	if len(c.tallies) > 16 || !slices.Equal(counts, []int64{2000, 1000}) || string(v.Word(1)) != "card" {
		t.Errorf("holds %d words, and returns the counts %v", len(c.tallies), counts)
	}
}

func TestCounterForgetsTheWordsOfFewRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var c Counter
		rows := map[string]int{}
		for _, row := range rapid.SliceOf(rapid.SliceOf(rapid.StringMatching(`[a-h]`))).Draw(t, "rows") {
			for i, word := range row {
				if c.Add([]byte(word), 1); !slices.Contains(row[:i], word) {
					rows[word]++
				}
			}
			c.EndRow()
		}
		c.ForgetRare(3)
		kept, _ := c.Vocabulary(1, 0)
		for word, count := range rows {
			if kept.Index([]byte(word)) >= 0 != (count >= 3) {
				t.Fatalf("%q is in %d rows, and has the index %d", word, count, kept.Index([]byte(word)))
			}
		}
	})
}

func TestDigestsKeepIndicesAndHideWords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var words Vocabulary
		for _, word := range rapid.SliceOf(rapid.StringMatching(`[a-z]{5,12}`)).Draw(t, "words") {
			words.Add([]byte(word))
		}
		older, newer := bundle.New(), bundle.New()
		bundle.PutTensor(older, "text", words.text)
		bundle.PutTensor(older, "ends", words.ends)
		words.Digests().Save(newer)
		saved := must.Get(bundle.Tensor[uint8](newer, "digests"))
		for _, stored := range []*bundle.Bundle{older, newer} {
			digests, err := LoadDigests(stored)
			if err != nil || digests.Len() != words.Len() || digests.Index([]byte("0")) != -1 {
				t.Fatalf("loaded %v, %v", digests, err)
			}
			for i := range words.Len() {
				if digests.Index(words.Word(i)) != i || bytes.Contains(saved, words.Word(i)) {
					t.Fatalf("%q is readable, or is not at %d", words.Word(i), i)
				}
			}
		}
	})
}

func TestTheDigestOfAWordNeverChanges(t *testing.T) {
	if got := fmt.Sprintf("%x", DigestOf([]byte("a")).appendTo(nil)); got != "5b6e8ca9f1c44e" { // of XXH64, the low bytes first
		t.Error(got)
	}
}

func BenchmarkSplit(b *testing.B) {
	s, text := Splitter{Punctuation: true}, strings.Repeat(ticket, 10)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		s.Split(text, 0)
	}
}

func TestTheQuickWayForChineseAgreesWithTheGeneralOne(t *testing.T) {
	for r := rune(0x4d00); r < 0xa100; r++ {
		text := string([]rune{r, r, 'a'})
		if !isPlainHan(text) {
			if 0x4e00 <= r && r <= 0x9fff {
				t.Fatalf("%U takes the slow way", r)
			}
			continue
		}
		var general Splitter
		end := general.unicodeToken(text, 0)
		if end != 3 || general.tokens[0].Kind != Unspaced || string(general.tokens[0].Text) != string(r) {
			t.Fatalf("%U is not plain: %v", r, general.tokens)
		}
	}
}

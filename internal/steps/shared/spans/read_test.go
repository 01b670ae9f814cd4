package spans

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/datasets"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
)

func readFile(t *testing.T, name, content string) (typed []string, notes string, err error) {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	c := NewCollector("", "", nil)
	err = c.Read(t.Context(), datasets.Source{Path: path})
	for _, example := range c.Examples {
		typed = append(typed, example.Typed())
	}
	return typed, strings.Join(c.Notes(), "\n"), err
}

func TestEveryFormatGivesTheSameExamples(t *testing.T) {
	const task = `{"data": {"body": "😀 Ann Lee Oslo"}, "annotations": [{"result": [
		{"type": "labels", "value": {"start": 3, "end": 10, "text": "Ann Lee", "labels": ["PER"]}},
		{"type": "choices", "value": {"choices": ["x"]}},
		{"type": "labels", "value": {"start": 10, "end": 14, "text": "Oslo", "labels": ["LOC"]}}]}, {"was_cancelled": true, "result": []}]}`
	for name, content := range map[string]string{
		"spans.jsonl": `{"text": "😀 Ann Lee Oslo", ` +
			`"spans": [{"start": 10, "end": 14, "label": "LOC"}, {"start": 1, "end": 9, "label": "PER"}]}
			{"text": "# 1", "spans": []}`,
		"excel.txt":     "text\tspans\n😀 Ann Lee Oslo\t[[2, 9, 'PER'], [10, 14, 'LOC']]\n# 1\t\n",
		"doccano.jsonl": `{"text": "😀 Ann Lee Oslo", "label": [[2.0, 9.0, "PER"], ["10", 14, "LOC"]]}` + "\n" + `{"text": "# 1"}`,
		"typed.txt":     "\ufeff😀 [Ann Lee](PER) [Oslo]( LOC )\r\n\r\n# 1\r\n",
		"typed.csv":     "id;Text\n1;😀 [Ann Lee](PER) [Oslo](LOC)\n2;# 1\n",
		"bio.conll":     "-DOCSTART- -X- O O\n\n😀 X O O\nAnn N B-NP B-PER\nLee N I-NP I-PER\nOslo N I-NP B-LOC\n\n# X O O\n1 X O O\n",
		"io.txt":        "😀 O\nAnn PER\nLee PER\nOslo LOC\n \n# O\n1 O",
		"bioes.tsv":     "😀\tO\nAnn\tB-PER\nLee\tE-PER\nOslo\tS-LOC\n\n#\tO\n1\tO\n",
		"numbered.iob2": "# text = a\n1\t😀\tO\t-\n2\tAnn\tI-PER\t-\n3\tLee\tI-PER\t-\n4\tOslo\tI-LOC\t-\n\n" +
			"# text = O b\n1\t#\tO\t-\n2\t1\tO\t-\n",
		"lower.conll":  "😀 o\nAnn b-per\nLee i-per\nOslo b-loc\n\n# o\n1 o\n",
		"suffix.conll": "😀 O\nAnn PER-B\nLee PER-I\nOslo LOC_B\n\n# O\n1 O\n",
		"nested.tsv": "#\tsource\t[2020]\n1\t😀\tO\tO\n2\tAnn\tB-PER\tO\n3\tLee\tI-PER\tB-LOC\n4\tOslo\tB-LOC\tO\n\n" +
			"1\t#\tO\tO\n2\t1\tO\tO\n",
		"chunks.conll": "😀 B-NP O\nAnn B-NP B-PER\nLee I-NP I-PER\nOslo I-NP B-LOC\n\n# O O\n1 O O\n",
		"tuples.csv":   "text,found\n😀 Ann Lee Oslo,\"[(2, 9, 'PER'), (10, 14, 'LOC')]\"\n# 1,[]\n",
		"spacy.jsonl": `{"text": "😀 Ann Lee Oslo", "sents": [{"start": 0, "end": 14}], ` +
			`"ents": [{"start": 2, "end": 9, "label": "PER"}, {"start": 10, "end": 14, "label": "LOC"}]}
			{"text": "# 1", "ents": []}`,
		"relations.jsonl": `{"text": "😀 Ann Lee Oslo", "entities": [{"start_offset": 2, "end_offset": 9, "label": "PER"}, ` +
			`{"start_offset": 10, "end_offset": 14, "label": "LOC"}]}
			{"text": "# 1", "entities": []}`,
		"prodigy.jsonl": `{"text": "😀 Ann Lee Oslo", "spans": [[2, 9, "PER"], [10, 14, "LOC"]], "answer": "accept"}
			{"text": "no", "spans": [[0, 2, "PER"]], "answer": "reject"}
			{"text": "unsure", "answer": "ignore"}
			{"text": "# 1", "answer": "accept"}`,
		"annotations.json": `[{"id": 1, "annotation_id": 5, "text": "😀 Ann Lee Oslo", "label": "travel"},
			{"id": 2, "annotation_id": 7, "text": "# 1"},
				{"id": 2, "annotation_id": 6, "text": "# 1", "ner": [{"start": 0, "end": 1, "labels": ["PER"]}]},
			{"id": 1, "annotation_id": 8, "text": "😀 Ann Lee Oslo",
				"ner": [{"start": 2, "end": 9, "labels": ["PER"]}, {"start": 10, "end": 14, "labels": ["LOC"]}]},
			{"id": 3, "annotation_id": null, "text": "unseen"}]`,
		"studio.json": "[" + task + `, {"data": {"body": "unseen"}, "annotations": []}, ` +
			`{"data": {"body": "# 1"}, "annotations": [{"result": []}]}]`,
		"studio-min.json": `[{"text": "😀 Ann Lee Oslo", "label": [{"start": 2, "end": 9, "text": "Ann Lee", "labels": ["PER"]},
			{"start": 10, "end": 14, "labels": ["LOC"]}]}, {"text": "# 1"}]`,
	} {
		typed, _, err := readFile(t, name, content)
		require.NoError(t, err, name)
		require.Equal(t, []string{"😀 [Ann Lee](PER) [Oslo](LOC)", "# 1"}, typed, name)
	}
}

func TestAdjacentSpansOfOneTypeStayApart(t *testing.T) {
	typed, _, err := readFile(t, "a.conll", "a B-X\nb B-X\nc L-X\nd I-X\ne U-X\n")
	require.NoError(t, err)
	require.Equal(t, []string{"[a](X) [b c](X) [d](X) [e](X)"}, typed)
}

func TestBareLabelsThatLookLikeTagsStay(t *testing.T) {
	typed, _, err := readFile(t, "a.conll", "a O\nb e-mail\nc O\nd PLAN-B\ne PER\nf O\n")
	require.NoError(t, err)
	require.Equal(t, []string{"a [b](e-mail) c [d](PLAN-B) [e](PER) f"}, typed)
}

func TestARegionIsFoundHoweverItsOffsetsWereCounted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "é", "😀", " ", "\r\n", "\n"}), 0, 12).Draw(t, "before"), "")
		counted := before
		if rapid.Bool().Draw(t, "CR LF is one") {
			counted = strings.ReplaceAll(counted, "\r\n", "\n")
		}
		start := utf8.RuneCountInString(counted)
		if rapid.Bool().Draw(t, "UTF-16") {
			start = len(utf16.Encode([]rune(counted)))
		}
		// As Python prints it, with the quotes that it chooses for an apostrophe.
		const cell = `[{'start': %d, 'end': %d, 'text': "O'Neil\xa0(Jr)", 'labels': ['PER'], 'score': None}]`
		regions, ok := parseRegions(fmt.Sprintf(cell, start, start+11))
		require.True(t, ok)
		example, err := locate(before+"O'Neil\u00a0(Jr), hello", regions, func() string { return "here" })
		require.NoError(t, err)
		require.Equal(t, "O'Neil\u00a0(Jr)", string([]rune(example.Text)[example.Spans[0].Start:example.Spans[0].End]))
	})
}

func TestWhatIsMendedIsReported(t *testing.T) {
	typed, notes, err := readFile(t, "a.jsonl", `{"text": "New York Times", "spans": [[0, 8, "Place"], [0, 14, "paper"]]}
		{"text": "the Sunday", "spans": [[4, 7, "Paper "]]}
		{"text": " ", "spans": []}`)
	require.NoError(t, err)
	require.Equal(t, []string{"[New York Times](paper)", "the [Sun](paper)day"}, typed)
	for _, words := range []string{"overlaps", "only in case", "inside a word", "no text"} {
		require.Contains(t, notes, words)
	}
}

func TestRefusalsNameThePlace(t *testing.T) {
	for name, c := range map[string]struct{ content, words string }{
		"bytes.jsonl": {`{"text": "é", "spans": [[0, 2, "X"]]}`, "bytes.jsonl, row 1 has a span from 0 to 2"},
		"short.conll": {"a O\nb\nc B-X\n", "short.conll, line 2 has no tag"},
		"zero.conll":  {"a O\nb 0\nc B-X\n", "zero.conll, line 2 has no tag"},
		"moved.jsonl": {
			`{"text": "to Oslo", "spans": [{"start": 0, "end": 4, "text": "Oslo", "label": "X"}]}`, "own text is not what stands there",
		},
		"unknown.jsonl": {`{"text": "to Oslo", "tags": [0, 1]}`, "no column of spans, and no typed span (its columns: text, tags)"},
		"two.jsonl":     {`{"text": "to Oslo", "gold": [[3, 7, "X"]], "guess": [[0, 2, "X"]]}`, `both "gold" and "guess"`},
		"html.json": {
			`[{"data": {"text": "a"}, "annotations": [{"result": [{"type": "hypertextlabels", "value": {}}]}]}]`, "has hypertextlabels",
		},
		"prose.txt":   {"just some words\n", "prose.txt has no typed span"},
		"other.jsonl": {`{"body": "a", "spans": []}`, `no column "text"`},
	} {
		_, _, err := readFile(t, name, c.content)
		require.ErrorContains(t, err, c.words)
	}
}

func FuzzSpanFiles(f *testing.F) {
	for _, seed := range []string{
		"a B-X\nb I-X\n\n# c\n1\tc\tO", "to [a ](b) [ ](c)", "\tB-X\n \tI-X\na\tI-X",
		`[{"start": 1, "end": 2, "text": "a", "labels": ["x", "y"]}]`,
		`[{"result": [{"type": "labels", "value": {"start": -1, "end": 99, "labels": ["x"]}}]}]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) { checkSpanFile(t, content) })
}

func TestScrambledSpanFiles(t *testing.T) {
	pieces := []string{"a", "é", "1", "#", "O", "B-X", "I-X", "E-", "Y", " ", "\t", "\n", "\r", "\u00a0", "[", "](", ")", "[a](b)"}
	piece := rapid.SampledFrom(pieces)
	rapid.Check(t, func(t *rapid.T) { checkSpanFile(t, strings.Join(rapid.SliceOfN(piece, 0, 30).Draw(t, "pieces"), "")) })
}

func checkSpanFile(t require.TestingT, content string) {
	const text = "😀a b"
	c := NewCollector("", "", nil)
	// Any of these may refuse its input. What they accept must be fit to learn from.
	_ = c.parseLines(strings.ToValidUTF8(content, "?"))
	where := func() string { return "here" }
	if r, _ := parseAnnotations(text, content, where); r.example != nil {
		_ = c.add(*r.example, 1)
	}
	if regions, ok := parseRegions(content); ok {
		if example, err := locate(text, regions, where); err == nil {
			_ = c.add(*example, 1)
		}
	}
	for _, example := range c.Examples {
		end := 0
		for _, span := range example.Spans {
			require.True(t, end <= span.Start && span.Start < span.End && span.Label != "")
			end = span.End
		}
		require.LessOrEqual(t, end, utf8.RuneCountInString(example.Text))
	}
}

package entities

import (
	"bytes"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/encoder/encodertest"
	"github.com/sluiceml/sluice/models/encoder/tokenizer"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/fitting"
)

func imported(t *testing.T, name string, files fs.FS) Encoder {
	b, _, err := encoder.Import(files)
	require.NoError(t, err)
	return Encoder{name, must.Get(encoder.Load(b))}
}

// tinyEncoder has random weights, and a token for each word of the generated requests.
func tinyEncoder(t *testing.T, kind encodertest.Kind) Encoder {
	var words []string
	for _, m := range mark(typed(generate.Requests(1, 500)...), nil) {
		for _, token := range m.sentence {
			if len(token.key) > 1 && token.form < formCode {
				words = append(words, token.key)
			}
		}
	}
	slices.Sort(words)
	return imported(t, string(kind), encodertest.Files(kind, slices.Compact(words)...))
}

func trainOn(t *testing.T, e Encoder, texts, epochs, threads int) *Model {
	config := Default()
	config.Hidden, config.Epochs, config.LearningRate, config.Dropout = 16, epochs, 0.02, 0.1
	m, err := Train(t.Context(), typed(generate.Requests(1, texts)...), fruitVectors(), e, config, fitting.Cores(threads))
	require.NoError(t, err)
	return m
}

func TestEachTokenGetsTheMeanOfItsPieces(t *testing.T) {
	for _, kind := range []encodertest.Kind{encodertest.BERT, encodertest.XLMR} {
		const text = "open locker b12 now"
		e := imported(t, "tiny", encodertest.Files(kind, "open", "now"))
		var got kernels.Matrix
		tokens := new(reader).tokens(text)
		newPieceReader(e.Encoder).read([]sentence{tokens[:1], tokens}, &got)
		require.NoError(t, e.NewSession().Read(t.Context(), []string{text}, func(_ int, pieces []tokenizer.Token, vectors kernels.Matrix) {
			for i, token := range tokens {
				want, count := make([]float32, e.Width()), float32(0)
				for at, p := range pieces {
					if token.start < int(p.End) && int(p.End) <= token.end {
						kernels.Axpy(1, vectors.Row(at), want)
						count++
					}
				}
				kernels.Affine(want, 1/count, 0)
				require.InDeltaSlice(t, want, got.Row(1+i), 1e-5, "%s %s", kind, token.key)
			}
		}))
	}
}

func TestWindowsOwnEachPieceOnce(t *testing.T) {
	e := imported(t, "tiny", encodertest.Files(encodertest.BERT))
	rapid.Check(t, func(t *rapid.T) {
		r, from := newPieceReader(e.Encoder), rapid.IntRange(0, 9).Draw(t, "from")
		r.encoder = e.Reading(rapid.IntRange(0, encodertest.MaxTokens).Draw(t, "limit"))
		next, to := from, from+rapid.IntRange(0, 300).Draw(t, "pieces")
		r.addWindows(from, to)
		for _, w := range r.windows {
			require.True(t, from <= w.from && w.from <= next && w.ownFrom == next && next < w.ownTo, "%+v", w)
			require.True(t, w.ownTo <= w.to && w.to <= to, "%+v", w)
			require.LessOrEqual(t, w.to-w.from+2, r.encoder.MaxTokens)
			next = w.ownTo
		}
		require.Equal(t, to, next)
	})
}

func TestAnEncoderAloneTeaches(t *testing.T) {
	none := Untaught(NewWordVectors(nil))
	m, err := none.Teach(t.Context(), typed(generate.Requests(3, 45)...), tinyEncoder(t, encodertest.BERT), Teaching{})
	require.NoError(t, err)
	require.Greater(t, f1(m, typed(generate.Requests(4, 200)...)), 0.5)

	one, err := none.Teach(t.Context(), typed("[Leeds](city)"), m.Encoder(), Teaching{})
	require.NoError(t, err)
	require.Equal(t, "[Leeds](city)", tag(one, "Leeds"))
}

func TestTrainingWithAnEncoderDoesNotDependOnThreads(t *testing.T) {
	e := tinyEncoder(t, encodertest.BERT)
	require.True(t, bytes.Equal(stored(t, trainOn(t, e, 100, 1, 1)), stored(t, trainOn(t, e, 100, 1, 3))))
}

func TestALessonMayHaveAnyEncoderOverAnyBase(t *testing.T) {
	own, other := tinyEncoder(t, encodertest.BERT), tinyEncoder(t, encodertest.XLMR)
	base := trainOn(t, own, 500, 20, 1)
	require.Greater(t, f1(base, typed(generate.Requests(2, 200)...)), 0.6)
	require.Equal(t, "bert", base.Encoder().Name)

	for _, base := range []*Model{base, smallBase()} {
		for _, e := range []Encoder{own, other, {}} {
			m, err := base.Teach(t.Context(), typed(lockerExamples...), e, Teaching{KeepBase: true})
			require.NoError(t, err)
			loaded, err := Load(read(t, stored(t, m)))
			require.NoError(t, err)
			require.Equal(t, e.Name, loaded.Encoder().Name)
			require.Contains(t, tag(loaded, "open locker A33 for me tomorrow"), "[A33](locker) for me [tomorrow](date)")
			texts := textsOf(typed(generate.Requests(6, 20)...))
			require.Equal(t, m.NewFinder().Find(texts), loaded.NewFinder().Find(texts))
		}
	}
	checkSpans(t, teach(t, base, Teaching{KeepBase: true}, lockerExamples...))
}

func TestADamagedEncoderIsRefused(t *testing.T) {
	m, err := Untaught(NewWordVectors(nil)).Teach(t.Context(), typed(lockerExamples...), tinyEncoder(t, encodertest.BERT), Teaching{})
	require.NoError(t, err)
	for _, damage := range []func(*encoderHeader){func(h *encoderHeader) { h.Layers = 9 }, func(h *encoderHeader) { h.ID = "other" }} {
		b := read(t, stored(t, m))
		h := must.Get(bundle.JSON[header](b, headerName))
		damage(h.Taught.Encoder)
		require.NoError(t, bundle.PutJSON(b, headerName, h))
		_, err = Load(b)
		require.ErrorIs(t, err, bundle.ErrCorrupt)
	}
}

func TestTheDefaultEncoderFollowsTheLanguage(t *testing.T) {
	require.Equal(t, EnglishEncoder, DefaultEncoders(typed(generate.Requests(1, 30)...))[0])
	require.Equal(t, EnglishEncoder, DefaultEncoders(typed(lockerExamples...))[0])
	require.Contains(t, DefaultEncoders(typed("我要去[北京](city)开会"))[0], "multilingual")
}

func TestTheLimitOnEncodedText(t *testing.T) {
	examples := slices.Repeat([]Example{{Text: strings.Repeat("a ", 1000)}}, MaxEncodedTokens/1000+1)
	require.True(t, Encodable(examples[1:]))
	require.False(t, Encodable(examples))
}

func TestACheckpointTagsEachWordByItsFirstPiece(t *testing.T) {
	e := imported(t, "tiny", encodertest.TaggerFiles([]string{"O", "B-PER", "I-PER", "B-LOC"}))
	c, err := NewCheckpoint(e)
	require.NoError(t, err)
	require.Equal(t, []string{"LOC", "PER"}, c.Types())

	const text = "ask ida or bo to meet kim in york by six"
	want := map[int]string{} // by each word's start
	require.NoError(t, e.NewSession().Read(t.Context(), []string{text}, func(_ int, pieces []tokenizer.Token, vectors kernels.Matrix) {
		for i, piece := range pieces {
			if p := make([]float32, 4); piece.End > 0 && (piece.Start == 0 || text[piece.Start-1] == ' ') {
				e.TagScores(p, vectors.Row(i))
				kernels.Softmax(p)
				if best := max(p[0], p[1]+p[2], p[3]); best != p[0] {
					want[int(piece.Start)] = map[bool]string{true: "LOC", false: "PER"}[best == p[3]]
				}
			}
		}
	}))
	got := map[int]string{}
	for _, span := range c.NewFinder().Find([]string{"", text})[1] {
		for at := span.Start; at < span.End; at++ {
			if at == 0 || text[at-1] == ' ' {
				got[at] = span.Label
			}
		}
	}
	require.NotEmpty(t, want)
	require.Equal(t, want, got)

	long := strings.Repeat("é "+text+" ", 100)
	spans := c.NewFinder().Find([]string{long})[0]
	require.InDelta(t, utf8.RuneCountInString(long), spans[len(spans)-1].End, float64(len(text)), "it is read to its end")

	_, err = NewCheckpoint(tinyEncoder(t, encodertest.BERT))
	require.ErrorContains(t, err, "does not classify tokens")
}

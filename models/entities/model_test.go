package entities

import (
	"bytes"
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/vectors"
)

func typed(lines ...string) (examples []Example) {
	for _, line := range lines {
		examples = append(examples, ParseTyped(line))
	}
	return examples
}

func textsOf(examples []Example) (texts []string) {
	for _, example := range examples {
		texts = append(texts, example.Text)
	}
	return texts
}

func f1(m *Model, examples []Example) float64 {
	tally := Tally{}
	for i, found := range m.NewFinder().Find(textsOf(examples)) {
		tally.Add(examples[i].Spans, found)
	}
	return tally.Overall().F1
}

func tag(m *Model, text string) string {
	return Example{text, m.NewFinder().Find([]string{text})[0]}.Typed()
}

func teach(t require.TestingT, m *Model, teaching Teaching, lines ...string) *Model {
	taught, err := m.Teach(context.Background(), typed(lines...), m.Encoder(), teaching)
	require.NoError(t, err)
	return taught
}

func stored(t require.TestingT, m *Model) []byte {
	b := bundle.New()
	require.NoError(t, m.Save(b))
	var file bytes.Buffer
	require.NoError(t, b.Write(&file))
	return file.Bytes()
}

func read(t require.TestingT, file []byte) *bundle.Bundle {
	b, err := bundle.Read(bytes.NewReader(file), int64(len(file)))
	require.NoError(t, err)
	return b
}

func fruitVectors() *WordVectors {
	return NewWordVectors(&vectors.Table{
		Words: []string{"Apples", "pears", "hammers", "wrenches", "buy"}, Dim: 3,
		Values: []float32{1, 0, 0, 1, 0.1, 0, 0, 1, 0, 0.1, 1, 0, 0, 0, 1},
	})
}

func train(texts, epochs, threads int) *Model {
	config := Default()
	config.Hidden, config.Epochs, config.LearningRate = 16, epochs, 0.02
	m, err := Train(context.Background(), typed(generate.Requests(1, texts)...), fruitVectors(), Encoder{}, config, fitting.Cores(threads))
	if err != nil {
		panic(err)
	}
	return m
}

var smallBase = sync.OnceValue(func() *Model { return train(500, 30, 1) })

var lockerExamples = []string{
	"leave it in locker [B12](locker) please", "my parcel is in [C7](locker)", "open locker [A33](locker) for me tomorrow in Leeds",
}

func TestBaseLearnsItsTypes(t *testing.T) {
	require.Len(t, smallBase().Types(), 12)
	require.Greater(t, f1(smallBase(), typed(generate.Requests(2, 200)...)), 0.9)
}

func TestTrainingDoesNotDependOnThreads(t *testing.T) {
	require.True(t, bytes.Equal(stored(t, train(100, 1, 1)), stored(t, train(100, 1, 3))))
}

func TestViterbiBeatsNearestWithNoBase(t *testing.T) {
	none, support, test := Untaught(NewWordVectors(nil)), generate.Requests(3, 45), typed(generate.Requests(4, 200)...)
	viterbi, nearest := f1(teach(t, none, Teaching{}, support...), test), f1(teach(t, none, Teaching{Decode: Nearest}, support...), test)
	require.Greater(t, viterbi, 0.65)
	require.Greater(t, viterbi, nearest+0.05)
}

func TestWordVectorsCarryATypeToUnseenWords(t *testing.T) {
	m := teach(t, Untaught(fruitVectors()), Teaching{}, "buy [apples](fruit)", "buy [hammers](tool)")
	require.Equal(t, "buy [pears](fruit)", tag(m, "buy pears"))
	require.Equal(t, "buy [wrenches](tool)", tag(m, "buy wrenches"))
}

func TestCapitalsInExamplesAreNotNeededInText(t *testing.T) {
	m := teach(t, smallBase(), Teaching{}, "upgrade me to [Night Owl](tariff)", "is [Early Bird](tariff) any good")
	require.Equal(t, "is [night owl](tariff) any good", tag(m, "is night owl any good"))
}

func TestTeachingAgainAdds(t *testing.T) {
	first := teach(t, smallBase(), Teaching{}, lockerExamples...)
	second := teach(t, first, Teaching{}, "the code for B12 is [4471](pin)", "I typed [9020](pin) twice")
	require.Equal(t, []string{"locker"}, first.Types())
	require.Equal(t, []string{"locker", "pin"}, second.Types())
	require.Equal(t, "the code for [B12](locker) is [3318](pin)", tag(second, "the code for B12 is 3318"))

	corrected := teach(t, second, Teaching{}, "I typed 9020 twice")
	require.Len(t, corrected.Examples(), 5)
	require.Equal(t, "I typed 9020 twice", tag(corrected, "I typed 9020 twice"))
}

func TestKeepBase(t *testing.T) {
	const text = "open locker D4 for me tomorrow"
	require.Equal(t, "open locker [D4](locker) for me tomorrow", tag(teach(t, smallBase(), Teaching{}, lockerExamples...), text))
	keeping := teach(t, smallBase(), Teaching{KeepBase: true}, lockerExamples...)
	require.Equal(t, "open locker [D4](locker) for me [tomorrow](date)", tag(keeping, text))
}

func TestTeachingTakesFamiliarSpansFromTheBaseOnlyIfItMarksOne(t *testing.T) {
	// The base takes these new names for people, so the taught type finds people like them.
	keep := Teaching{KeepBase: true}
	nicknames := teach(t, smallBase(), keep, "add [Night Owl](nickname) to my account", "put [Lazy Fox](nickname) on my account")
	require.Equal(t, "add [Quiet Kestrel](nickname) to my account", tag(nicknames, "add Quiet Kestrel to my account"))
	require.Equal(t, "add [Priya Tanaka](person) to my account", tag(nicknames, "add Priya Tanaka to my account"))

	guests := teach(t, smallBase(), keep, "add [Helen Okafor](guest) to my account", "put [Marcus Moreno](guest) on my account")
	require.Equal(t, "add [Priya Tanaka](guest) to my account", tag(guests, "add Priya Tanaka to my account"))
}

func TestTeachingRefusals(t *testing.T) {
	for words, line := range map[string]string{
		"no example has a span": "nothing here", "the limit is 6000": strings.Repeat("[a](b) c ", MaxTaughtTokens),
	} {
		_, err := smallBase().Teach(t.Context(), typed(line), Encoder{}, Teaching{})
		require.ErrorContains(t, err, words)
	}
}

func TestSpansAreInOrderAndIndependentOfOtherTexts(t *testing.T) {
	checkSpans(t, teach(t, smallBase(), Teaching{KeepBase: true}, lockerExamples...))
}

func checkSpans(t *testing.T, m *Model) {
	loaded, err := Load(read(t, stored(t, m)))
	require.NoError(t, err)
	together, alone := m.NewFinder(), loaded.NewFinder()
	long := strings.Join(textsOf(typed(generate.Requests(5, 30)...)), " ")
	awkward := []string{"😀 locker B12 ", "in Leeds ", "\xff", "https://a.example/x ", "，北京", "½ ﬁ ", long}
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom(awkward))
	text := rapid.Map(rapid.SliceOfN(piece, 0, 3), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(text, 1, 4).Draw(t, "texts")
		for i, spans := range together.Find(texts) {
			require.Equal(t, spans, alone.Find(texts[i : i+1])[0])
			end := 0
			for _, span := range spans {
				require.True(t, end <= span.Start && span.Start < span.End && span.Confidence > 0 && span.Confidence <= 1, "%v", span)
				end = span.End
			}
			require.LessOrEqual(t, end, utf8.RuneCountInString(texts[i]))
		}
	})
}

func TestOffsetsAreCodePoints(t *testing.T) {
	m := teach(t, Untaught(NewWordVectors(nil)), Teaching{}, "😀 我要去[北京](city)开会", "né à [Zürich](city) hier")
	require.Equal(t, "😀😀 我要去[北京](city)", tag(m, "😀😀 我要去北京"))
	require.Equal(t, "né à [Zürich](city) hier", tag(m, "né à Zürich hier"))
}

func TestDamagedModelsAreRefused(t *testing.T) {
	file := stored(t, teach(t, smallBase(), Teaching{}, lockerExamples...))
	for name, damage := range map[string]func(*header){
		"hidden":      func(h *header) { h.Base.Config.Hidden++ },
		"types":       func(h *header) { h.Base.Types = nil },
		"transitions": func(h *header) { h.Base.Transitions.Enter = 2 },
		"examples":    func(h *header) { h.Taught.Examples = h.Taught.Examples[1:] },
		"empty":       func(h *header) { h.Base, h.Taught = nil, nil },
		"newer":       func(h *header) { h.Format++ },
	} {
		b := read(t, file)
		h, err := bundle.JSON[header](b, headerName)
		require.NoError(t, err)
		damage(&h)
		require.NoError(t, bundle.PutJSON(b, headerName, h))
		want := bundle.ErrCorrupt
		if name == "newer" {
			want = bundle.ErrNewer
		}
		_, err = Load(b)
		require.ErrorIs(t, err, want, name)
	}
}

// The file is a tiny base for dates that was taught the examples of lockers. It must never be written again.
func TestStoredModelStillOpens(t *testing.T) {
	file, err := os.ReadFile("testdata/format-1.sluice")
	require.NoError(t, err)
	m, err := Load(read(t, file))
	require.NoError(t, err)
	require.Equal(t, "[C7](locker) for me [tomorrow](date)", tag(m, "C7 for me tomorrow"))
}

func FuzzParseTyped(f *testing.F) {
	for _, seed := range []string{"to [Unlimited Plus](plan) now", "[a](b)[c](d e)", "[[x]](y) [see](http://a.b)", "é[\xff](z)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		example, end := ParseTyped(strings.ToValidUTF8(line, "?")), 0
		for _, span := range example.Spans {
			require.True(t, end <= span.Start && span.Start < span.End && span.Label != "")
			end = span.End
		}
		require.LessOrEqual(t, end, utf8.RuneCountInString(example.Text))
		require.Equal(t, example, ParseTyped(example.Typed()))
	})
}

func BenchmarkFind(b *testing.B) {
	finder := teach(b, smallBase(), Teaching{}, generate.Requests(3, 45)...).NewFinder()
	texts := textsOf(typed(generate.Requests(4, 1000)...))
	for b.Loop() {
		finder.Find(texts)
	}
	b.ReportMetric(float64(b.N*len(strings.Fields(strings.Join(texts, " "))))/b.Elapsed().Seconds(), "words/s")
}

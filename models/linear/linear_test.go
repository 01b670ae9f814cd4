package linear

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
)

func TestLearns(t *testing.T) {
	logistic := Default()
	logistic.Loss, logistic.C = Logistic, 20
	for name, config := range map[string]Config{"svm": Default(), "logistic": logistic, "bag of words": BagOfWords()} {
		m := must.Get(config.Fit(t.Context(), training(topics(1, 1500, 40), 40)))
		if got := accuracy(m, topics(2, 500, 40), 40); got < 0.9 {
			t.Errorf("%s: the accuracy is %.3f", name, got)
		}
	}
}

func TestBayesLearnsWhereTheMarginsDoNot(t *testing.T) {
	config := Default()
	config.C = 1e-6
	if got := accuracy(must.Get(config.Fit(t.Context(), training(topics(1, 1500, 40), 40))), topics(2, 500, 40), 40); got < 0.8 {
		t.Errorf("the accuracy is %.3f", got)
	}
}

func TestReadsWordOrderTyposAndChinese(t *testing.T) {
	for name, c := range map[string]struct{ seen, unseen [2]string }{
		"order": {
			[2]string{"from savings to current", "from current to savings"},
			[2]string{"move from savings to current", "move from current to savings"},
		},
		"typos":   {[2]string{"reimbursement", "cancellation"}, [2]string{"reimbursment", "cancelation"}},
		"Chinese": {[2]string{"我想去上海", "我想去海上"}, [2]string{"明天到上海吗", "明天到海上吗"}},
	} {
		m := must.Get(Default().Fit(t.Context(), training([]family.Example{example(c.seen[0], 0), example(c.seen[1], 1)}, 2)))
		if accuracy(m, []family.Example{example(c.unseen[0], 0), example(c.unseen[1], 1)}, 2) != 1 {
			t.Errorf("%s: it cannot tell %q apart", name, c.unseen)
		}
	}
}

func TestLengthDecidesWhereTheWordsCannot(t *testing.T) {
	random, examples := rand.New(rand.NewPCG(1, 0)), make([]family.Example, 900)
	for i := range examples {
		words := make([]string, []int{8, 12, 18}[i%3])
		for w := range words {
			words[w] = word(random.IntN(500))
		}
		examples[i] = example(strings.Join(words, " "), int32(i%3))
	}
	for length, least := range map[float64]float64{Default().Length: 0.95, 0: 0} {
		config := Default()
		config.Length = length
		model := must.Get(config.Fit(t.Context(), training(examples[:600], 3)))
		if got := accuracy(model, examples[600:], 3); got < least || length == 0 && got > 0.7 {
			t.Errorf("with a length weight of %v, accuracy is %v", length, got)
		}
	}
}

func TestOptionsDecideWhereTheTextCannot(t *testing.T) {
	var examples []family.Example
	for i := range 60 {
		e := example([]string{"please help", ""}[i/2%2], int32(i%2))
		e.Options = [][]string{{"app", "web"}, {"web", "app"}}[i%2] // Only the column tells the values apart.
		examples = append(examples, e)
	}
	m := must.Get(Default().Fit(t.Context(), training(examples, 2)))
	if got := accuracy(m, examples, 2); got != 1 {
		t.Errorf("the accuracy is %.2f", got)
	}
	unseen := family.Example{Row: family.Row{Text: "please help", Options: []string{"fax", ""}}}
	if !slices.Equal(scores(m, 2, unseen), scores(m, 2, example("please help"))) {
		t.Error("unseen values changed the scores")
	}
}

func TestAnOptionLearnedWithAZeroFractionIsKnownWithoutIt(t *testing.T) {
	wordTerms := func(fraction string) (examples []family.Example) {
		for i := range 60 {
			examples = append(examples, example("please help", int32(i%2)))
			examples[i].Options = []string{[]string{"1", "2"}[i%2] + fraction}
		}
		return examples
	}
	if got := accuracy(must.Get(Default().Fit(t.Context(), training(wordTerms(".0"), 2))), wordTerms(""), 2); got != 1 {
		t.Errorf("the accuracy is %.2f", got)
	}
}

func TestEachTagHasItsOwnMargin(t *testing.T) {
	const tags = 20
	tagged := func(seed uint64, rows int) []family.Example {
		random, examples := rand.New(rand.NewPCG(seed, 0)), make([]family.Example, rows)
		for i := range examples {
			examples[i].Text = "about"
			for _, tag := range random.Perm(tags)[:random.IntN(4)] {
				examples[i].Text += " " + word(tag)
				examples[i].Labels = append(examples[i].Labels, int32(tag))
			}
		}
		return examples
	}
	in := training(tagged(1, 1000), tags)
	in.Task.MultiLabel = true
	test, wrong := tagged(2, 200), 0
	for i, score := range scores(must.Get(Default().Fit(t.Context(), in)), tags, test...) {
		if score > 0 != slices.Contains(test[i/tags].Labels, int32(i%tags)) {
			wrong++
		}
	}
	if wrong > 4 {
		t.Errorf("%d tags are wrong in 200 rows", wrong)
	}
}

func TestEmptyTextGetsTheCommonestClass(t *testing.T) {
	blanks := []family.Example{example("", 1), example(" ", 1), example("\xff", 1), example("", 1), example("", 0)}
	m := must.Get(Default().Fit(t.Context(), training(blanks, 3))) // Class 2 has no row.
	if got := scores(m, 3, example("")); !(got[1] > got[0] && got[0] > got[2]) {
		t.Errorf("the scores are %v", got)
	}
	if got := scores(must.Get(Default().Fit(t.Context(), training(nil, 2))), 2, example("text")); !slices.Equal(got, []float32{0, 0}) {
		t.Errorf("with no rows, the scores are %v", got)
	}
}

// smallChunk cuts 600 rows of topics into about four chunks.
const smallChunk = 20_000 / wholeAllowance

func TestThreadsChangeNothing(t *testing.T) {
	for _, terms := range []int{chunkTerms, smallChunk} {
		in := training(topics(1, 600, 70), 70)
		want := saved(must.Get(Default().fit(t.Context(), in, terms)))
		for _, threads := range []int{2, 7} {
			in.Host = fitting.Cores(threads)
			if !bytes.Equal(saved(must.Get(Default().fit(t.Context(), in, terms))), want) {
				t.Errorf("%d threads give another model in chunks of %d", threads, terms)
			}
		}
	}
}

func TestResumesExactly(t *testing.T) {
	for _, terms := range []int{chunkTerms, smallChunk} {
		in, unbroken := training(topics(1, 600, 70), 70), &recorder{}
		in.Host = unbroken
		want := saved(must.Get(Default().fit(t.Context(), in, terms)))
		if len(unbroken.checkpoints) < 2 {
			t.Fatalf("there are %d checkpoints", len(unbroken.checkpoints))
		}
		for i, checkpoint := range unbroken.checkpoints {
			resumed := &recorder{from: read(checkpoint)}
			in.Host = resumed
			if !bytes.Equal(saved(must.Get(Default().fit(t.Context(), in, terms))), want) {
				t.Errorf("checkpoint %d gives another model in chunks of %d", i, terms)
			}
			if left := len(unbroken.checkpoints) - i - 1; len(resumed.checkpoints) != left {
				t.Errorf("after checkpoint %d come %d more, not %d", i, len(resumed.checkpoints), left)
			}
		}
		in = training(topics(2, 100, 70), 70)
		in.Host = &recorder{from: read(unbroken.checkpoints[0])}
		if _, err := Default().fit(t.Context(), in, terms); !errors.Is(err, bundle.ErrCorrupt) {
			t.Errorf("a checkpoint of other data gives %v", err)
		}
	}
}

func TestStreamingAgreesWithMemory(t *testing.T) {
	in, test := training(topics(1, 3000, 20), 20), topics(2, 1000, 20)
	whole, streamed := must.Get(Default().Fit(t.Context(), in)), must.Get(Default().fit(t.Context(), in, 2*smallChunk))
	if bytes.Equal(saved(whole), saved(streamed)) {
		t.Fatal("nothing was streamed")
	}
	for i, class := range predictions(whole, test, 20) {
		test[i].Labels = []int32{class}
	}
	if agreement := accuracy(streamed, test, 20); agreement < 0.97 {
		t.Errorf("they agree on %.3f of rows", agreement)
	}
}

func TestProgressRisesToItsTotal(t *testing.T) {
	in, host := training(topics(1, 600, 70), 70), &recorder{}
	in.Host = host
	must.Get(Default().fit(t.Context(), in, smallChunk))
	last := host.reports[len(host.reports)-1]
	for i, status := range host.reports[1:] {
		if status.Done < host.reports[i].Done || status.Total != last.Done || status.Epochs != 0 {
			t.Fatalf("%+v follows %+v, and the last is %+v", status, host.reports[i], last)
		}
	}
}

func TestStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Default().Fit(ctx, training(topics(1, 10, 2), 2)); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

func TestRowScoresTheSameInAnyCompany(t *testing.T) {
	const classes = 21
	m := must.Get(Default().Fit(t.Context(), training(topics(1, 300, classes), classes)))
	loaded, known := must.Get(Load(read(saved(m)))), topics(2, 50, classes)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.Map(rapid.SampledFrom(known), func(e family.Example) string { return e.Text }))
		rows := rapid.SliceOfN(rapid.Map(text, func(text string) family.Row { return family.Row{Text: text} }), 1, 20).Draw(t, "rows")
		forgetful, together := loaded.NewScorer().(*scorer), make([]float32, len(rows)*classes)
		forgetful.encoder.maxWords = rapid.SampledFrom([]int{0, 15, cachedWords}).Draw(t, "cached words")
		if err := forgetful.Score(t.Context(), rows, together); err != nil {
			t.Fatal(err)
		}
		for i, row := range rows {
			if alone := scores(m, classes, family.Example{Row: row}); !slices.Equal(alone, together[i*classes:][:classes]) {
				t.Fatalf("%q scores %v alone, and %v in a batch", row.Text, alone, together[i*classes:][:classes])
			}
		}
	})
}

func TestScoresAreTheProductOfVectorAndWeights(t *testing.T) {
	const classes = 70
	m := must.Get(Default().Fit(t.Context(), training(topics(1, 300, classes), classes))).(*model)
	e := newEncoder(m.Config, m.features, cachedWords)
	for _, row := range topics(2, 20, classes) {
		want, vector := make([]float32, classes), e.vector(row.Row)
		for i, feature := range vector.indices {
			m.addFeature(want, feature, vector.values[i])
		}
		if diff := cmp.Diff(want, scores(m, classes, row), cmpopts.EquateApprox(0, 1e-4)); diff != "" {
			t.Fatal(diff)
		}
	}
	if m.common.Rows == 0 || m.common.Rows == len(m.features.Keys) {
		t.Errorf("%d features are expanded, so one way of scoring is untested", m.common.Rows)
	}
}

func TestCorruptModelsAreRefused(t *testing.T) {
	whole := saved(must.Get(Default().Fit(t.Context(), training(topics(1, 50, 3), 3))))
	for name, c := range map[string]struct {
		damage func(*model)
		want   error
	}{
		"newer":         {func(m *model) { m.Format++ }, bundle.ErrNewer},
		"no classes":    {func(m *model) { m.Classes, m.weights, m.starts = 0, nil, make([]uint32, len(m.starts)) }, bundle.ErrCorrupt},
		"huge classes":  {func(m *model) { m.Classes = 1 << 30 }, bundle.ErrCorrupt},
		"stray class":   {func(m *model) { m.weights[0] |= 0xff }, bundle.ErrCorrupt},
		"bad setting":   {func(m *model) { m.Config.SkipGrams = -1 }, bundle.ErrCorrupt},
		"short idf":     {func(m *model) { m.features.idf = m.features.idf[1:] }, bundle.ErrCorrupt},
		"short weights": {func(m *model) { m.weights = m.weights[1:] }, bundle.ErrCorrupt},
		"wild start":    {func(m *model) { m.starts[1] = 1 << 30 }, bundle.ErrCorrupt},
		"no features":   {func(m *model) { m.features, m.starts, m.weights = &features{}, []uint32{0}, nil }, bundle.ErrCorrupt},
	} {
		m := must.Get(Load(read(whole))).(*model)
		c.damage(m)
		if _, err := Load(read(saved(m))); !errors.Is(err, c.want) {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
	if _, err := Load(bundle.New()); !errors.Is(err, bundle.ErrCorrupt) {
		t.Errorf("an empty bundle gives %v", err)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for name, change := range map[string]func(*Config){
		"c": func(c *Config) { c.C = 0 }, "loss": func(c *Config) { c.Loss = "hinge" },
		"word_grams": func(c *Config) { c.WordGrams = 4 }, "char_grams": func(c *Config) { c.CharGrams = 1 },
		"skip_grams": func(c *Config) { c.SkipGrams = 9 }, "max_tokens": func(c *Config) { c.MaxTokens = -1 },
		"lead": func(c *Config) { c.Lead = -1 }, "length": func(c *Config) { c.Length = 11 }, "balance": func(c *Config) { c.Balance = 2 },
		"bayes": func(c *Config) { c.Bayes = -1 },
	} {
		config := Default()
		change(&config)
		_, err := config.Fit(t.Context(), training(nil, 2))
		if !usererr.Is(err) || !strings.Contains(err.Error(), fmt.Sprintf("'s %s is", name)) {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}

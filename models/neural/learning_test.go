package neural

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/vectors"
)

func TestEveryArchitectureAndOptimizerLearns(t *testing.T) {
	for _, architecture := range architectures {
		for optimizer, rate := range map[string]float64{"adam": 0.01, "rmsprop": 0.01, "sgd": 0.05} {
			t.Run(architecture+"/"+optimizer, func(t *testing.T) {
				c := small(architecture)
				c.Optimizer, c.LearningRate = optimizer, rate
				requireAccuracy(t, fit(t, c, trainingOn(tickets(300, 1, topics))), tickets(200, 2, topics), 0.97, 1)
			})
		}
		t.Run(architecture+"/reference", func(t *testing.T) {
			c := Reference(architecture)
			c.Embedding, c.Filters, c.Hidden, c.BatchSize = 32, 16, 32, 16
			requireAccuracy(t, fit(t, c, trainingOn(tickets(300, 1, topics))), tickets(200, 2, topics), 0.97, 1)
		})
	}
}

func TestSubwordsReadTypos(t *testing.T) {
	c, typos := small(CNN), tickets(200, 2, []string{"refundd", "delivry", "pasword", "invoices"})
	requireAccuracy(t, fit(t, c, trainingOn(tickets(300, 1, topics))), typos, 0.9, 1)
	c.Subwords = false
	requireAccuracy(t, fit(t, c, trainingOn(tickets(300, 1, topics))), typos, 0, 0.5)
}

func TestHanPairsGiveOrderToFiltersOfOneCharacter(t *testing.T) {
	c, words := small(CNN), []string{"上海", "海上", "牛奶", "奶牛"}
	c.Widths = []int{1}
	requireAccuracy(t, fit(t, c, trainingOn(tickets(300, 1, words))), tickets(200, 2, words), 0.97, 1)
}

func TestOptionSettlesAnAmbiguousText(t *testing.T) {
	withSources := func(seed uint64) []family.Example {
		examples := tickets(400, seed, []string{"money", "money", "account", "account"})
		for i, example := range examples {
			examples[i].Options = []string{"same", []string{"web", "2.0"}[example.Labels[0]%2]}
		}
		return examples
	}
	for _, architecture := range []string{CNN, BiLSTM} {
		training, test := trainingOn(withSources(1)), withSources(2)
		requireAccuracy(t, fit(t, small(architecture), training), test, 0.4, 0.6)
		training.Task.Options = 2
		m := fit(t, small(architecture), training)
		requireAccuracy(t, m, test, 0.97, 1)
		for i := range test { // as a model meets them that was trained before zero fractions were trimmed
			test[i].Options[1] = family.TrimZeroFraction(test[i].Options[1])
		}
		requireAccuracy(t, m, test, 0.97, 1)
		for i := range test {
			test[i].Options = [][]string{nil, {"", ""}, {"new", "fax"}}[i%3]
		}
		requireAccuracy(t, m, test, 0.4, 0.6)
	}
}

func TestMultiLabelFindsARareTag(t *testing.T) {
	tagged := func(seed uint64) []family.Example {
		examples := tickets(600, seed, []string{"refund", "delivery", "hello"})
		for i := range examples {
			examples[i].Labels = slices.DeleteFunc(examples[i].Labels, func(class int32) bool { return class == 2 })
			if i%40 == 0 {
				examples[i].Text, examples[i].Labels = examples[i].Text+" invoice", append(examples[i].Labels, 3)
			}
		}
		return examples
	}
	training, test := trainingOn(tagged(1)), tagged(2)
	training.Task.MultiLabel = true
	for i, logit := range score(fit(t, small(CNN), training), test) {
		if logit > 0 != slices.Contains(test[i/4].Labels, int32(i%4)) {
			t.Errorf("%q scores %g for %s", test[i/4].Text, logit, topics[i%4])
		}
	}
}

func TestVectorsCarryMeaningToUnseenWords(t *testing.T) {
	synonyms := []string{"chargeback", "Shipping", "login", "bill"}
	for _, dim := range []int{20, 50} {
		r, table := rand.New(rand.NewPCG(1, 1)), &vectors.Table{Words: slices.Concat(topics, synonyms), Dim: dim}
		for range len(topics) * dim {
			table.Values = append(table.Values, float32(30*r.NormFloat64()))
		}
		table.Values = slices.Repeat(table.Values, 2)
		training := trainingOn(tickets(300, 1, topics))
		training.Vectors = table
		requireAccuracy(t, fit(t, small(CNN), training), tickets(200, 2, synonyms), 0.8, 1)
	}
}

func TestFineTuningKeepsWhatTheEarlierModelKnew(t *testing.T) {
	earlier := fit(t, small(CNN), trainingOn(tickets(300, 1, topics)))
	before := saved(t, earlier)
	// The classes come in another order, and the new rows never show "refund".
	classes := []string{"cancel", "invoice", "refund"}
	training := trainingOn(tickets(32, 2, classes[:2]))
	training.Task, training.From = family.Task{Classes: classes, Options: 1}, earlier
	c := Default(CNN)
	c.BatchSize = 8
	requireAccuracy(t, fit(t, c, training), tickets(200, 3, classes), 0.9, 1)

	if other := fit(t, small(BiLSTM), training); other.lexicon.Rows() <= earlier.lexicon.Rows() {
		t.Error("another architecture did not take the embeddings")
	}
	if !slices.Equal(before, saved(t, earlier)) {
		t.Error("fine-tuning changed the earlier model")
	}
}

func TestOddRowsTrainAndScore(t *testing.T) {
	var odd []family.Example
	for _, text := range []string{"", " ", "!", "a", "\xff\xfe", "好", string(slices.Repeat([]byte("é"), 5000))} {
		odd = append(odd, family.Example{Row: family.Row{Text: text}, Labels: []int32{1}})
	}
	for _, architecture := range architectures {
		for _, examples := range []family.Examples{family.InMemory(odd[:1]), blocks{odd[3:4], nil, odd}} {
			training := trainingOn(nil)
			training.Examples, training.Task.Options = examples, 1
			for _, logit := range score(fit(t, small(architecture), training), odd) {
				if !(math.Abs(float64(logit)) < 1e3) {
					t.Fatalf("%s scores %g", architecture, logit)
				}
			}
		}
	}
}

func TestDivergenceIsReported(t *testing.T) {
	c := small(CNN)
	c.Optimizer, c.LearningRate = "sgd", 1e9
	if _, err := c.Fit(t.Context(), trainingOn(tickets(100, 1, topics))); !errors.Is(err, fitting.ErrDiverged) {
		t.Errorf("got %v", err)
	}
}

func TestBadSettingsAreTheUsersToMend(t *testing.T) {
	for name, spoil := range map[string]func(*Config, *family.Training){
		"architecture": func(c *Config, _ *family.Training) { c.Architecture = "gru" },
		"no widths":    func(c *Config, _ *family.Training) { c.Widths = nil },
		"dropout":      func(c *Config, _ *family.Training) { c.Dropout = math.NaN() },
		"no rows":      func(_ *Config, t *family.Training) { t.Examples = family.InMemory{} },
		"wide vectors": func(_ *Config, t *family.Training) { t.Vectors = &vectors.Table{Dim: 5000} },
	} {
		c, training := small(CNN), trainingOn(tickets(10, 1, topics))
		spoil(&c, &training)
		if _, err := c.Fit(t.Context(), training); !usererr.Is(err) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

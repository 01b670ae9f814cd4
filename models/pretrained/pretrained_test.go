package pretrained

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/encoder/encodertest"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
)

var (
	// Each topic's first word is its name.
	topics  = [][]string{{"billing", "refund", "invoice"}, {"delivery", "parcel", "courier"}, {"login", "password", "account"}}
	fillers = []string{"please", "my", "the", "help"}
	tiny    = encodertest.Open(encodertest.BERT, append(slices.Concat(topics...), fillers...)...)
	task    = family.Task{Classes: []string{"BILLING", "Delivery", "login"}}
	fine    = Config{TunedLayers: 1, Epochs: 4, LearningRate: 0.003, BatchSize: 16, Dropout: 0.1}
)

func tickets(rows int, seed uint64) (examples family.InMemory) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range rows {
		own := topics[i%len(topics)]
		words := []string{own[random.IntN(3)], fillers[random.IntN(4)], own[random.IntN(3)], own[random.IntN(3)]}
		row := family.Row{Text: strings.Join(words, " ")}
		examples = append(examples, family.Example{Row: row, Labels: []int32{int32(i % len(topics))}})
	}
	return examples
}

func trainingOn(examples family.InMemory) family.Training {
	return family.Training{Task: task, Examples: examples, Seed: 1, Encoder: tiny, Host: fitting.Cores(1)}
}

func scoresOf(ctx context.Context, t *testing.T, m family.Model, examples family.InMemory) []float32 {
	rows, scores := make([]family.Row, len(examples)), make([]float32, len(examples)*m.Width())
	for i, example := range examples {
		rows[i] = example.Row
	}
	must.Succeed(t, m.NewScorer().Score(ctx, rows, scores))
	return scores
}

func accuracy(t *testing.T, m family.Model, examples family.InMemory) (share float64) {
	for i, row := range slices.Collect(slices.Chunk(scoresOf(t.Context(), t, m, examples), m.Width())) {
		if int32(slices.Index(row, slices.Max(row))) == examples[i].Labels[0] {
			share += 1 / float64(len(examples))
		}
	}
	return share
}

func written(t *testing.T, save func(*bundle.Bundle) error) []byte {
	b, file := bundle.New(), new(bytes.Buffer)
	must.Succeed(t, errors.Join(save(b), b.Write(file)))
	return file.Bytes()
}

func read(file []byte) *bundle.Bundle {
	return must.Get(bundle.Read(bytes.NewReader(file), int64(len(file))))
}

func TestEachConfigLearnsAndScoresAlikeWhenLoadedOrOfferedVectors(t *testing.T) {
	fresh := tickets(150, 2)
	vectors := must.Get(Encode(t.Context(), tiny, textsOf(fresh[:70]), nil, fitting.Cores(2)))
	offering := must.Get(LoadVectors(read(written(t, vectors.Save)))).Offer(t.Context())
	for _, c := range []Config{LinearHead(), {Hidden: 32, Middle: 0.5}, fine} {
		m := must.Get(c.Fit(t.Context(), trainingOn(tickets(90, 1))))
		if got := accuracy(t, m, fresh); got < 0.97 {
			t.Errorf("%s: the accuracy is %v", c, got)
		}
		loaded := must.Get(Load(read(written(t, m.Save))))
		if !slices.Equal(scoresOf(offering, t, loaded, fresh), scoresOf(t.Context(), t, m, fresh)) {
			t.Errorf("%s: the scores change", c)
		}
		if again := written(t, loaded.Save); !bytes.Equal(again, written(t, m.Save)) {
			t.Errorf("%s: a loaded model is stored differently", c)
		}
	}
}

// Whether two words differ is no linear function of their mean vector, so only the encoder's own layers can learn it.
func TestFineTuningLearnsWhatALinearHeadCannot(t *testing.T) {
	var examples family.InMemory
	for i := range 256 {
		first, second := i%2, i/2%2
		text := topics[0][first] + " " + topics[1][second]
		examples = append(examples, family.Example{Row: family.Row{Text: text}, Labels: []int32{int32(first ^ second)}})
	}
	training, c := trainingOn(examples), fine
	training.Task, c.TunedLayers, c.Epochs = family.Task{Classes: []string{"0", "1"}}, 2, 12
	topMargin := func(c Config) float32 {
		scores := scoresOf(t.Context(), t, must.Get(c.Fit(t.Context(), training)), examples[:4])
		return min(scores[0]-scores[1], scores[3]-scores[2], scores[5]-scores[4], scores[6]-scores[7])
	}
	if frozen, tuned := topMargin(Config{Dropout: 0.1}), topMargin(c); frozen > 1 || tuned < 3 {
		t.Errorf("the right class leads by %v when frozen, and by %v when tuned", frozen, tuned)
	}
}

func TestNamesAloneTeachAndACorpusHelps(t *testing.T) {
	training, fresh := trainingOn(nil), tickets(300, 2)
	training.Unlabelled = textsOf(tickets(300, 3))
	names := accuracy(t, must.Get(Config{}.Fit(t.Context(), training)), fresh)
	taught := accuracy(t, must.Get(Config{SelfTrain: true}.Fit(t.Context(), training)), fresh)
	if names < 0.55 || taught < names+0.05 {
		t.Errorf("the accuracy is %v from names, and %v with the corpus", names, taught)
	}
}

func TestOptionsAndTags(t *testing.T) {
	examples := tickets(200, 1)
	for i := range examples {
		if examples[i].Options = []string{fmt.Sprint("channel", i%2)}; i%2 == 1 {
			examples[i].Labels = append(examples[i].Labels, 3)
		}
	}
	training := trainingOn(examples)
	training.Task = family.Task{Classes: append(slices.Clone(task.Classes), "by phone"), MultiLabel: true, Options: 1}
	for _, c := range []Config{LinearHead(), fine} {
		for at, score := range scoresOf(t.Context(), t, must.Get(c.Fit(t.Context(), training)), examples[:12]) {
			if has := slices.Contains(examples[at/4].Labels, int32(at%4)); has != (score > 0) {
				t.Errorf("%s: tag %d of row %d scores %v", c, at%4, at/4, score)
			}
		}
	}
}

func TestStrangeTextIsLessNear(t *testing.T) {
	m := must.Get(LinearHead().Fit(t.Context(), trainingOn(tickets(90, 1))))
	strange := slices.Max(scoresOf(t.Context(), t, m, family.InMemory{{Row: family.Row{Text: "quiz 42 jump"}}}))
	for row := range slices.Chunk(scoresOf(t.Context(), t, m, tickets(30, 2)), m.Width()) {
		if strange <= 0 || slices.Max(row) <= strange {
			t.Errorf("a known subject has the nearness %v, and strange text %v", slices.Max(row), strange)
		}
	}
}

// interrupting changes its threads all the time, and ends the context at every third checkpoint.
type interrupting struct {
	t           *testing.T
	calls, kept int
	stop        context.CancelFunc
	checkpoint  []byte
}

func (h *interrupting) Threads() int {
	h.calls++
	return 1 + h.calls%3
}

func (h *interrupting) Report(fitting.Status) {}
func (h *interrupting) CheckpointDue() bool   { return true }

func (h *interrupting) Restore() *bundle.Bundle {
	if h.checkpoint == nil {
		return nil
	}
	return read(h.checkpoint)
}

func (h *interrupting) Checkpoint(state *bundle.Bundle) error {
	h.checkpoint = written(h.t, func(b *bundle.Bundle) error { b.Add(state); return nil })
	if h.kept++; h.kept%3 == 0 {
		h.stop()
	}
	return nil
}

type saver interface{ Save(*bundle.Bundle) error }

func TestThreadsAndInterruptionsChangeNothing(t *testing.T) {
	var texts []string
	for i := range 5000 {
		texts = append(texts, fmt.Sprint(i))
	}
	for name, work := range map[string]func(context.Context, fitting.Host) (saver, error){
		"encoding": func(ctx context.Context, host fitting.Host) (saver, error) {
			return Encode(ctx, tiny, texts, task.Classes, host)
		},
		"fine-tuning": func(ctx context.Context, host fitting.Host) (saver, error) {
			training, c := trainingOn(tickets(150, 1)), fine
			training.Host, c.BatchSize = host, 64
			return c.Fit(ctx, training)
		},
	} {
		want, host := written(t, must.Get(work(t.Context(), fitting.Cores(1))).Save), &interrupting{t: t}
		for attempt := 0; ; attempt++ {
			var ctx context.Context
			ctx, host.stop = context.WithCancel(t.Context())
			result, err := work(ctx, host)
			if errors.Is(err, context.Canceled) {
				continue
			}
			if must.Succeed(t, err); attempt == 0 || !bytes.Equal(written(t, result.Save), want) {
				t.Errorf("%s: after %d interruptions the result differs, or there were none", name, attempt)
			}
			break
		}
	}
}

func TestWords(t *testing.T) {
	for label, want := range map[string]string{
		"CARD_ARRIVAL": "card arrival", "topUpFailed": "top up failed", "Billing > Refund": "billing refund",
		"体育": "体育", "A1": "", "424420": "",
	} {
		if got := family.Words(label); got != want {
			t.Errorf("%s is %q, want %q", label, got, want)
		}
	}
}

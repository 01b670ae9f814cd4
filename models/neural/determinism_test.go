package neural

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
)

// restless changes its number of threads at every step, and stops the training after every few.
type restless struct {
	t          *testing.T
	steps      int
	stop       context.CancelFunc
	checkpoint []byte
	last       fitting.Status
	counted    []int64 // the rows reported before training
}

func (h *restless) Threads() int        { return []int{1, 2, 3, 8, 5}[h.steps%5] }
func (h *restless) CheckpointDue() bool { return h.steps%4 == 0 }

func (h *restless) Report(status fitting.Status) {
	if status.Epoch == 0 {
		h.counted = append(h.counted, status.Done)
		return
	}
	if h.steps, h.last = h.steps+1, status; h.steps%7 == 0 {
		h.stop()
	}
}

func (h *restless) Restore() *bundle.Bundle {
	if h.checkpoint == nil {
		return nil
	}
	return decoded(h.t, h.checkpoint)
}

func (h *restless) Checkpoint(state *bundle.Bundle) error {
	h.checkpoint = encoded(h.t, state)
	return nil
}

func TestThreadsAndInterruptionsLeaveTheModelUnchanged(t *testing.T) {
	examples := tickets(150, 1, topics)
	for i := range examples {
		examples[i].Options = []string{topics[i%3]}
	}
	for _, architecture := range architectures {
		c, training := small(architecture), trainingOn(nil)
		c.Epochs, c.Embedding, c.Dense, c.InputDropout, c.Clip = 3, 70, 70, 0.1, 0.5
		training.Examples, training.Task.Options = blocks{examples[:70], examples[70:71], examples[71:]}, 1
		want := saved(t, fit(t, c, training))

		host, attempts := &restless{t: t}, 0
		training.Host = host
		var m family.Model
		for err := context.Canceled; err != nil; attempts++ {
			if !errors.Is(err, context.Canceled) {
				t.Fatal(err)
			}
			ctx, stop := context.WithCancel(t.Context())
			host.stop = stop
			m, err = c.Fit(ctx, training)
			stop()
		}
		if attempts < 3 || !slices.Equal(saved(t, m.(*Model)), want) {
			t.Errorf("%s: %d attempts did not give the unbroken model", architecture, attempts)
		}
		if !slices.Equal(host.counted, slices.Repeat([]int64{70, 71, 150}, attempts)) {
			t.Errorf("%s: the counts shown were %v", architecture, host.counted)
		}
		if s := host.last; s.Done != 450 || s.Total != 450 || s.Epoch != 3 || s.Loss <= 0 {
			t.Errorf("%s: the last status is %+v", architecture, s)
		}
	}
}

func TestBlocksReadAgainEqualThoseKept(t *testing.T) {
	training := trainingOn(nil)
	training.Examples = blocks{tickets(30, 1, topics), tickets(30, 2, topics)}
	m := fit(t, small(CNN), training)
	data, err := countCorpus(t.Context(), m.Config, training)
	if err != nil {
		t.Fatal(err)
	}
	kept, keptErr := data.block(1, m)
	data.cache[1] = nil
	again, err := data.block(1, m)
	if err != nil || keptErr != nil || kept == again || !reflect.DeepEqual(kept, again) {
		t.Errorf("the blocks differ (errors: %v, %v)", keptErr, err)
	}
}

func TestARowScoresTheSameInAnyCompany(t *testing.T) {
	test := tickets(250, 2, []string{"refunds", "delivery", "", "新的词"})
	for _, architecture := range architectures {
		m := fit(t, small(architecture), trainingOn(tickets(100, 1, topics)))
		want := slices.Collect(slices.Chunk(score(m, test), len(topics)))
		loaded, err := Load(decoded(t, saved(t, m)))
		if err != nil {
			t.Fatal(err)
		}
		s := loaded.NewScorer().(*scorer)
		s.keep, s.batch.Capacity = 35, 0 // so that the table both grows and starts again
		rapid.Check(t, func(t *rapid.T) {
			picks := rapid.SliceOf(rapid.IntRange(0, len(test)-1)).Draw(t, "rows")
			var rows []family.Row
			for _, i := range picks {
				rows = append(rows, test[i].Row)
			}
			got := make([]float32, len(rows)*len(topics))
			if err := s.Score(t.Context(), rows, got); err != nil {
				t.Fatal(err)
			}
			for at, i := range picks {
				if got := got[at*len(topics):][:len(topics)]; !slices.Equal(got, want[i]) {
					t.Fatalf("%s: %q scores %v, and before %v", architecture, test[i].Text, got, want[i])
				}
			}
		})
	}
}

func TestDamagedModelsAreRefused(t *testing.T) {
	m := fit(t, small(CNN), trainingOn(tickets(20, 1, topics)))
	file := saved(t, m)
	withHeader := func(change func(*header)) func(*bundle.Bundle) error {
		h := m.header
		change(&h)
		return func(b *bundle.Bundle) error { return bundle.PutJSON(b, "network", h) }
	}
	for name, test := range map[string]struct {
		damage func(*bundle.Bundle) error
		want   error
	}{
		"newer":    {withHeader(func(h *header) { h.Format++ }), bundle.ErrNewer},
		"settings": {withHeader(func(h *header) { h.Config.Filters = -1 }), bundle.ErrCorrupt},
		"shape":    {withHeader(func(h *header) { h.Config.Embedding++ }), bundle.ErrCorrupt},
		"buckets": {func(b *bundle.Bundle) error {
			bundle.PutTensor(b, "lexicon/buckets", slices.Repeat([]int32{1 << 30}, 1<<16))
			return nil
		}, bundle.ErrCorrupt},
	} {
		b := decoded(t, file)
		if err := test.damage(b); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(b); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

package classifier

import (
	"context"
	"fmt"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/family"
)

// CrossFit holds, for rows that a classifier learned from, the evidence of a like classifier that did not. It stands in
// for the classifier's own wherever such a row is measured: in calibration, in the figures and in the promotion check.
type CrossFit struct {
	keys          []uint64
	probabilities []float32 // (rows, classes)
	signals       []float32 // (rows, textSignals)
	nearness      []float32
	unreadable    []uint8 // 1 for a row whose text could not be read
	positions     map[uint64]int
}

// crossFitKey tells blank texts apart by their labels, since they are held out one by one.
func crossFitKey(example family.Example) uint64 {
	if hash := HashOf(example.Row); hash != 0 {
		return hash
	}
	return ExtendHash(ExtendHash(1, example.Options), []string{fmt.Sprint(example.Labels)})
}

// Add records the evidence of a classifier that was fitted without these rows. It needs no policy.
func (x *CrossFit) Add(ctx context.Context, without *Classifier, rows []HeldOut) error {
	if x.positions == nil {
		x.positions = map[uint64]int{}
	}
	return without.newScorer().examine(ctx, rowsOf(rows), func(i int, e evidence) {
		key := crossFitKey(rows[i].Example)
		if _, recorded := x.positions[key]; recorded {
			return
		}
		x.positions[key], x.keys = len(x.keys), append(x.keys, key)
		x.probabilities = append(x.probabilities, e.Probabilities...)
		x.nearness = append(x.nearness, e.Nearness)
		var signals [textSignals]float32
		copy(signals[:], e.Signals)
		x.signals, x.unreadable = append(x.signals, signals[:]...), append(x.unreadable, 0)
		if e.unintelligible {
			x.unreadable[len(x.unreadable)-1] = 1
		}
	})
}

// Has reports whether there is evidence on the example.
func (x *CrossFit) Has(example family.Example) bool {
	_, found := x.find(example)
	return found
}

func (x *CrossFit) find(example family.Example) (e evidence, found bool) {
	if len(x.keys) == 0 {
		return e, false
	}
	at, found := x.positions[crossFitKey(example)]
	classes := len(x.probabilities) / len(x.keys)
	given := calibrate.Evidence{Probabilities: x.probabilities[at*classes:][:classes], Signals: x.signals[at*textSignals:][:textSignals]}
	given.Nearness = x.nearness[at]
	return evidence{Evidence: given, unintelligible: x.unreadable[at] != 0, crossFitted: true}, found
}

func (x *CrossFit) save(b *bundle.Bundle) {
	if len(x.keys) > 0 {
		bundle.PutTensor(b, "keys", x.keys)
		bundle.PutTensor(b, "probabilities", x.probabilities, len(x.keys), len(x.probabilities)/len(x.keys))
		bundle.PutTensor(b, "signals", x.signals, len(x.keys), textSignals)
		bundle.PutTensor(b, "nearness", x.nearness)
		bundle.PutTensor(b, "unreadable", x.unreadable)
	}
}

func (x *CrossFit) load(b *bundle.Bundle, classes int) (err error) {
	if !b.Has("keys") {
		return nil
	}
	if x.keys, err = bundle.Tensor[uint64](b, "keys"); err != nil {
		return err
	}
	if x.probabilities, err = bundle.Tensor[float32](b, "probabilities", len(x.keys), classes); err != nil {
		return err
	}
	if x.signals, err = bundle.Tensor[float32](b, "signals", len(x.keys), textSignals); err != nil {
		return err
	}
	if x.nearness = make([]float32, len(x.keys)); b.Has("nearness") {
		if x.nearness, err = bundle.Tensor[float32](b, "nearness", len(x.keys)); err != nil {
			return err
		}
	}
	x.positions = make(map[uint64]int, len(x.keys))
	for at, key := range x.keys {
		x.positions[key] = at
	}
	x.unreadable, err = bundle.Tensor[uint8](b, "unreadable", len(x.keys))
	return err
}

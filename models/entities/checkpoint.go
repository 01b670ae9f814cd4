package entities

import (
	"slices"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/engine/kernels"
)

// Checkpoint finds spans with an encoder that was trained to classify tokens, such as dslim/bert-base-NER. It is read-only.
type Checkpoint struct {
	encoder *encoder.Encoder
	types   []string // sorted
	kinds   []int    // by tag: a type, or one past the last for outside
}

// NewCheckpoint refuses an encoder that has no tags.
func NewCheckpoint(e Encoder) (*Checkpoint, error) {
	c := &Checkpoint{encoder: e.Encoder}
	for _, tag := range e.Tags {
		if _, label := CutTag(tag); label != "" {
			c.types = append(c.types, label)
		}
	}
	if slices.Sort(c.types); len(c.types) == 0 {
		return nil, usererr.New("%s does not classify tokens", e.Name).
			Then("give a checkpoint for named entities, such as dslim/bert-base-NER")
	}
	c.types = slices.Compact(c.types)
	for _, tag := range e.Tags {
		_, label := CutTag(tag)
		kind, found := slices.BinarySearch(c.types, label)
		if !found {
			kind = len(c.types)
		}
		c.kinds = append(c.kinds, kind)
	}
	return c, nil
}

// Types returns the types that it finds, sorted.
func (c *Checkpoint) Types() []string { return slices.Clone(c.types) }

// CheckpointFinder applies a checkpoint. It holds one goroutine's scratch space.
type CheckpointFinder struct {
	*Checkpoint
	reader       reader
	pieces       *pieceReader
	vectors      kernels.Matrix
	tags, totals []float32 // the probability of each tag, and of each kind
}

// NewFinder returns a finder for one goroutine.
func (c *Checkpoint) NewFinder() *CheckpointFinder {
	f := &CheckpointFinder{Checkpoint: c, pieces: newPieceReader(c.encoder)}
	f.tags, f.totals = make([]float32, len(c.kinds)), make([]float32, len(c.types)+1)
	f.pieces.firstOnly = true // Such checkpoints are trained on first pieces alone.
	return f
}

// Find returns the spans of each text, in order. Neighbouring tokens of one type are one span, with the least of their
// probabilities as its confidence.
func (f *CheckpointFinder) Find(texts []string) [][]Span {
	found := make([][]Span, len(texts))
	f.reader.eachGroup(texts, 0, func(_ int, g *group) {
		f.pieces.read(g.sentences, &f.vectors)
		row := 0
		for at, s := range g.sentences {
			var mentions []mention
			for i := range s {
				if kind, probability := f.classify(row + i); kind < len(f.types) {
					mentions = extend(mentions, i, kind, probability)
				}
			}
			for _, m := range mentions {
				found[g.texts[at]] = append(found[g.texts[at]], s.span(m, f.types))
			}
			row += len(s)
		}
	})
	return found
}

func (f *CheckpointFinder) classify(row int) (kind int, probability float64) {
	if f.pieces.counts[row] == 0 {
		return len(f.types), 1
	}
	f.encoder.TagScores(f.tags, f.vectors.Row(row))
	kernels.Softmax(f.tags)
	clear(f.totals)
	for tag, p := range f.tags {
		f.totals[f.kinds[tag]] += p
	}
	for other, p := range f.totals {
		if p > f.totals[kind] {
			kind = other
		}
	}
	return kind, float64(min(f.totals[kind], 1))
}

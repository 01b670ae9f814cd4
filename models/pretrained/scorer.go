package pretrained

import (
	"cmp"
	"context"
	"slices"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/family"
)

const rowsAtATime = 96

type scorer struct {
	*model
	reader  *reader
	network *nn.Network
	batch   nn.Batch

	texts      []features
	missing    []string
	room       []features // for the features of the missing texts
	multiplier kernels.Multiplier
	cosine     kernels.Matrix
}

// NewScorer implements family.Model.
func (m *model) NewScorer() family.Scorer { return m.newScorer() }

func (m *model) newScorer() *scorer {
	batch := nn.Batch{Lookups: make([]nn.Bags, min(m.Task.Options, 1))}
	return &scorer{model: m, reader: newReader(m.encoder), network: m.newHead(), batch: batch}
}

// Score implements family.Scorer. Unless the task is multi-label, a row's top score is its nearness.
func (s *scorer) Score(ctx context.Context, rows []family.Row, out []float32) error {
	for chunk := range slices.Chunk(rows, rowsAtATime) {
		if err := s.read(ctx, chunk); err != nil {
			return err
		}
		logits := s.logits(chunk, s.texts)
		if !s.Task.MultiLabel {
			s.shiftToNearness(logits, s.texts)
		}
		out = out[copy(out, logits.Data):]
	}
	return nil
}

// read sets texts.
func (s *scorer) read(ctx context.Context, rows []family.Row) error {
	var known *Vectors
	if s.Config.TunedLayers == 0 {
		known = offered(ctx, s.base)
	}
	s.texts, s.missing = s.texts[:0], s.missing[:0]
	for _, row := range rows {
		text := known.find(row.Text)
		if text == nil {
			if len(s.room) == len(s.missing) {
				s.room = append(s.room, make(features, 2*s.base.Width()))
			}
			text, s.missing = s.room[len(s.missing)], append(s.missing, row.Text)
		}
		s.texts = append(s.texts, text)
	}
	return cmp.Or(ctx.Err(), s.reader.read(ctx, s.missing, s.room))
}

// logits is valid until the next call.
func (s *scorer) logits(rows []family.Row, texts []features) kernels.Matrix {
	s.startBatch(&s.batch, len(rows))
	for i, row := range rows {
		s.batch.Texts.Append(0)
		s.setInput(s.batch.States.Row(i), texts[i])
		s.addOptions(&s.batch, row.Options)
	}
	return s.network.Infer(&s.batch)
}

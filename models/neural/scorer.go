package neural

import (
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/neural/lexicon"
	"github.com/sluiceml/sluice/models/neural/nn"
)

const (
	tableBytes  = 32 << 20 // of products of tokens and weights that a scorer keeps; when they are full it starts again
	tableTokens = 1 << 16
	batchRows   = 96
	batchTokens = 4096 // a batch ends with the text that reaches this many
)

type scorer struct {
	model   *Model
	network *nn.Network
	reader  *lexicon.Reader
	batch   nn.Batch
	keep    int // the most tokens to carry from one batch to the next
}

// NewScorer implements family.Model.
func (m *Model) NewScorer() family.Scorer {
	s := &scorer{model: m, reader: m.Config.newReader(), keep: min(tableBytes/4/m.Config.tokenProducts(), tableTokens)}
	s.reader.Lexicon = m.lexicon
	s.network, _ = m.build(start{})
	s.batch = nn.Batch{Lookups: make([]nn.Bags, 2), Capacity: s.keep + batchTokens + m.Config.MaxTokens}
	return s
}

// Score implements family.Scorer.
func (s *scorer) Score(rows []family.Row, out []float32) {
	for len(rows) > 0 {
		s.fill(rows)
		logits := s.network.Infer(&s.batch)
		copy(out[:len(logits.Data)], logits.Data)
		rows, out = rows[logits.Rows:], out[len(logits.Data):]
		if s.batch.Known = s.reader.Keys.Len(); s.batch.Known > s.keep {
			s.reader.Reset()
			s.batch.Known = 0
		}
	}
}

// fill makes a batch of the first few rows.
func (s *scorer) fill(rows []family.Row) {
	texts, tokens, options := &s.batch.Texts, &s.batch.Lookups[0], &s.batch.Lookups[1]
	texts.Reset()
	tokens.Reset()
	options.Reset()
	for _, row := range rows[:min(len(rows), batchRows)] {
		s.reader.Read(row.Text, texts)
		s.model.describeOptions(row, options)
		if len(texts.Values) >= batchTokens {
			break
		}
	}
	for token := s.batch.Known; token < s.reader.Keys.Len(); token++ {
		s.model.lexicon.Describe(s.reader.Keys.Word(token), tokens)
		tokens.End()
	}
}

package neural

import (
	"context"

	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/neural/lexicon"
)

const (
	tableBytes  = 32 << 20 // of products of tokens and weights that a scorer keeps
	tableTokens = 1 << 16
	// A full table keeps the tokens that came first, among which are the common ones. In case the texts change, it
	// starts again once this many times its size have not fitted.
	tableOverflows = 8
	batchRows      = 96
	batchTokens    = 4096 // a batch ends with the text that reaches this many
)

type scorer struct {
	model      *Model
	network    *nn.Network
	tokenCache *lexicon.Cache
	batch      nn.Batch
	keep       int // the most tokens to carry from one batch to the next
	overflow   int
}

// NewScorer implements family.Model.
func (m *Model) NewScorer() family.Scorer {
	const productBytes = 2
	c := m.Config
	keep := min(tableBytes/productBytes/c.tokenProducts(), tableTokens)
	s := &scorer{model: m, tokenCache: m.lexicon.NewCache(c.MaxTokens, c.Punctuation), keep: keep}
	s.network, _ = m.build(start{})
	s.batch = nn.Batch{Lookups: make([]nn.Bags, 2), Capacity: s.keep + batchTokens + c.MaxTokens}
	return s
}

// Score implements family.Scorer.
func (s *scorer) Score(ctx context.Context, rows []family.Row, out []float32) error {
	for len(rows) > 0 && ctx.Err() == nil {
		s.fill(rows)
		logits := s.network.Infer(&s.batch)
		copy(out[:len(logits.Data)], logits.Data)
		rows, out = rows[logits.Rows:], out[len(logits.Data):]
		s.batch.Known = min(s.tokenCache.Len(), s.keep)
		if s.overflow += s.tokenCache.Len() - s.batch.Known; s.overflow > tableOverflows*s.keep {
			s.batch.Known, s.overflow = 0, 0
		}
		s.tokenCache.Keep(max(s.batch.Known, 1))
	}
	return ctx.Err()
}

// fill makes a batch of the first few rows.
func (s *scorer) fill(rows []family.Row) {
	texts, tokens, options := &s.batch.Texts, &s.batch.Lookups[0], &s.batch.Lookups[1]
	texts.Reset()
	tokens.Reset()
	options.Reset()
	if s.batch.Known == 0 {
		tokens.End() // the blank
	}
	for _, row := range rows[:min(len(rows), batchRows)] {
		s.tokenCache.Read(row.Text, texts, tokens)
		s.model.describeOptions(row, options)
		if len(texts.Values) >= batchTokens {
			break
		}
	}
}

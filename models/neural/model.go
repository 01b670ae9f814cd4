package neural

import (
	"encoding/binary"
	"fmt"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/neural/lexicon"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

const (
	format           = 2
	maxOptionColumns = 1024
	maxOptionBytes   = 256
)

// Model is a fitted network. It implements family.Model.
type Model struct {
	header
	lexicon *lexicon.Lexicon
	options *tokenize.Digests // keyed by optionKey
	weights *nn.Weights
}

type header struct {
	Format     int         `json:"format"`
	Config     Config      `json:"config"` // with the shape that it took from any vectors or earlier model
	Task       family.Task `json:"task"`
	MeanTokens float64     `json:"mean_tokens"`
}

// Cost implements family.Model. Its rates are those of a processor with AVX-512 and VNNI, and a warm table of tokens.
func (m *Model) Cost() float64 {
	const tokenizing, addsPerMicrosecond, productsPerMicrosecond, recurrentPerMicrosecond = 0.04, 16e3, 130e3, 300e3
	c := m.Config
	perToken := tokenizing + float64(c.tokenProducts())/addsPerMicrosecond
	if c.Architecture != CNN {
		perToken += float64(c.tokenProducts()*c.Hidden) / recurrentPerMicrosecond
	}
	named := m.weights.Named()
	head := len(named["dense/weights"].Data) + len(named[outputLayer+"/weights"].Data)
	return 0.5 + m.MeanTokens*perToken + float64(head)/productsPerMicrosecond
}

// Width implements family.Model.
func (m *Model) Width() int { return len(m.Task.Classes) }

// Save implements family.Model.
func (m *Model) Save(b *bundle.Bundle) error {
	m.lexicon.Save(b.Sub("lexicon"))
	m.options.Save(b.Sub("options"))
	m.weights.Save(b.Sub("weights"))
	return bundle.PutJSON(b, "network", m.header)
}

// Load reads a model that Save wrote. The model shares the bundle's memory.
func Load(b *bundle.Bundle) (family.Model, error) {
	h, err := bundle.JSON[header](b, "network")
	if err != nil {
		return nil, err
	}
	if err := bundle.CheckFormat(h.Format, format); err != nil {
		return nil, err
	}
	if h.Config.Validate() != nil || checkTask(h.Task) != nil {
		return nil, fmt.Errorf("%w: its network's settings are out of range", bundle.ErrCorrupt)
	}
	h.Format = format // in which it is saved again
	m := &Model{header: h, weights: nn.StoredWeights(b.Sub("weights"))}
	if m.lexicon, err = lexicon.Load(b.Sub("lexicon")); err != nil {
		return nil, err
	}
	if m.options, err = tokenize.LoadDigests(b.Sub("options")); err != nil {
		return nil, err
	}
	m.build(start{})
	if err := m.weights.Err(); err != nil {
		return nil, err
	}
	return m, nil
}

func (c Config) newReader() *lexicon.Reader {
	return lexicon.NewReader(c.MaxTokens, c.Punctuation, c.Subwords)
}

// optionKey appends the key of a row's value in an option column. It appends nothing for an empty value.
func optionKey(key []byte, row family.Row, column int) []byte {
	if column >= len(row.Options) || row.Options[column] == "" {
		return key
	}
	return valueKey(key, column, row.Options[column])
}

func valueKey(key []byte, column int, value string) []byte {
	return append(binary.BigEndian.AppendUint16(key, uint16(column)), value[:min(len(value), maxOptionBytes)]...)
}

// describeOptions adds a bag for each option column of a row. That of an empty or unseen value is empty.
func (m *Model) describeOptions(row family.Row, bags *nn.Bags) {
	var scratch [2 + maxOptionBytes]byte
	for column := range m.Task.Options {
		find := func(value string) int { return m.options.Index(valueKey(scratch[:0], column, value)) }
		if column < len(row.Options) && row.Options[column] != "" {
			if index := family.FindOption(row.Options[column], find); index >= 0 {
				bags.Add(int32(index), optionGain)
			}
		}
		bags.End()
	}
}

package neural

import (
	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/neural/lexicon"
)

const (
	optionSize  = 32 // values per option column
	optionGain  = 4  // brings an option's embedding near the scale of the text's features
	outputLayer = "output"
	tokenTable  = "tokens"
	optionTable = "options"
)

// start holds the first values of the weights that depend on the data. A fitted model needs none.
type start struct{ tokens, outputBias nn.Init }

// build returns the model's network and its last node, the logits.
func (m *Model) build(first start) (*nn.Network, *nn.Node) {
	c, n := m.Config, nn.New(m.weights)
	x := n.Embed(tokenTable, m.lexicon.Rows(), c.Embedding, first.tokens)
	x = n.Dropout(x, c.InputDropout)
	switch {
	case c.Architecture == CNN:
		x = n.BatchNorm("norm", n.ReLU(n.MaxConvolution("convolution", x, c.Widths, c.Filters)))
	case c.Pooling == "last":
		x = n.FinalLSTM("lstm", x, c.Hidden, c.directions())
	default:
		x = n.MaxPool(n.LSTM("lstm", x, c.Hidden, c.directions()), c.Pooling == "max_mean")
	}
	if c.Dense == 0 {
		x = n.Dropout(x, c.Dropout)
	}
	if m.Task.Options > 0 {
		x = n.Join(x, n.Embed(optionTable, m.options.Len(), optionSize, nn.Uniform(lexicon.Scale)), m.Task.Options)
	}
	if c.Dense > 0 {
		x = n.Dropout(n.ReLU(n.Dense("dense", x, c.Dense, nn.Constant(0))), c.Dropout)
	}
	return n, n.Dense(outputLayer, x, len(m.Task.Classes), first.outputBias)
}

func (c Config) directions() int {
	if c.Architecture == BiLSTM {
		return 2
	}
	return 1
}

// tokenProducts is the number of values that the network computes for each distinct token.
func (c Config) tokenProducts() int {
	if c.Architecture != CNN {
		return c.directions() * 4 * c.Hidden
	}
	taps := 0
	for _, width := range c.Widths {
		taps += width * c.Filters
	}
	return taps
}

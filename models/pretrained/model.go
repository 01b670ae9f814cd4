package pretrained

import (
	"fmt"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/encoder/tokenizer"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/family"
)

const (
	format      = 1
	inputLength = 5  // of the vector that the head reads; a linear head's logits are cosines times this and its weights' length
	optionSize  = 16 // values per option column
	outputLayer = "output"
)

type header struct {
	encoderHeader
	Config Config      `json:"config"`
	Task   family.Task `json:"task"`
	Tokens float64     `json:"tokens"` // in a typical row
	// Prototypes and UsualLogit measure nearness. The second is the mean top logit of the training rows.
	Prototypes int     `json:"prototypes"`
	UsualLogit float32 `json:"usual_logit"`
}

type model struct {
	header
	stored        *bundle.Bundle   // every tensor
	base, encoder *encoder.Encoder // as published, and as this model reads
	weights       *nn.Weights
	middle        kernels.Matrix // a gain and an offset for each value of the middle vector
	options       []uint64       // the sorted hashes of the option values that it has seen
	prototypes    kernels.Packed
}

func newModel(c Config, training family.Training, examples []family.Example) *model {
	const measuredRows = 1000
	e := training.Encoder
	h := header{encoderHeader: encoderHeader{format, e.ID(), e.MaxTokens}, Config: c, Task: training.Task}
	m := &model{header: h, stored: bundle.New(), base: e}
	measured := textsOf(examples[:min(len(examples), measuredRows)])
	measured = append(measured, training.Unlabelled[:min(len(training.Unlabelled), measuredRows-len(measured))]...)
	var tokens []tokenizer.Token
	for _, text := range measured {
		tokens = e.Tokenizer().Append(tokens[:0], text, e.MaxTokens)
		m.Tokens += float64(len(tokens)) / float64(len(measured))
	}
	for _, example := range examples {
		for column, value := range example.Options {
			if value != "" {
				m.options = append(m.options, optionKey(column, value))
			}
		}
	}
	slices.Sort(m.options)
	m.options = slices.Clip(slices.Compact(m.options))
	bundle.PutTensor(m.stored, "option-values", m.options)
	return m
}

func optionKey(column int, value string) uint64 { return xxhash.Sum64String(value) + uint64(column) }

func (m *model) inputWidth() int {
	if m.Config.Middle == 0 {
		return m.base.Width()
	}
	return 2 * m.base.Width()
}

// head adds the layers from a text's vector to its logits.
func (m *model) head(n *nn.Network, x *nn.Node, outputBias nn.Init) *nn.Node {
	x = n.Dropout(x, m.Config.Dropout)
	if m.Task.Options > 0 {
		x = n.Join(x, n.Embed("options", len(m.options)+1, optionSize, nn.Uniform(0.3)), m.Task.Options)
	}
	if m.Config.Hidden > 0 {
		x = n.Dropout(n.ReLU(n.Dense("hidden", x, m.Config.Hidden, nn.Constant(0))), 0.5)
	}
	return n.Dense(outputLayer, x, m.Width(), outputBias)
}

func (m *model) startBatch(batch *nn.Batch, rows int) {
	batch.Texts.Reset()
	batch.Labels.Reset()
	batch.States.Resize(rows, m.inputWidth())
	for i := range batch.Lookups {
		batch.Lookups[i].Reset()
	}
}

// setInput writes what the head reads of a text.
func (m *model) setInput(input []float32, text features) {
	width, weight := m.base.Width(), float32(m.Config.Middle)
	expand(input, text[:len(input)])
	if middle := input[width:]; len(middle) > 0 {
		kernels.MulAdd(middle, middle, m.middle.Row(0), m.middle.Row(1))
		kernels.SetLength(middle, weight)
	}
	kernels.Affine(input, inputLength/float32(math.Hypot(1, m.Config.Middle)), 0)
}

// addOptions adds a bag for each option column, which is empty for a value that is blank or unseen.
func (m *model) addOptions(batch *nn.Batch, values []string) {
	for column := range m.Task.Options {
		if column < len(values) {
			if row, seen := slices.BinarySearch(m.options, optionKey(column, values[column])); seen {
				batch.Lookups[0].Add(int32(row), 1)
			}
		}
		batch.Lookups[0].End()
	}
}

// EncoderOf returns the encoder that a model stands on, as it was published, or nil if the model is of another family.
func EncoderOf(member family.Model) *encoder.Encoder {
	if m, isPretrained := member.(*model); isPretrained {
		return m.base
	}
	return nil
}

// Cost implements family.Model.
func (m *model) Cost() float64 { return m.Tokens * float64(m.base.Layers) * m.base.LayerCost() }

// Width implements family.Model.
func (m *model) Width() int { return len(m.Task.Classes) }

// Save implements family.Model.
func (m *model) Save(b *bundle.Bundle) error {
	m.base.Share(b)
	b.Sub("tensors").Add(m.stored)
	return bundle.PutJSON(b, "pretrained", m.header)
}

// Load reads what Save wrote.
func Load(b *bundle.Bundle) (family.Model, error) {
	stored, err := bundle.JSON[header](b, "pretrained")
	if err != nil {
		return nil, err
	}
	m := &model{header: stored, stored: b.Sub("tensors")}
	if m.base, err = stored.load(b, format); err != nil {
		return nil, err
	}
	if m.Config.Validate() != nil || m.Width() == 0 || m.Task.Options < 0 {
		return nil, fmt.Errorf("%w: a pretrained member's settings are out of range", bundle.ErrCorrupt)
	}
	middle, err := bundle.Tensor[float32](m.stored, "middle", 2, m.base.Width())
	if err != nil {
		return nil, err
	}
	m.middle = kernels.Dense(middle, 2, m.base.Width())
	if m.options, err = bundle.Tensor[uint64](m.stored, "option-values"); err != nil {
		return nil, err
	}
	if err := m.open(); err != nil {
		return nil, err
	}
	return m, m.openPrototypes()
}

// open readies the stored weights for scoring.
func (m *model) open() (err error) {
	m.encoder, m.weights = m.base, nn.StoredWeights(m.stored)
	if m.newHead(); m.weights.Err() != nil || m.Config.TunedLayers == 0 {
		return m.weights.Err()
	}
	m.encoder, err = m.base.Tuned(m.stored, m.frozenLayers())
	return err
}

func (m *model) newHead() *nn.Network {
	n := nn.New(m.weights)
	m.head(n, n.Input(m.inputWidth()), nil)
	return n
}

package tagger

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/text/hashindex"
)

// The shape of the network.
const (
	Width  = 32
	Hidden = 2 * Width // as wide as the widest kernels' panel
	Taps   = 3
	Margin = 4 // rows of zeros around a text: the widest dilation

	// Unit is the step in which a stored embedding is measured.
	Unit = 1.0 / 64
)

// Dilations is, for each layer, how many tokens lie between its taps.
var Dilations = [...]int{1, 2, 4}

// Network scores each token for each label. It is read-only once packed.
type Network struct {
	Vocabulary hashindex.Index // of the tokens that have a row of their own, from VocabularyRows on
	Embeddings kernels.Matrix  // (rows, Width)
	// Dense holds, row after row: for each layer, its taps (Width, Hidden) and its bias; then the output's weights
	// (Width, Hidden), of whose columns the first Labels count. The embeddings stand in for the output's bias.
	Dense kernels.Matrix

	taps [len(Dilations)][Taps]kernels.Packed
}

// maxScore bounds the scores, as it did when the stored network was trained.
const maxScore = 40

const layerRows = Taps*Width + 1

// DenseRows is the number of rows in Network.Dense.
const DenseRows = len(Dilations)*layerRows + Width

// Tap views the weights of one tap of a layer, in a matrix laid out as Network.Dense is.
func Tap(dense kernels.Matrix, layer, tap int) kernels.Matrix {
	return dense.RowRange(layer*layerRows+tap*Width, layer*layerRows+(tap+1)*Width)
}

// Bias views the bias of a layer.
func Bias(dense kernels.Matrix, layer int) []float32 { return dense.Row((layer+1)*layerRows - 1) }

// Output views the weights of the output.
func Output(dense kernels.Matrix) kernels.Matrix {
	return dense.RowRange(DenseRows-Width, DenseRows)
}

// Pack readies the network for Forward, after Dense has changed.
func (n *Network) Pack() {
	for layer := range n.taps {
		for tap := range Taps {
			n.taps[layer][tap].Pack(Tap(n.Dense, layer, tap).N(), kernels.Full)
		}
	}
}

// Pass holds the values of one text on its way through a network. It is one goroutine's scratch space.
type Pass struct {
	States     [len(Dilations) + 1]kernels.Matrix // (Margin+tokens+Margin, Width): each layer's input, then the output's
	Sums       [len(Dilations)]kernels.Matrix     // (tokens, Hidden): before the ReLU
	Scores     kernels.Matrix                     // (tokens, Labels)
	active     kernels.Matrix                     // (tokens, Hidden)
	multiplier kernels.Multiplier
}

// Ones weighs a token's features.
var Ones = slices.Repeat([]float32{1}, 16)

// Begin makes room for a text, and returns zeros to which its tokens' embeddings are to be added.
func (p *Pass) Begin(tokens int) kernels.Matrix {
	p.States[0].Resize(tokens+2*Margin, Width)
	clear(p.States[0].Data)
	return Shifted(p.States[0], 0)
}

// Shifted views the rows of a state that stand so many tokens after each of the text's own.
func Shifted(state kernels.Matrix, by int) kernels.Matrix {
	return state.RowRange(Margin+by, state.Rows-Margin+by)
}

// Forward sets p.Scores. Each layer adds to its input one half of the ReLU of its convolution, less the other half.
func (n *Network) Forward(p *Pass) {
	tokens := p.States[0].Rows - 2*Margin
	p.active.Resize(tokens, Hidden)
	for layer, dilation := range Dilations {
		input, sums, next := p.States[layer], &p.Sums[layer], &p.States[layer+1]
		sums.Resize(tokens, Hidden)
		p.multiplier.MulBias(*sums, Shifted(input, -dilation).N(), &n.taps[layer][0], Bias(n.Dense, layer))
		for tap := 1; tap < Taps; tap++ {
			p.multiplier.Mul(*sums, Shifted(input, (tap-1)*dilation).N(), &n.taps[layer][tap], true)
		}
		clear(p.active.Data)
		kernels.AddWherePositive(p.active.Data, sums.Data, sums.Data)
		next.Resize(input.Rows, Width)
		copy(next.Data, input.Data)
		for i := range tokens {
			state, active := (*[Width]float32)(next.Data[(Margin+i)*Width:]), p.active.Data[i*Hidden:]
			kernels.Axpy(1, active[:Width], state[:])
			kernels.Axpy(-1, active[Width:Hidden], state[:])
		}
	}
	const narrowest = 16 // columns that every kernel multiplies at once
	last := Shifted(p.States[len(Dilations)], 0)
	kernels.MulUnpacked(p.active.ColRange(0, narrowest), last.N(), Output(n.Dense).ColRange(0, narrowest), false)
	p.Scores.Resize(tokens, int(Labels))
	for i := range tokens {
		for label, score := range p.active.Row(i)[:Labels] {
			p.Scores.Data[i*int(Labels)+label] = min(max(score, -maxScore), maxScore)
		}
	}
}

// decode reads network.bin, which holds in little-endian order: Dense; the number of words as a uint32, and their
// hashes; the embeddings, a signed byte each.
func decode(data []byte) *Network {
	n := &Network{Dense: kernels.NewMatrix(DenseRows, Hidden)}
	for i := range n.Dense.Data {
		n.Dense.Data[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
	size := 4 * len(n.Dense.Data)
	words := int(binary.LittleEndian.Uint32(data[size:]))
	data = data[size+4:]
	n.Vocabulary.Reserve(words)
	for i := range words {
		n.Vocabulary.Add(binary.LittleEndian.Uint64(data[8*i:]))
	}
	n.Embeddings = kernels.NewMatrix(VocabularyRows+words, Width)
	for i, value := range data[8*words:] {
		n.Embeddings.Data[i] = float32(int8(value)) * Unit
	}
	n.Pack()
	return n
}

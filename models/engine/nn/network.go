// Package nn builds and trains networks over ragged batches of text.
//
// A Network is a Gorgonia graph of fused ops. Gorgonia derives the backward graph, in which it sums the gradients of a
// value that feeds several ops; the arithmetic is in package kernels. Each distinct token of a batch is embedded and multiplied once.
//
// No result depends on the number of threads: work is cut only where the parts do not interact, and each sum runs in a
// fixed order. Random numbers are a function of the seed and the step, so they need no state.
//
// Shapes use B for the texts of a batch, T for their tokens, U for their distinct tokens and E for an embedding.
package nn

import (
	"slices"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// Matrix is the value of every node.
type Matrix = kernels.Matrix

// op is a fused operation.
type op interface {
	forward(p *pass, in []Matrix, out *Matrix)
	// backward adds to each dIn, but may skip one whose Data is nil. It follows a forward with the same inputs.
	backward(p *pass, in []Matrix, out, dOut Matrix, dIn []Matrix)
}

// pass is one run of a network over a batch.
type pass struct {
	*Batch
	pool      *threadPool
	precision kernels.Precision
	training  bool
	perturbed bool   // this is the second, adversarial pass of a step
	step      int    // of training, from 0
	seed      uint64 // of this pass
}

// coarse is the precision of an LSTM's products, which are most of its time and bear more rounding than the rest.
func (p *pass) coarse() kernels.Precision {
	if p.precision == kernels.Full {
		return kernels.Full
	}
	return kernels.Coarse
}

// Node is a value in a network. It may feed any number of others.
type Node struct {
	cols          int
	value         Matrix
	grad          Matrix // of a leaf
	op            op     // nil in a leaf
	inputs        []*Node
	in, dIn       []Matrix // scratch; each input that has an op has a gradient of its own here
	needsGradient bool     // a weight lies at or below it
	rate          float32  // for a parameter, its share of the learning rate
	// affinity says, for a parameter, which thread's cache holds a value: 0 is the first thread, and just under 1 the
	// last. If it is nil, the threads have equal runs of the values.
	affinity func(index int) float64
}

// Network is a graph whose last node is its result. It holds one goroutine's scratch space; its weights may be shared.
type Network struct {
	weights    *Weights
	nodes      []*Node // those with an op, inputs first
	params     []*Node
	embeddings []*embedding
	inference  pass
	rate       float32
}

// New returns an empty network that takes its weights from the given set.
func New(weights *Weights) *Network {
	return &Network{weights: weights, rate: 1, inference: pass{pool: new(threadPool), precision: kernels.Fast}}
}

// Weights returns the set that the network was built on.
func (n *Network) Weights() *Weights { return n.weights }

// SetRate multiplies the learning rate of the layers that are added from now on.
func (n *Network) SetRate(factor float64) { n.rate = float32(factor) }

func (n *Network) param(name string, rows, cols int, init Init) *Node {
	node := &Node{cols: cols, value: n.weights.get(name, rows, cols, init), needsGradient: true, rate: n.rate}
	n.params = append(n.params, node)
	return node
}

func (n *Network) apply(op op, cols int, inputs ...*Node) *Node {
	node := &Node{cols: cols, op: op, inputs: inputs, in: make([]Matrix, len(inputs)), dIn: make([]Matrix, len(inputs))}
	node.needsGradient = slices.ContainsFunc(inputs, func(input *Node) bool { return input.needsGradient })
	n.nodes = append(n.nodes, node)
	return node
}

func (n *Network) result() *Node { return n.nodes[len(n.nodes)-1] }

// Infer returns the network's result for a batch, valid until the next call. The weights must no longer change.
// With no gradient to take it calls the ops directly, so that scoring need not compile a graph.
func (n *Network) Infer(batch *Batch) Matrix {
	p := &n.inference
	p.Batch = batch
	for i, e := range n.embeddings {
		e.lookUp(p, &batch.Lookups[i])
	}
	for _, node := range n.nodes {
		for i, input := range node.inputs {
			node.in[i] = input.value
		}
		node.op.forward(p, node.in, &node.value)
	}
	return n.result().value
}

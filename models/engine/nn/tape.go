package nn

import (
	"fmt"
	"hash"
	"slices"
	"sync"
	"unsafe"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Every value has the same type and nominal shape for Gorgonia: ragged batches change the real shapes at every step.
var (
	matrixType   = gorgonia.TensorType{Dims: 2, Of: tensor.Float32}
	nominalShape = tensor.Shape{2, 2}
)

// building serializes the construction of graphs, in which Gorgonia shares unguarded state.
var building sync.Mutex

// tape runs a network forward and backward, and adds to the gradients of its leaves.
//
// It calls the ops of Gorgonia's graph in Gorgonia's order. The library's own tape machine would move to another thread
// and back at every run, which costs two wake-ups and the core's cache.
type tape struct {
	pass  *pass
	ops   uint32
	calls []call
}

// call is an op of the graph. Its inputs and its result are places that it shares with other calls.
type call struct {
	op        gorgonia.Op
	inputs    []*gorgonia.Value
	arguments []gorgonia.Value // scratch
	result    *gorgonia.Value
}

func (t *tape) run() (err error) {
	for _, c := range t.calls {
		for i, input := range c.inputs {
			c.arguments[i] = *input
		}
		if *c.result, err = c.op.Do(c.arguments...); err != nil {
			return err
		}
	}
	return nil
}

// compile differentiates a network whose result is a loss.
func compile(n *Network, p *pass) (*tape, error) {
	building.Lock()
	defer building.Unlock()
	t, graph := &tape{pass: p}, gorgonia.NewGraph()
	var leaves gorgonia.Nodes
	leaf := func(m *Matrix) *gorgonia.Node {
		// Gorgonia merges inputs of one shape and name.
		name := gorgonia.WithName(fmt.Sprint("leaf", len(leaves)))
		leaves = append(leaves, gorgonia.NewMatrix(graph, tensor.Float32, name, gorgonia.WithValue(value{m})))
		return leaves[len(leaves)-1]
	}
	batch := leaf(new(Matrix)) // An op with no input would have no graph.
	symbols := map[*Node]*gorgonia.Node{}
	for _, node := range n.nodes {
		var inputs gorgonia.Nodes
		for _, input := range node.inputs {
			if symbols[input] == nil {
				symbols[input] = leaf(&input.value)
			}
			inputs = append(inputs, symbols[input])
		}
		if len(inputs) == 0 {
			inputs = append(inputs, batch)
		}
		var err error
		if symbols[node], err = gorgonia.ApplyOp(t.forwardOp(node), inputs...); err != nil {
			return nil, err
		}
	}
	one := leaf(&Matrix{Data: []float32{1}, Rows: 1, Cols: 1, Stride: 1})
	if _, err := gorgonia.Backpropagate(gorgonia.Nodes{symbols[n.result()]}, gorgonia.Nodes{one}, leaves[1:len(leaves)-1]); err != nil {
		return nil, err
	}
	return t, t.record(graph)
}

// record lists the calls of a graph, each after those of its inputs.
func (t *tape) record(graph *gorgonia.ExprGraph) error {
	sorted, err := gorgonia.Sort(graph)
	if err != nil {
		return err
	}
	places := map[int64]*gorgonia.Value{}
	for _, node := range slices.Backward(sorted) {
		c := call{op: node.Op(), result: new(node.Value())}
		if places[node.ID()] = c.result; c.op == nil {
			continue
		}
		if _, fused := c.op.(interface{ fused() }); !fused {
			c.op = t.sumOp() // Gorgonia adds no other op of its own.
		}
		for inputs := graph.From(node.ID()); inputs.Next(); {
			c.inputs, c.arguments = append(c.inputs, places[inputs.Node().ID()]), append(c.arguments, nil)
		}
		t.calls = append(t.calls, c)
	}
	return nil
}

// forwardOp is the Gorgonia op of a node.
func (t *tape) forwardOp(node *Node) gorgonia.Op {
	forward := t.newOp(max(len(node.inputs), 1), func(values []gorgonia.Value) *Matrix {
		node.op.forward(t.pass, matrices(node.in, values), &node.value)
		return &node.value
	})
	return differentiable{forward, func(inputs gorgonia.Nodes, output, grad *gorgonia.Node) (gorgonia.Nodes, error) {
		all, err := gorgonia.ApplyOp(t.backwardOp(node), append(gorgonia.Nodes{output, grad}, inputs...)...)
		grads := make(gorgonia.Nodes, len(inputs))
		for i := 0; i < len(grads) && err == nil; i++ {
			grads[i], err = gorgonia.ApplyOp(t.newOp(1, func([]gorgonia.Value) *Matrix { return node.gradientOf(i) }), all)
		}
		return grads, err
	}}
}

// gradientOf returns where the node's op adds the gradient of an input. All users of a leaf add to the leaf's own.
func (n *Node) gradientOf(input int) *Matrix {
	if n.inputs[input].op == nil {
		return &n.inputs[input].grad
	}
	return &n.dIn[input]
}

// backwardOp computes the gradients of all the inputs of a node at once. A Gorgonia op has one result, so other ops hand them on.
func (t *tape) backwardOp(node *Node) gorgonia.Op {
	return t.newOp(2+len(node.inputs), func(values []gorgonia.Value) *Matrix {
		for i, input := range node.inputs {
			if input.op == nil {
				node.dIn[i] = input.grad
			} else if input.needsGradient {
				t.pass.zero(&node.dIn[i], input.value.Rows, input.value.Cols)
			}
		}
		node.op.backward(t.pass, matrices(node.in, values[2:]), *values[0].(value).matrix, *values[1].(value).matrix, node.dIn)
		return nil
	})
}

// sumOp does the work of Gorgonia's sum of two gradients, which takes only tensors of a fixed shape.
func (t *tape) sumOp() gorgonia.Op {
	return t.newOp(2, func(values []gorgonia.Value) *Matrix {
		sum, term := values[0].(value).matrix, values[1].(value).matrix
		if sum != term {
			t.pass.add(*sum, *term)
		}
		return sum
	})
}

func matrices(dst []Matrix, values []gorgonia.Value) []Matrix {
	for i := range dst {
		dst[i] = *values[i].(value).matrix
	}
	return dst
}

// tapeOp is a function as a gorgonia.Op.
type tapeOp struct {
	id    uint32 // keeps Gorgonia from merging ops that look alike
	arity int
	do    func([]gorgonia.Value) *Matrix
}

func (t *tape) newOp(arity int, do func([]gorgonia.Value) *Matrix) *tapeOp {
	t.ops++
	return &tapeOp{t.ops, arity, do}
}

func (o *tapeOp) Do(values ...gorgonia.Value) (gorgonia.Value, error) {
	return value{o.do(values)}, nil
}

func (o *tapeOp) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return nominalShape.Clone(), nil
}

func (o *tapeOp) Type() hm.Type {
	return hm.NewFnType(slices.Repeat([]hm.Type{matrixType}, o.arity+1)...)
}

func (o *tapeOp) fused()                {}
func (o *tapeOp) Arity() int            { return o.arity }
func (o *tapeOp) ReturnsPtr() bool      { return false }
func (o *tapeOp) CallsExtern() bool     { return false }
func (o *tapeOp) OverwritesInput() int  { return -1 }
func (o *tapeOp) Hashcode() uint32      { return o.id }
func (o *tapeOp) String() string        { return fmt.Sprint("fused", o.id) }
func (o *tapeOp) WriteHash(h hash.Hash) { _, _ = fmt.Fprint(h, o) } // A hash never fails.

// differentiable is a tapeOp as a gorgonia.SDOp.
type differentiable struct {
	*tapeOp
	diff func(inputs gorgonia.Nodes, output, grad *gorgonia.Node) (gorgonia.Nodes, error)
}

func (d differentiable) DiffWRT(inputs int) []bool { return slices.Repeat([]bool{true}, inputs) }

func (d differentiable) SymDiff(inputs gorgonia.Nodes, output, grad *gorgonia.Node) (gorgonia.Nodes, error) {
	return d.diff(inputs, output, grad)
}

// value is a matrix as a gorgonia.Value. Unlike a tensor.Dense, it may be resized between runs, and keeps its memory alive.
type value struct{ matrix *Matrix }

func (v value) Type() hm.Type       { return matrixType }
func (v value) Shape() tensor.Shape { return nominalShape.Clone() }
func (v value) Size() int           { return len(v.matrix.Data) }
func (v value) Data() any           { return v.matrix.Data }
func (v value) Dtype() tensor.Dtype { return tensor.Float32 }
func (v value) Uintptr() uintptr    { return uintptr(unsafe.Pointer(unsafe.SliceData(v.matrix.Data))) }
func (v value) MemSize() uintptr    { return uintptr(4 * v.Size()) }

func (v value) Format(state fmt.State, _ rune) {
	_, _ = fmt.Fprintf(state, "(%d, %d)", v.matrix.Rows, v.matrix.Cols) // fmt.Formatter cannot report an error.
}

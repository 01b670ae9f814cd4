package encoder

import (
	"fmt"
	"sync"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/engine/kernels"
)

type norm struct{ scale, shift []float32 }

type dense struct {
	weights kernels.Matrix // (inputs, units)
	bias    []float32
}

// layer is one block of the transformer. Each product is packed when it is first needed.
type layer struct {
	qkv, out, up, down        func() *product
	attentionNorm, outputNorm norm
}

func layerName(i int) string { return fmt.Sprintf("layer%d/", i) }

// readLayer takes the layer's weights from r, and the smoothing of its inputs from smoothings, which may be nil.
func (e *Encoder) readLayer(r, smoothings *tensors, i int) *layer {
	name := layerName(i)
	read := func(part string, inputs, units int, smoothed bool, lowest float32) func() *product {
		d, precision := r.dense(name+part, inputs, units), kernels.Coarse
		var s *smoothing
		if smoothings == nil {
			precision = kernels.Full
		} else if smoothed {
			s = smoothings.smoothing(name+part, inputs)
		}
		return sync.OnceValue(func() *product { return d.pack(s, precision, lowest) })
	}
	return &layer{
		qkv: read("qkv", e.Hidden, 3*e.Hidden, true, 0), out: read("out", e.Hidden, e.Hidden, false, 0),
		up: read("up", e.Hidden, e.Inner, true, 0), down: read("down", e.Inner, e.Hidden, false, kernels.LowestGELU),
		attentionNorm: r.norm(name+"attention-norm", e.Hidden), outputNorm: r.norm(name+"output-norm", e.Hidden),
	}
}

// tensors reads the weights of a bundle, and keeps its first error.
type tensors struct {
	from *bundle.Bundle
	err  error
}

func (t *tensors) matrix(name string, rows, cols int) kernels.Matrix {
	if t.err != nil {
		return kernels.Matrix{}
	}
	var values []float32
	if values, t.err = bundle.Tensor[float32](t.from, name, rows, cols); t.err != nil {
		return kernels.Matrix{}
	}
	return kernels.Dense(values, rows, cols)
}

func (t *tensors) norm(name string, width int) norm {
	return norm{t.matrix(name+"/scale", 1, width).Data, t.matrix(name+"/shift", 1, width).Data}
}

func (t *tensors) dense(name string, inputs, units int) dense {
	return dense{t.matrix(name+"/weights", inputs, units), t.matrix(name+"/bias", 1, units).Data}
}

package encoder

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/nlpodyssey/safetensors"
	"github.com/x448/float16"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// anySize matches every positive size in a shape.
const anySize = -1

// weights is the tensors of model.safetensors. After its first error it returns empty matrices.
type weights struct {
	named map[string]safetensors.TensorView
	err   error
}

func (c checkpoint) weights() (*weights, error) {
	data, err := c.read("model.safetensors", maxWeights)
	if isMissing(err) {
		return nil, fmt.Errorf("%w (weights in pytorch_model.bin, or in several files, must be saved again as one)", err)
	} else if err != nil {
		return nil, err
	}
	file, err := safetensors.Deserialize(data)
	if err != nil {
		return nil, fmt.Errorf("model.safetensors is cut short or damaged: %w", err)
	}
	// Names carry the model's type in front if it was saved with a head, and old ones have gamma and beta in layer norms.
	w, rename := &weights{named: map[string]safetensors.TensorView{}}, strings.NewReplacer(".gamma", ".weight", ".beta", ".bias")
	for _, tensor := range file.Tensors() {
		name := rename.Replace(tensor.Name)
		if prefix, rest, _ := strings.Cut(name, "."); slices.Contains([]string{"bert", "roberta", "mpnet"}, prefix) {
			name = rest
		}
		w.named[name] = tensor.TensorView
	}
	return w, nil
}

func (w *weights) vector(name string, size int) kernels.Matrix { return w.tensor(name, size) }

func (w *weights) matrix(name string, rows, cols int) kernels.Matrix {
	return w.tensor(name, rows, cols)
}

func (w *weights) tensor(name string, shape ...int) kernels.Matrix {
	if w.err != nil {
		return kernels.Matrix{}
	}
	tensor, found := w.named[name]
	fits := func(has uint64, want int) bool { return want == anySize && has > 0 || has == uint64(want) }
	var values []float32
	switch {
	case !found:
		w.err = fmt.Errorf("model.safetensors has no tensor %s", name)
	case !slices.EqualFunc(tensor.Shape(), shape, fits):
		w.err = fmt.Errorf("the tensor %s has the shape %v, where config.json calls for %v", name, tensor.Shape(), shape)
	default:
		if values, w.err = floats(tensor); w.err != nil {
			w.err = fmt.Errorf("the tensor %s %w", name, w.err)
		}
	}
	cols := shape[len(shape)-1]
	return kernels.Dense(values, len(values)/cols, cols)
}

func floats(tensor safetensors.TensorView) (values []float32, err error) {
	data := tensor.Data()
	switch kind := tensor.DType(); kind {
	case safetensors.F32:
		if uintptr(unsafe.Pointer(unsafe.SliceData(data)))%4 != 0 {
			data = slices.Clone(data)
		}
		values = unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/4)
	case safetensors.F16, safetensors.BF16:
		values = make([]float32, len(data)/2)
		for i := range values {
			if bits := binary.LittleEndian.Uint16(data[2*i:]); kind == safetensors.F16 {
				values[i] = float16.Frombits(bits).Float32()
			} else {
				values[i] = kernels.FromBfloat16(bits)
			}
		}
	default:
		return nil, fmt.Errorf("holds %s values, and Sluice reads F32, F16 and BF16", kind)
	}
	if square := float64(kernels.Dot(values, values)); math.IsNaN(square) || math.IsInf(square, 0) {
		return nil, fmt.Errorf("is damaged: its squares sum to %v", square)
	}
	return values, nil
}

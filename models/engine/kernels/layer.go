package kernels

import "math"

// AddWherePositive adds x to dst where gate is positive: both passes of a ReLU.
func AddWherePositive(dst, x, gate []float32) {
	active.addWherePositive(dst, x[:len(dst)], gate[:len(dst)])
}

func addWherePositiveGo(dst, x, gate []float32) {
	for i := range dst {
		if gate[i] > 0 {
			dst[i] += x[i]
		}
	}
}

// AddDropped adds x/(1-rate) to dst, but for a share rate of the values: both passes of dropout.
// Whether value i is dropped is a hash of seed+i, so no mask is stored.
func AddDropped(dst, x []float32, seed uint32, rate float32) {
	active.addDropped(dst, x[:len(dst)], seed, rate*(1<<24)-1, 1/(1-rate))
}

func addDroppedGo(dst, x []float32, seed uint32, threshold, scale float32) {
	for i := range dst {
		hash := (seed + uint32(i)) * 0x9e3779b1
		hash = (hash ^ hash>>15) * 0x85ebca6b
		hash = (hash ^ hash>>15) * 0xc2b2ae35
		if float32(hash>>8) > threshold {
			dst[i] += scale * x[i]
		}
	}
}

// AdamStep holds the settings of one update by Adam (Kingma and Ba 2015). With Beta1 zero it is RMSprop.
type AdamStep struct {
	Scale         float32 // multiplies the gradient first
	Beta1, Beta2  float32
	Rate, Epsilon float32 // with the bias corrections folded in
}

// Apply updates the weights and the running mean and mean square of their gradient, and zeroes the gradient.
// Neither moment ever becomes denormal.
func (s AdamStep) Apply(weights, gradient, mean, square []float32) {
	n := len(weights)
	active.adam(weights, gradient[:n], mean[:n], square[:n], s.Scale, s.Beta1, s.Beta2, s.Rate, s.Epsilon)
}

func adamGo(weights, gradient, mean, square []float32, scale, beta1, beta2, rate, epsilon float32) {
	for i := range weights {
		g := flush(gradient[i] * scale)
		mean[i] = flush(beta1*mean[i] + (1-beta1)*g)
		square[i] = beta2*square[i] + ((1-beta2)*(g*g) + 1e-30)
		weights[i] -= rate * mean[i] / (float32(math.Sqrt(float64(square[i]))) + epsilon)
		gradient[i] = 0
	}
}

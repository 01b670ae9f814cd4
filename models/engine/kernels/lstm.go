package kernels

// Cell is one step of an LSTM with H = len(state) units.
//
// gates and input are (4, H): the recurrent and the input terms of the in, forget and out gates and of the candidate.
// gates is replaced by their activations. before is the previous memory, and may be memory itself.
// Meanwhile ahead, which a later call will read, is brought into the cache.
func Cell(gates, input, before, memory, state, ahead []float32) {
	h := len(state)
	active.cell(gates[:4*h], input[:4*h], before[:h], memory[:h], state, ahead)
}

func cellGo(gates, input, before, memory, state, _ []float32) {
	h := len(state)
	for j := range 3 * h {
		gates[j] = 0.5 + 0.5*tanh(0.5*(gates[j]+input[j]))
	}
	for j := range state {
		gates[3*h+j] = tanh(gates[3*h+j] + input[3*h+j])
		memory[j] = gates[j]*gates[3*h+j] + gates[h+j]*before[j]
		state[j] = gates[2*h+j] * tanh(memory[j])
	}
}

// CellBack differentiates Cell. It replaces the activations in gates by the gradient of their inputs, and dMemory, the
// gradient of memory, by that of before.
func CellBack(gates, before, memory, dState, dMemory, ahead []float32) {
	h := len(dState)
	active.cellBack(gates[:4*h], before[:h], memory[:h], dState, dMemory[:h], ahead)
}

func cellBackGo(gates, before, memory, dState, dMemory, _ []float32) {
	h := len(dState)
	for j := range dState {
		in, forget, out, candidate := gates[j], gates[h+j], gates[2*h+j], gates[3*h+j]
		squashed, dh := tanh(memory[j]), flush(dState[j])
		dc := dMemory[j] + dh*out*(1-squashed*squashed)
		gates[j] = dc * candidate * in * (1 - in)
		gates[h+j] = dc * before[j] * forget * (1 - forget)
		gates[2*h+j] = dh * squashed * out * (1 - out)
		gates[3*h+j] = dc * in * (1 - candidate*candidate)
		dMemory[j] = flush(dc * forget)
	}
}

// tanh is the ratio of polynomials of degrees 5 and 4, with slope 1 at zero, whose worst error up to 5 is least.
// Its error is below 1e-4.
func tanh(x float32) float32 {
	x = min(max(x, -5), 5)
	s := x * x
	return x * ((s+152.55213)*s + 1488.425) / ((19.106259*s+648.29796)*s + 1488.425)
}

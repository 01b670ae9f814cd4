package linear

// width is the number of classes that are fitted together.
const width = 16

// lanes holds one number for each class of a group.
type lanes [width]float32

// gatherPlain sets sum to the product of the sparse vector x and the matrix w.
func gatherPlain(sum *lanes, x []term, w []lanes) {
	*sum = lanes{}
	for _, t := range x {
		for lane, weight := range &w[t.index] {
			sum[lane] += t.value * weight
		}
	}
}

// scatterPlain adds the outer product of the sparse vector x and step to the matrix w.
func scatterPlain(step *lanes, x []term, w []lanes) {
	for lane, by := range step {
		if by == 0 {
			continue
		}
		for _, t := range x {
			w[t.index][lane] += t.value * by
		}
	}
}

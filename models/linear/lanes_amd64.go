package linear

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

func gather(sum *lanes, x []term, w []lanes) {
	if hasAVX2 {
		gatherAVX2(sum, x, w)
		return
	}
	gatherPlain(sum, x, w)
}

func scatter(step *lanes, x []term, w []lanes) {
	if hasAVX2 {
		scatterAVX2(step, x, w)
		return
	}
	scatterPlain(step, x, w)
}

// These two do not check that the indices of x lie within w.

//go:noescape
func gatherAVX2(sum *lanes, x []term, w []lanes)

//go:noescape
func scatterAVX2(step *lanes, x []term, w []lanes)

//go:build !amd64

package linear

func gather(sum *lanes, x []term, w []lanes) { gatherPlain(sum, x, w) }

func scatter(step *lanes, x []term, w []lanes) { scatterPlain(step, x, w) }

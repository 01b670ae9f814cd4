// Command asm generates the amd64 assembly of package kernels. It is a module of its own, so that avo is not a
// dependency of Sluice. To add a group of kernels, write a file like vector.go and list its function in groups.
package main

import . "github.com/mmcloughlin/avo/build"

var groups = []func(isa){
	vectorKernels, rowKernels, productKernels, encodeKernels, pairKernels, layerKernels, lstmKernels, doubleKernels, contrastKernels,
	transformerKernels,
}

func main() {
	for _, group := range groups {
		group(avx2)
		group(avx512)
	}
	Generate()
}

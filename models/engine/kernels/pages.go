package kernels

import "unsafe"

// Table returns n zeros that will be read at random. A large table asks for huge pages: with small ones, nearly every
// read also misses the processor's cache of addresses, which costs more than the read itself.
func Table[T float32 | int32 | uint16 | uint32 | uint64](n int) []T {
	const large = 2 << 20
	table := make([]T, n)
	if size := n * int(unsafe.Sizeof(*new(T))); size >= large {
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&table[0])), size))
	}
	return table
}

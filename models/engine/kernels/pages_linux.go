package kernels

import "golang.org/x/sys/unix"

// Go starts every large allocation on a page, as madvise needs.
func adviseHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // It is only advice.
}

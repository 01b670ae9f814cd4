package starter

import (
	"os"
	"runtime/debug"
)

// ballast counts as heap for the collector, and takes no memory since it is never touched.
var ballast []byte

// tuneCollector lets garbage grow by 40% of the heap, where Go's default is 100%, but always by 50 MiB or more.
// Large heaps are tensors, which are cheap to scan and costly to double; small ones then need few collections.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && ballast == nil {
		ballast = make([]byte, 128<<20)
		debug.SetGCPercent(40)
	}
}

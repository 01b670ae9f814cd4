package fitting

import (
	"fmt"
	"runtime/debug"
	"sync/atomic"
)

// Panic is what another goroutine panicked with, and where.
type Panic struct{ Cause, Stack string }

// Recovered describes a value from recover. Call it in the deferred function, while the stack still shows the fault.
func Recovered(cause any) *Panic {
	if relayed, ok := cause.(*Panic); ok {
		return relayed
	}
	return &Panic{Cause: fmt.Sprint(cause), Stack: string(debug.Stack())}
}

// Error makes a Panic that nobody recovers show its first stack too.
func (p *Panic) Error() string { return p.Cause + "\n" + p.Stack }

// Relay hands a panic from a computation's goroutines to the one that started it, whose host can recover it. Left
// where it began, it would end the process, with every other run in it. The zero value is ready.
type Relay struct{ first atomic.Pointer[Panic] }

// Do runs work, and keeps its panic if that is the first.
func (r *Relay) Do(work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.first.CompareAndSwap(nil, Recovered(cause))
		}
	}()
	work()
}

// Raise panics with the *Panic that Do has kept, if any. Call it after waiting for the work, and before using its result.
func (r *Relay) Raise() {
	if kept := r.first.Load(); kept != nil {
		panic(kept)
	}
}

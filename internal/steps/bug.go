package steps

import (
	"fmt"
	"runtime/debug"
)

// Bug is a panic, as an error. Its stack is for the log, not for the terminal.
type Bug struct{ Cause, Stack string }

func (b *Bug) Error() string {
	return b.Cause + " (this is a fault in Sluice; the log has the details)"
}

// WithoutPanic runs work, and returns a *Bug if it panics.
func WithoutPanic(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &Bug{Cause: fmt.Sprint(cause), Stack: string(debug.Stack())}
		}
	}()
	return work()
}

package steps

import "github.com/sluiceml/sluice/models/fitting"

// Bug is a panic, as an error. Its stack is for the log, not for the terminal.
type Bug fitting.Panic

func (b *Bug) Error() string {
	return b.Cause + " (this is a fault in Sluice; the log has the details)"
}

// WithoutPanic runs work, and returns a *Bug if it panics, or raises a panic of its goroutines (see fitting.Relay).
func WithoutPanic(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = (*Bug)(fitting.Recovered(cause))
		}
	}()
	return work()
}

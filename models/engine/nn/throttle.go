package nn

import "time"

const (
	throttleWindow = 20 * time.Millisecond // of training, or one step if that is longer
	minHelperGain  = 0.25                  // the share of a window that each helper must save
	maxBackoff     = 64                    // windows
)

// throttle keeps training to the threads that speed it up. Helpers save little if the machine is busy, or the steps are
// too small to share among so many, and they then mostly poll. So the threads are halved after such a window, and
// doubled again after a pause that grows with each failure. The zero value allows all threads.
type throttle struct {
	limit          int           // 0 for none
	elapsed, saved time.Duration // in the current window
	pause, backoff int           // windows until the limit rises, and the length of the latest such pause
}

// threads returns how many of the available threads the next step should use.
func (t *throttle) threads(available int) int {
	if t.limit == 0 {
		return available
	}
	return min(available, t.limit)
}

// record notes a step's threads, how long it took, and how much time its helpers saved.
func (t *throttle) record(threads int, elapsed, saved time.Duration) {
	if t.elapsed, t.saved = t.elapsed+elapsed, t.saved+saved; t.elapsed < throttleWindow {
		return
	}
	switch {
	case threads > 1 && float64(t.saved) < minHelperGain*float64(threads-1)*float64(t.elapsed):
		t.backoff = min(max(2*t.backoff, 1), maxBackoff)
		t.limit, t.pause = (threads+1)/2, t.backoff
	case t.pause == 0:
		t.limit, t.backoff = 2*threads, t.backoff/2
	case t.pause == 1:
		t.limit, t.pause = 2*threads, 0
	default:
		t.pause--
	}
	t.elapsed, t.saved = 0, 0
}

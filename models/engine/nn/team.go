package nn

import (
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/fitting"
)

const (
	// patience is how long a thread polls before it sleeps. Waking one takes as long as a whole op, so it is worth
	// polling across the gaps within a step, but not for a thread that has lost its core.
	patience = 500 * time.Microsecond
	// stall is a wait for a helper that shows it to have lost its core.
	stall = time.Millisecond
	// longestSolo bounds how long a team works without its helpers before it tries them again.
	longestSolo = 200 * time.Millisecond
)

// worker is one thread's scratch space.
type worker struct {
	kernels.Multiplier
	attention  kernels.Attention
	scratch    Matrix
	impatience int // halvings of its patience
	waits      int
	_          cpu.CacheLinePad
}

// team spreads tasks over the calling goroutine and some helpers. Nobody waits for a helper that has not begun a task,
// and when helpers often stall the caller works alone for a while, so a team on busy cores is little slower than one thread.
type team struct {
	own     worker
	helpers []*helper
	current atomic.Pointer[job]

	solo      bool
	soloUntil time.Time
	lastStall time.Time
}

type helper struct {
	worker
	dismissed atomic.Bool
	bell      chan struct{}
}

type job struct {
	run     func(w *worker, task int)
	threads int
	claimed []atomic.Bool
	pending atomic.Int32
	panics  fitting.Relay
	bell    chan struct{}
}

func (t *team) threads() int {
	if t.solo {
		return 1
	}
	return len(t.helpers) + 1
}

// resize hires or dismisses helpers, and is called before each step. Resize a team to 1 before dropping it.
func (t *team) resize(threads int) {
	t.solo = time.Now().Before(t.soloUntil)
	for len(t.helpers) < threads-1 {
		h := &helper{bell: make(chan struct{}, 1)}
		t.helpers = append(t.helpers, h)
		go t.serve(h, len(t.helpers))
	}
	for len(t.helpers) > max(threads-1, 0) {
		h := t.helpers[len(t.helpers)-1]
		t.helpers = t.helpers[:len(t.helpers)-1]
		h.dismissed.Store(true)
		ring(h.bell)
	}
}

func (t *team) serve(h *helper, rank int) {
	var last *job
	for !h.dismissed.Load() {
		h.await(h.bell, func() bool { return t.current.Load() != last || h.dismissed.Load() })
		if last = t.current.Load(); last != nil {
			last.work(&h.worker, rank)
		}
	}
}

// do runs tasks 0 to n-1, and returns when all have ended.
func (t *team) do(n int, run func(w *worker, task int)) {
	if n <= 1 || t.threads() == 1 {
		for task := range n {
			run(&t.own, task)
		}
		return
	}
	j := &job{run: run, threads: t.threads(), claimed: make([]atomic.Bool, n), bell: make(chan struct{}, 1)}
	j.pending.Store(int32(n))
	t.current.Store(j)
	for _, h := range t.helpers[:min(len(t.helpers), n-1)] {
		ring(h.bell)
	}
	start := time.Now()
	j.work(&t.own, 0)
	worked := time.Now()
	t.own.await(j.bell, func() bool { return j.pending.Load() == 0 })
	j.panics.Raise()
	if waited := time.Since(worked); waited > stall+worked.Sub(start) {
		t.stalled(waited)
	}
}

// stalled sends the team solo if stalls take more than a fifth of its time.
func (t *team) stalled(waited time.Duration) {
	now := time.Now()
	if now.Sub(t.lastStall) < 5*waited {
		t.soloUntil = now.Add(min(40*waited, longestSolo))
		now = t.soloUntil
	}
	t.lastStall = now
}

// work takes the thread's own share of the tasks, whose data its cache is likely to hold, and then any that are left.
func (j *job) work(w *worker, rank int) {
	n := len(j.claimed)
	for task := rank * n / j.threads; task < n; task++ {
		if !j.try(w, task) {
			break
		}
	}
	for task := n - 1; task >= 0; task-- {
		j.try(w, task)
	}
}

func (j *job) try(w *worker, task int) bool {
	if j.claimed[task].Load() || j.claimed[task].Swap(true) {
		return false
	}
	j.panics.Do(func() { j.run(w, task) })
	if j.pending.Add(-1) == 0 {
		ring(j.bell)
	}
	return true
}

// await returns once ready does. Whoever makes it so rings the bell afterwards. Polling in vain cuts the worker's
// patience, since it may be keeping the very thread that it waits for off a shared core.
func (w *worker) await(bell chan struct{}, ready func() bool) {
	if w.waits++; w.waits%64 == 0 {
		w.impatience = 0 // A short patience fails even on free cores, so it would not recover by itself.
	}
	for start := time.Now(); time.Since(start) < patience>>w.impatience; {
		for range 1000 {
			if ready() {
				w.impatience = max(w.impatience-1, 0)
				return
			}
		}
		if time.Since(start) > patience/2 {
			runtime.Gosched()
		}
	}
	w.impatience = min(w.impatience+2, 6)
	for !ready() {
		<-bell
	}
}

func ring(bell chan struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}

// split runs a range for each thread. Ranges cover 0 to n-1 and start at multiples of grain.
// Where they are cut depends on the number of threads, so it must not affect the result.
func (t *team) split(n, grain int, run func(w *worker, from, to int)) {
	parts := t.parts(n, grain)
	t.do(parts, func(w *worker, part int) {
		from, to := cut(n, grain, part, parts)
		run(w, from, to)
	})
}

// byHalves runs each of two lists of chores, if it can on its own half of the team.
func (t *team) byHalves(counts [2]int, run func(w *worker, half, chore int)) {
	// Claiming a task moves a cache line, so there are only enough for an idle thread to take some over.
	parts := 2 * t.threads()
	t.do(2*parts, func(w *worker, task int) {
		half := task / parts
		for chore, end := cut(counts[half], 1, task%parts, parts); chore < end; chore++ {
			run(w, half, chore)
		}
	})
}

func (t *team) parts(n, grain int) int { return min(t.threads(), (n+grain-1)/grain) }

// cut returns one of the near-equal parts of the range 0 to n-1.
func cut(n, grain, part, parts int) (from, to int) {
	grains := (n + grain - 1) / grain
	return part * grains / parts * grain, min((part+1)*grains/parts*grain, n)
}

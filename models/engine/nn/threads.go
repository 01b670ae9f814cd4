package nn

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/fitting"
)

// pollTime is how long a waiting thread polls before it sleeps. Waking one takes as long as a whole op, so it polls
// across the short gaps within a step. Where that is wasted, the throttle takes the thread out of use.
const pollTime = 250 * time.Microsecond

// worker is one thread's scratch space.
type worker struct {
	kernels.Multiplier
	attention      kernels.Attention
	scratch, taps  Matrix
	winningWindows []int32
	_              cpu.CacheLinePad
}

// threadPool spreads tasks over the calling goroutine and some helpers. Any thread may take any task, so nobody waits
// for a helper that has not begun one. The zero value is the caller alone.
type threadPool struct {
	caller  worker
	inboxes []chan *job   // one for each helper; each holds at most the latest job
	active  int           // helpers in use; the others sleep
	saved   time.Duration // the time that helpers spent on tasks, less the time that the caller waited for them
}

// job is the tasks of one call of do.
type job struct {
	run        func(w *worker, task int)
	threads    int
	claimed    []atomic.Bool
	pending    atomic.Int32
	helperTime atomic.Int64
	done       chan struct{}
	panics     fitting.Relay
}

func (p *threadPool) size() int { return p.active + 1 }

// resize sets the number of threads, with the caller's.
func (p *threadPool) resize(threads int) {
	for p.active = threads - 1; len(p.inboxes) < p.active; {
		inbox := make(chan *job, 1)
		p.inboxes = append(p.inboxes, inbox)
		go help(inbox, len(p.inboxes))
	}
}

// close ends the helpers.
func (p *threadPool) close() {
	for _, inbox := range p.inboxes {
		close(inbox)
	}
}

func help(inbox <-chan *job, thread int) {
	w := new(worker)
	for j := range inbox {
		j.work(w, thread)
		poll(func() bool { return len(inbox) > 0 })
	}
}

// poll returns when ready does, or after pollTime.
func poll(ready func() bool) {
	for start := time.Now(); time.Since(start) < pollTime; {
		if ready() {
			return
		}
	}
}

// do runs tasks 0 to n-1, and returns when all have ended.
func (p *threadPool) do(n int, run func(w *worker, task int)) {
	threads := min(p.size(), n)
	if threads <= 1 {
		for task := range n {
			run(&p.caller, task)
		}
		return
	}
	j := &job{run: run, threads: threads, claimed: make([]atomic.Bool, n), done: make(chan struct{})}
	j.pending.Store(int32(n))
	for _, inbox := range p.inboxes[:threads-1] {
		select {
		case <-inbox: // a finished job that the helper never saw
		default:
		}
		inbox <- j
	}
	j.work(&p.caller, 0)
	start := time.Now()
	poll(func() bool { return j.pending.Load() == 0 })
	<-j.done
	j.panics.Raise()
	p.saved += time.Duration(j.helperTime.Load()) - time.Since(start)
}

// work takes the thread's own share of the tasks, whose data its cache is likely to hold, and then any that are left.
func (j *job) work(w *worker, thread int) {
	start, ran := time.Now(), int32(0)
	try := func(task int) {
		if !j.claimed[task].Load() && !j.claimed[task].Swap(true) {
			j.panics.Do(func() { j.run(w, task) })
			ran++
		}
	}
	for task, end := cut(len(j.claimed), 1, thread, j.threads); task < end; task++ {
		try(task)
	}
	for task := len(j.claimed) - 1; task >= 0; task-- {
		try(task)
	}
	if ran == 0 {
		return
	}
	if thread > 0 {
		j.helperTime.Add(int64(time.Since(start)))
	}
	if j.pending.Add(-ran) == 0 {
		close(j.done)
	}
}

// split runs a range for each thread. Ranges cover 0 to n-1 and start at multiples of grain.
// Where they are cut depends on the number of threads, so it must not affect the result.
func (p *threadPool) split(n, grain int, run func(w *worker, from, to int)) {
	parts := p.parts(n, grain)
	p.do(parts, func(w *worker, part int) {
		from, to := cut(n, grain, part, parts)
		run(w, from, to)
	})
}

func (p *threadPool) parts(n, grain int) int { return min(p.size(), (n+grain-1)/grain) }

// partsEach is the fewest parts into which each of n equal pieces of work must be cut for the threads to get equal shares.
func (p *threadPool) partsEach(n int) int {
	parts := 1
	for n*parts%p.size() != 0 {
		parts++
	}
	return parts
}

// cut returns one of the near-equal parts of the range 0 to n-1.
func cut(n, grain, part, parts int) (from, to int) {
	grains := (n + grain - 1) / grain
	return part * grains / parts * grain, min((part+1)*grains/parts*grain, n)
}

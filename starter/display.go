package starter

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/fitting"
)

// display shows the running steps on standard error: as bars on a terminal, and otherwise as plain lines.
type display struct {
	mutex  sync.Mutex
	out    io.Writer
	bars   *mpb.Progress // nil without a terminal
	steps  map[string]*shownStep
	brief  bool // a step that ends within a second leaves no line
	closed bool
}

type shownStep struct {
	name     string
	began    time.Time
	measured time.Time // when doneThen was seen; a resumed step does not start from zero
	doneThen int64
	unit     string // of doneThen
	detail   atomic.Pointer[string]
	bar      *mpb.Bar
	nextLine time.Time
}

const (
	barSteps     = 1000
	lineInterval = 2 * time.Second
)

func newDisplay(out io.Writer, brief bool) *display {
	d := &display{out: out, brief: brief, steps: map[string]*shownStep{}}
	if isTerminal(out) {
		d.bars = mpb.New(mpb.WithOutput(out), mpb.WithWidth(20))
		d.out = d.bars // Lines appear above the bars.
	}
	return d
}

// Update implements activities.Watcher.
func (d *display) Update(id string, beat activities.Heartbeat) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.closed {
		return
	}
	step, now := d.steps[id], time.Now()
	if step == nil {
		step = d.add(id, beat.Step, now)
	}
	detail := step.describe(beat.Status, now)
	step.detail.Store(&detail)
	switch {
	case step.bar != nil && beat.Total > 0:
		step.bar.SetCurrent(min(barSteps*beat.Done/beat.Total, barSteps-1))
	case step.bar == nil && now.After(step.nextLine):
		fmt.Fprintf(d.out, "%s: %s\n", step.name, detail)
		step.nextLine = now.Add(min(max(lineInterval, now.Sub(step.began)/10), time.Minute))
	}
}

func (d *display) add(id, name string, now time.Time) *shownStep {
	step := &shownStep{name: printable(name), began: now, nextLine: now.Add(lineInterval / 2)}
	step.detail.Store(new(string))
	if d.bars != nil {
		step.bar = d.bars.AddBar(barSteps,
			mpb.PrependDecorators(decor.Name(step.name, decor.WCSyncSpaceR)),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return *step.detail.Load() })))
	}
	d.steps[id] = step
	return step
}

// Finish implements activities.Watcher.
func (d *display) Finish(id string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if step := d.steps[id]; step != nil && !d.closed {
		delete(d.steps, id)
		if step.bar != nil {
			step.bar.Abort(true)
		}
		if took := time.Since(step.began); !d.brief || took >= time.Second {
			fmt.Fprintf(d.out, "%s (%.1fs)\n", step.name, took.Seconds())
		}
	}
}

// close takes the bars off the screen.
func (d *display) close() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.bars != nil && !d.closed {
		for _, step := range d.steps {
			step.bar.Abort(true)
		}
		d.bars.Wait()
	}
	d.closed = true
}

// describe puts a status into words, with an estimate of the time left once there is a second to go by.
func (s *shownStep) describe(status fitting.Status, now time.Time) string {
	if s.measured.IsZero() || status.Done < s.doneThen || s.doneThen == 0 || status.Unit != s.unit {
		s.measured, s.doneThen, s.unit = now, status.Done, status.Unit
	}
	text := describeStatus(status)
	if elapsed := now.Sub(s.measured); status.Total > 0 && status.Done > s.doneThen && elapsed > time.Second {
		left := time.Duration(float64(elapsed) * float64(status.Total-status.Done) / float64(status.Done-s.doneThen))
		text += fmt.Sprintf(", %s left", left.Round(time.Second))
	}
	return text
}

func describeStatus(status fitting.Status) string {
	parts := []string{"running"}
	if status.Unit == steps.Downloaded && status.Total > 0 {
		parts[0] = fmt.Sprintf("downloading %s, %d%%", humanize.Bytes(uint64(status.Total)), 100*status.Done/status.Total)
	} else if status.Total > 0 {
		parts[0] = fmt.Sprintf("%d%%", 100*status.Done/status.Total)
	} else if status.Done > 0 {
		parts[0] = report.Count(status.Done) + " " + status.Unit
	}
	if status.Epochs > 0 {
		parts = append(parts, fmt.Sprintf("epoch %d/%d", status.Epoch, status.Epochs))
	}
	if status.Loss != 0 {
		parts = append(parts, fmt.Sprintf("loss %.3f", status.Loss))
	}
	return strings.Join(parts, ", ")
}

// host returns a fitting.Host for work that this process does outside any workflow. Work that ends at once shows nothing.
func (d *display) host(threads int, name string) fitting.Host {
	h := &displayHost{Cores: fitting.Cores(threads), display: d, name: name}
	h.next.Store(time.Now().Add(300 * time.Millisecond).UnixNano())
	return h
}

type displayHost struct {
	fitting.Cores
	display *display
	name    string
	next    atomic.Int64 // Unix nanoseconds
}

func (h *displayHost) Report(status fitting.Status) {
	if now := time.Now(); now.UnixNano() >= h.next.Load() {
		h.next.Store(now.Add(100 * time.Millisecond).UnixNano())
		h.display.Update(h.name, activities.Heartbeat{Step: h.name, Status: status})
	}
}

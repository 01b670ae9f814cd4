package labelling

import "time"

// SetClock lets tests pass time.
func (p *Project) SetClock(now func() time.Time) { p.now = now }

package priority

import "slices"

// Tally compares the outcomes that rows get with those that they deserve.
type Tally struct {
	Rows       int     `json:"rows"`
	Priorities []Level `json:"priorities"` // the most urgent first
	RightQueue int     `json:"right_queue"`
	NoReply    int     `json:"no_reply"` // rows marked as needing no reply
	// WronglyNoReply counts those of them that deserve one.
	WronglyNoReply int `json:"wrongly_no_reply"`
}

// Level counts the rows of one priority.
type Level struct {
	Priority string `json:"priority"`
	Deserved int    `json:"deserved"` // rows that truly have it
	Caught   int    `json:"caught"`   // those of them that get it, or a more urgent one
	Given    int    `json:"given"`    // all rows that get it
}

// NewTally returns an empty tally.
func (r *Rules) NewTally() *Tally {
	tally := &Tally{}
	for _, name := range r.settings.Priorities {
		tally.Priorities = append(tally.Priorities, Level{Priority: name})
	}
	return tally
}

// Add counts one row.
func (t *Tally) Add(given, deserved Outcome) {
	t.Rows++
	got, due := t.rank(given), t.rank(deserved)
	t.Priorities[got].Given++
	t.Priorities[due].Deserved++
	if got <= due {
		t.Priorities[due].Caught++
	}
	if given.Queue == deserved.Queue {
		t.RightQueue++
	}
	if given.NoReply {
		t.NoReply++
		if !deserved.NoReply {
			t.WronglyNoReply++
		}
	}
}

func (t *Tally) rank(outcome Outcome) int {
	return slices.IndexFunc(t.Priorities, func(level Level) bool { return level.Priority == outcome.Priority })
}

// Package labelling keeps a labelling project: its pool of rows, the tasks chosen from it, the people who answer them
// and the checks on their work. A project is one SQLite file, which several processes may use at once.
package labelling

import (
	"strings"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/crowd"
)

// Label is a class that labellers may choose.
type Label struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// Setup is what a project fixes when it is created.
type Setup struct {
	Name    string   `json:"name"`
	Origin  string   `json:"origin"` // identifies the job and data that the project was created from
	Labels  []Label  `json:"labels"`
	Options []string `json:"options"` // the names of the option columns
	Quality Quality  `json:"quality"`
	Secret  string   `json:"secret"` // seeds the order of tasks and choices, and when gold is asked
}

// Quality is how labellers are checked and how their answers become labels.
type Quality struct {
	Labellers  int     `json:"labellers"`   // answers wanted for each row
	Gateway    int     `json:"gateway"`     // gold questions before any work; 0 for none
	PassMark   float64 `json:"pass_mark"`   // the share of gold that must be right, at the gateway and afterwards
	GoldShare  float64 `json:"gold_share"`  // the share of later questions that are gold
	GoldWindow int     `json:"gold_window"` // a labeller is judged on this many of their latest gold answers
	Strict     bool    `json:"strict"`      // send a lead with exactly half of the votes, such as 2-1-1, to review
}

// DefaultQuality suits a crowd of strangers.
func DefaultQuality() Quality {
	return Quality{Labellers: 4, Gateway: 5, PassMark: 0.6, GoldShare: 0.1, GoldWindow: 30}
}

// Solo returns q for one trusted person who labels alone.
func (q Quality) Solo() Quality {
	q.Labellers, q.Gateway, q.GoldShare = 1, 0, 0
	return q
}

// Check refuses settings that cannot work.
func (q Quality) Check() error {
	switch {
	case q.Labellers < 1 || q.Labellers > 50:
		return usererr.New("quality.labellers is %d; it must be from 1 to 50", q.Labellers)
	case q.Gateway < 0:
		return usererr.New("quality.gateway is %d; it must be 0 or more", q.Gateway)
	case !(q.PassMark >= 0 && q.PassMark <= 1):
		return usererr.New("quality.pass_mark is %v; it must be a share from 0 to 1", q.PassMark)
	case !(q.GoldShare >= 0 && q.GoldShare <= 0.5):
		return usererr.New("quality.gold_share is %v; it must be a share from 0 to 0.5", q.GoldShare)
	case q.GoldWindow < q.goldToJudge():
		return usererr.New("quality.gold_window is %d; it must be at least %d", q.GoldWindow, q.goldToJudge())
	}
	return nil
}

// goldToJudge is the fewest gold answers on which anybody is judged.
func (q Quality) goldToJudge() int {
	if q.Gateway == 0 {
		return DefaultQuality().Gateway
	}
	return q.Gateway
}

// fold makes labels that differ in case or outer spaces equal.
func fold(label string) string { return strings.ToLower(strings.TrimSpace(label)) }

// spellings maps each folded answer that a project accepts to the way it is written.
func (s Setup) spellings() map[string]string {
	spellings := map[string]string{fold(crowd.NoneOfTheAbove): crowd.NoneOfTheAbove}
	for _, label := range s.Labels {
		spellings[fold(label.Name)] = label.Name
	}
	return spellings
}

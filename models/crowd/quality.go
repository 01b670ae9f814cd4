package crowd

import "github.com/sluiceml/sluice/internal/usererr"

// Quality is how labellers are checked and how their answers become labels.
type Quality struct {
	Labellers      int     `json:"labellers"`   // answers wanted for each row
	EntryQuestions int     `json:"gateway"`     // gold questions in the entry test; 0 for no test
	PassMark       float64 `json:"pass_mark"`   // the share of gold that must be right, in the entry test and afterwards
	GoldShare      float64 `json:"gold_share"`  // the share of later questions that are gold
	GoldWindow     int     `json:"gold_window"` // a labeller is judged on this many of their latest gold answers
	Strict         bool    `json:"strict"`      // send a lead with exactly half of the votes, such as 2-1-1, to review
}

// DefaultQuality suits labellers whose skill is unknown.
func DefaultQuality() Quality {
	return Quality{Labellers: 4, EntryQuestions: 5, PassMark: 0.6, GoldShare: 0.1, GoldWindow: 30}
}

// Solo returns q for one trusted person who labels alone.
func (q Quality) Solo() Quality {
	q.Labellers = 1
	return q.WithoutGold()
}

// WithoutGold returns q for labellers whom only one another's votes check.
func (q Quality) WithoutGold() Quality {
	q.EntryQuestions, q.GoldShare = 0, 0
	return q
}

// Rule returns the voting rule. A project that asks for one answer a row has chosen to trust it.
func (q Quality) Rule() Rule { return Rule{Strict: q.Strict, Solo: q.Labellers == 1} }

// Check refuses settings that cannot work.
func (q Quality) Check() error {
	switch {
	case q.Labellers < 1 || q.Labellers > 50:
		return usererr.New("quality.labellers is %d; it must be from 1 to 50", q.Labellers)
	case q.EntryQuestions < 0:
		return usererr.New("quality.gateway is %d; it must be 0 or more", q.EntryQuestions)
	case !(q.PassMark >= 0 && q.PassMark <= 1):
		return usererr.New("quality.pass_mark is %v; it must be a share from 0 to 1", q.PassMark)
	case !(q.GoldShare >= 0 && q.GoldShare <= 0.5):
		return usererr.New("quality.gold_share is %v; it must be a share from 0 to 0.5", q.GoldShare)
	case q.GoldWindow < q.GoldToJudge():
		return usererr.New("quality.gold_window is %d; it must be at least %d", q.GoldWindow, q.GoldToJudge())
	}
	return nil
}

// GoldToJudge is the fewest gold answers on which anybody is judged.
func (q Quality) GoldToJudge() int {
	if q.EntryQuestions == 0 {
		return DefaultQuality().EntryQuestions
	}
	return q.EntryQuestions
}

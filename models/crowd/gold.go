package crowd

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// Target is the share of reliable labels that should be right.
const Target = 0.95

// GoldCheck compares verdicts with the tasks whose labels are known.
type GoldCheck struct {
	Tasks         int `json:"tasks"`
	Right         int `json:"right"`
	Reliable      int `json:"reliable"`
	ReliableRight int `json:"reliable_right"`
}

// CheckGold counts the verdicts that agree with gold, which maps tasks to their true labels.
func CheckGold(verdicts []Verdict, gold map[string]string) GoldCheck {
	var check GoldCheck
	for _, v := range verdicts {
		truth, known := gold[v.Task]
		if !known {
			continue
		}
		right := 0
		if v.Label == truth {
			right = 1
		}
		check.Tasks, check.Right = check.Tasks+1, check.Right+right
		if v.Reliable {
			check.Reliable, check.ReliableRight = check.Reliable+1, check.ReliableRight+right
		}
	}
	return check
}

// FallsShort reports whether the reliable labels miss Target by more than chance explains, at the 5% level.
func (g GoldCheck) FallsShort() bool {
	return g.Reliable > 0 && distuv.Binomial{N: float64(g.Reliable), P: Target}.CDF(float64(g.ReliableRight)) < 0.05
}

// CutForTarget returns the lowest confidence from which the reliable verdicts meet Target on twenty gold tasks or more.
// There may be none: workers can be wrong together.
func CutForTarget(verdicts []Verdict, gold map[string]string) (cut float64, found bool) {
	known := slices.DeleteFunc(slices.Clone(verdicts), func(v Verdict) bool { return !v.Reliable || gold[v.Task] == "" })
	slices.SortFunc(known, func(a, b Verdict) int { return cmp.Compare(b.Confidence, a.Confidence) })
	right := 0
	for i, v := range known {
		if v.Label == gold[v.Task] {
			right++
		}
		lastOfItsConfidence := i+1 == len(known) || known[i+1].Confidence < v.Confidence
		if n := i + 1; lastOfItsConfidence && n >= 20 && float64(right) >= Target*float64(n) {
			cut, found = v.Confidence, true
		}
	}
	return cut, found
}

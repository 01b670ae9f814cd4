package calibrate

import (
	"fmt"
	"slices"
)

// Stage is an upper stage of a cascade. The answer there is the ancestor of the most probable class, so answers lie
// on the hierarchy, and a cascade is as accurate at its leaves as the flat model that it sums.
type Stage struct {
	Nodes []int32 `json:"nodes"` // per class, a number that the classes with the same path down to here share
	// Weights correct the log-odds of the summed probability, as those of a ConfidenceModel do.
	Weights []float64 `json:"weights,omitempty"`
	Cut     float64   `json:"cut"`
}

// upperStages returns stages at which nothing is sure yet.
func upperStages(task Task) []Stage {
	var stages []Stage
	for depth := 1; depth < len(task.Stages); depth++ {
		stage := Stage{Nodes: make([]int32, len(task.Paths)), Cut: never}
		numbers := map[string]int32{}
		for class, path := range task.Paths {
			key := fmt.Sprintf("%q", path[:min(depth, len(path))])
			if _, seen := numbers[key]; !seen {
				numbers[key] = int32(len(numbers))
			}
			stage.Nodes[class] = numbers[key]
		}
		stages = append(stages, stage)
	}
	return stages
}

// learnStages makes each stage's confidence honest. A sum over hundreds of unlikely classes seldom is.
// A stage learns from the rows that would not get further, since those are the ones that it decides.
func (p *Policy) learnStages(rows []verdict) {
	p.Stages = upperStages(p.Task)
	rows = slices.DeleteFunc(slices.Clone(rows), func(row verdict) bool { return row.confidence >= p.Targets.Precision })
	for i := len(p.Stages) - 1; i >= 0; i-- {
		stage := &p.Stages[i]
		tuning := make([]tuningRow, len(rows))
		for j, row := range rows {
			tuning[j] = tuningRow{strength: stage.strength(row.assessed), right: stage.isRight(row.labels, row.truth)}
		}
		stage.Weights = regress(tuning, plainInputs)
		rows = slices.DeleteFunc(rows, func(row verdict) bool {
			confidence, _ := p.stageConfidence(row.assessed, i)
			return confidence >= p.Targets.Precision
		})
	}
}

func (s *Stage) strength(row assessed) strength {
	var inside, outside float64
	for class, probability := range row.Probabilities {
		if s.Nodes[class] == s.Nodes[row.labels[0]] {
			inside += float64(probability)
		} else {
			outside += float64(probability)
		}
	}
	return strength{odds: boundedOdds(inside, outside)}
}

func (s *Stage) isRight(labels, truth []int32) bool {
	return len(truth) == 1 && truth[0] >= 0 && s.Nodes[truth[0]] == s.Nodes[labels[0]]
}

// depth returns how many stages of the row's path are sure.
func (p *Policy) depth(row assessed, auto bool) int {
	length := len(p.Task.Paths[row.labels[0]])
	if auto {
		return length
	}
	for stage := length - 2; stage >= 0; stage-- {
		if confidence, ok := p.stageConfidence(row, stage); ok && logit(confidence) >= p.Stages[stage].Cut {
			return stage + 1
		}
	}
	return 0
}

// stageConfidence is the probability that the row's answer is right down to the stage.
// It is not ok if the row's branch does not go on below the stage, if it is held, or if a guard holds it back from that node.
func (p *Policy) stageConfidence(row assessed, stage int) (confidence float64, ok bool) {
	nodes, answer := p.Stages[stage].Nodes, row.labels[0]
	if stage >= len(p.Task.Paths[answer])-1 || p.isHeld(row) {
		return 0, false
	}
	inNode := func(class int32) bool { return nodes[class] == nodes[answer] }
	for i := range p.Guards {
		if guard := &p.Guards[i]; !slices.ContainsFunc(guard.Classes, inNode) && guard.holds(row.Probabilities) {
			return 0, false
		}
	}
	model := ConfidenceModel{Weights: p.Stages[stage].Weights, Familiar: p.Confidence.Familiar}
	return max(model.of(p.Stages[stage].strength(row), &row.Evidence), row.confidence), true
}

// certifyStages sets the cuts from the finest upper stage to the coarsest. Each promise covers all the rows that are
// routed through the stage. A row that stops there must itself be as sure as the target, so that it does not
// ride on the rows that go further.
func (c *certifier) certifyStages() []StagePromise {
	test := c.test(c.Targets.Precision)
	c.Stages = slices.Clone(c.Stages) // a policy that this one was made from keeps its own cuts
	promises := make([]StagePromise, len(c.Stages))
	for number := len(c.Stages) - 1; number >= 0; number-- {
		stage := &c.Stages[number]
		stage.Cut = never
		var routed trials
		for _, outcome := range c.copies {
			routed.addCopies(outcome.rows, !stage.isRight(outcome.labels, outcome.truth))
		}
		candidates := c.stageCandidates(c.rows, number)
		stage.Cut = loosestCut(slices.Clone(candidates), routed, test, logit(test.target), c.ExcessError)
		for _, row := range candidates {
			if row.score >= stage.Cut {
				routed.add(row.unit, row.wrong)
			}
		}
		promises[number] = StagePromise{
			Stage:      c.Task.Stages[number],
			Coverage:   c.shareOf(func(row assessed) bool { return c.isAuto(row) || c.depth(row, false) > number }),
			LowerBound: routed.promised(test),
		}
	}
	return promises
}

func (p *Policy) stageCandidates(rows []verdict, stage int) []candidate {
	var candidates []candidate
	for _, row := range rows {
		confidence, ok := p.stageConfidence(row.assessed, stage)
		score := logit(confidence)
		if auto := p.isAuto(row.assessed); auto || p.depth(row.assessed, auto) > stage {
			score, confidence = never, max(confidence, row.confidence) // already routed, whatever this cut is
		} else if !ok {
			continue
		}
		candidates = append(candidates, candidate{score, confidence, row.unit, !p.Stages[stage].isRight(row.labels, row.truth)})
	}
	return candidates
}

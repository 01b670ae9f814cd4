// Package crowd turns several people's answers into one label a task, and chooses the rows worth asking about.
//
// It offers a voting rule, the model of Dawid and Skene (1979, "Maximum likelihood estimation of observer error-rates
// using the EM algorithm") and Krippendorff's alpha (2011, "Computing Krippendorff's alpha-reliability").
// DawidSkene says where it departs from its paper. No result depends on the order of the answers.
package crowd

import (
	"cmp"
	"slices"
	"strings"
)

// NoneOfTheAbove is the answer of someone who found no fitting label. It is never a reliable label.
const NoneOfTheAbove = "None of the above"

// Answer is the label that one worker gave to one task.
type Answer struct{ Task, Worker, Label string }

// Verdict is what the answers to one task come to. The label of a verdict that is not reliable is only a suggestion.
type Verdict struct {
	Task       string
	Label      string
	Confidence float64
	Reliable   bool
}

// ballot is an answer by number. A worker who gave a task several labels has one vote, shared between them.
type ballot struct {
	worker, label int32
	weight        float64
}

// Crowd is a set of answers, with tasks, workers and labels numbered in sorted order.
type Crowd struct {
	tasks, workers, labels []string
	ballots                [][]ballot // by task
	answers                int
}

// New indexes answers, which it sorts in place. An answer that is repeated counts once.
func New(answers []Answer) *Crowd {
	slices.SortFunc(answers, func(a, b Answer) int {
		if a.Task != b.Task {
			return strings.Compare(a.Task, b.Task)
		}
		return cmp.Or(strings.Compare(a.Worker, b.Worker), strings.Compare(a.Label, b.Label))
	})
	c := &Crowd{}
	var workers, labels map[string]int32
	c.workers, workers = number(answers, func(a Answer) string { return a.Worker })
	c.labels, labels = number(answers, func(a Answer) string { return a.Label })
	for i, a := range answers {
		if i > 0 && a == answers[i-1] {
			continue
		}
		if i == 0 || a.Task != answers[i-1].Task {
			c.tasks, c.ballots = append(c.tasks, a.Task), append(c.ballots, nil)
		}
		last := &c.ballots[len(c.ballots)-1]
		*last = append(*last, ballot{worker: workers[a.Worker], label: labels[a.Label]})
		c.answers++
	}
	for _, ballots := range c.ballots {
		shareVotes(ballots)
	}
	return c
}

func number(answers []Answer, field func(Answer) string) (names []string, numbers map[string]int32) {
	numbers = map[string]int32{}
	for _, a := range answers {
		if _, seen := numbers[field(a)]; !seen {
			numbers[field(a)] = 0
			names = append(names, field(a))
		}
	}
	slices.Sort(names)
	for i, name := range names {
		numbers[name] = int32(i)
	}
	return names, numbers
}

// shareVotes weighs the ballots of one task, which are sorted by worker.
func shareVotes(ballots []ballot) {
	for len(ballots) > 0 {
		n := 1
		for n < len(ballots) && ballots[n].worker == ballots[0].worker {
			n++
		}
		for i := range n {
			ballots[i].weight = 1 / float64(n)
		}
		ballots = ballots[n:]
	}
}

// hasOneWorker reports whether the ballots of a task, which are sorted by worker, are all one person's.
func hasOneWorker(ballots []ballot) bool { return ballots[0].worker == ballots[len(ballots)-1].worker }

// SingleAnswers counts the tasks that only one worker answered.
func (c *Crowd) SingleAnswers() (tasks int) {
	for _, ballots := range c.ballots {
		if hasOneWorker(ballots) {
			tasks++
		}
	}
	return tasks
}

// Size counts the distinct tasks, workers, labels and answers.
func (c *Crowd) Size() (tasks, workers, labels, answers int) {
	return len(c.tasks), len(c.workers), len(c.labels), c.answers
}

// ShowsSkill reports whether there are enough answers to tell good workers from bad, as DawidSkene must.
func (c *Crowd) ShowsSkill() bool {
	tasks, workers, _, answers := c.Size()
	return tasks >= 30 && workers >= 3 && answers >= 2*tasks && answers >= 5*workers
}

// Alpha is Krippendorff's alpha for nominal labels: 1 when workers always agree, 0 when they agree as by chance.
// It is not defined unless some task has two answers and two labels were used. Shared votes are left out.
func (c *Crowd) Alpha() (alpha float64, defined bool) {
	var values, disagreement float64
	totals := make([]float64, len(c.labels))
	for _, ballots := range c.ballots {
		whole := slices.DeleteFunc(slices.Clone(ballots), func(b ballot) bool { return b.weight < 1 })
		if len(whole) < 2 {
			continue
		}
		m := float64(len(whole))
		for _, count := range tally(whole) {
			disagreement += count.votes * (m - count.votes) / (m - 1)
			totals[count.label] += count.votes
		}
		values += m
	}
	var byChance float64
	for _, total := range totals {
		byChance += total * (values - total)
	}
	if byChance == 0 {
		return 0, false
	}
	return 1 - (values-1)*disagreement/byChance, true
}

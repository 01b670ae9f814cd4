// Package generate makes the example data of the demo, the tests and the benchmarks. None of it is real.
package generate

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"math"
	"math/rand/v2"
	"time"
)

// Centre describes a contact centre whose agents have suggested replies, with a known effect.
// Slow agents and long issues use the suggestions more, so a plain regression gets that effect wrong.
type Centre struct {
	Rows, Agents, Issues, Months int
	// Effect is the change in log time from using a suggestion for every reply. It varies between agents and
	// issues in proportion, so 0 means no effect on anyone.
	Effect float64
	// Improvement is added to Effect, and Trend to the log time, with each month after the first.
	Improvement, Trend float64
	Seed               uint64
}

// Conversation is one generated row.
type Conversation struct {
	Start        time.Time
	Month        int // from 0
	Agent, Issue int
	Usage        float64 // the share of replies that came from a suggestion
	Concurrency  int
	Seconds      float64
	// Expected and Unaided are the truth: the typical time as it was, and with no suggestions.
	Expected, Unaided float64
}

// deviation is how an agent or an issue type differs from the average.
type deviation struct{ pace, response, habit float64 }

func drawDeviations(random *rand.Rand, count int, paceSD, responseSD float64) []deviation {
	deviations := make([]deviation, count)
	for i := range deviations {
		slowness := random.NormFloat64()
		deviations[i] = deviation{
			pace:     paceSD * slowness,
			response: responseSD * (0.3*slowness + random.NormFloat64()),
			habit:    0.7*slowness + 0.3*random.NormFloat64(),
		}
	}
	return deviations
}

// Conversations yields the rows in order of time, from January 2026. Usage rises all the while.
func (c Centre) Conversations() iter.Seq[Conversation] {
	return func(yield func(Conversation) bool) {
		random := rand.New(rand.NewPCG(c.Seed, 8))
		agents, issues := drawDeviations(random, c.Agents, 0.3, 0.25), drawDeviations(random, c.Issues, 0.5, 0.2)
		uneven := func(count int) int { return int(float64(count) * math.Pow(random.Float64(), 2)) }
		first := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
		span := first.AddDate(0, c.Months, 0).Sub(first)
		for i := range c.Rows {
			progress := float64(i) / float64(c.Rows)
			row := Conversation{Agent: uneven(c.Agents), Issue: uneven(c.Issues), Concurrency: 1 + random.IntN(3)}
			row.Start = first.Add(time.Duration(progress * float64(span))).Truncate(time.Second)
			row.Month = 12*(row.Start.Year()-first.Year()) + int(row.Start.Month()-first.Month())
			agent, issue, month := agents[row.Agent], issues[row.Issue], float64(row.Month)
			odds := math.Exp(-1.6 + 1.8*progress + agent.habit + issue.habit + 1.2*random.NormFloat64())
			row.Usage = math.Round(20*odds/(1+odds)) / 20
			effect := c.Effect*(1+agent.response+issue.response) + c.Improvement*month
			row.Unaided = 300 * math.Exp(agent.pace+issue.pace+0.15*float64(row.Concurrency)+c.Trend*month)
			row.Expected = row.Unaided * math.Exp(effect*row.Usage)
			row.Seconds = row.Expected * math.Exp(0.35*random.NormFloat64())
			if !yield(row) {
				return
			}
		}
	}
}

// Savings returns the true share of time saved, overall and in each month.
func (c Centre) Savings() (overall float64, byMonth []float64) {
	var expected, unaided float64
	totals := make([][2]float64, c.Months)
	for row := range c.Conversations() {
		expected, unaided = expected+row.Expected, unaided+row.Unaided
		totals[row.Month][0] += row.Expected
		totals[row.Month][1] += row.Unaided
	}
	for _, total := range totals {
		byMonth = append(byMonth, 1-total[0]/total[1])
	}
	return 1 - expected/unaided, byMonth
}

// WriteCSV writes the columns started_at, agent, issue, suggested, concurrency and handle_seconds.
func (c Centre) WriteCSV(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	if _, err := buffered.WriteString("started_at,agent,issue,suggested,concurrency,handle_seconds\n"); err != nil {
		return err
	}
	for row := range c.Conversations() {
		_, err := fmt.Fprintf(buffered, "%s,agent-%03d,issue-%02d,%g,%d,%.1f\n",
			row.Start.Format(time.RFC3339), row.Agent+1, row.Issue+1, row.Usage, row.Concurrency, row.Seconds)
		if err != nil {
			return err
		}
	}
	return buffered.Flush()
}

package labelling

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluiceml/sluice/models/crowd"
)

// Status is a project at one moment. A figure that cannot be measured yet is nil.
type Status struct {
	Name    string `json:"name"`
	Round   int    `json:"round"`
	Stopped string `json:"stopped,omitempty"` // why the loop ended
	Doing   string `json:"doing"`             // what the loop waits for, as a sentence

	Pool      int `json:"pool"` // distinct rows
	Asked     int `json:"asked"`
	Sampled   int `json:"sampled"` // those of them that are in the random sample
	Open      int `json:"open"`
	Reliable  int `json:"reliable"`
	Review    int `json:"review"`
	Ruled     int `json:"ruled"`
	Discarded int `json:"discarded"`

	Answers       int      `json:"answers"` // of labellers, that count, on rows that are not gold
	Alpha         *float64 `json:"alpha"`
	ShareReliable *float64 `json:"share_reliable"` // of the rows that have all their answers
	// Gold is the voting rule tried on the gold rows that have as many answers as any other row.
	Gold crowd.GoldCheck `json:"gold"`

	People []Record `json:"people"`
	Rounds []Result `json:"rounds"`
}

// Record is one person's work.
type Record struct {
	Person
	HasLink      bool     `json:"has_link"`
	Answers      int      `json:"answers"`
	Gold         int      `json:"gold"`
	GoldAccuracy *float64 `json:"gold_accuracy"`
	Seconds      *float64 `json:"seconds"` // the median for an answer on the page
}

// Status measures the project.
func (p *Project) Status(ctx context.Context) (s Status, err error) {
	err = p.read(ctx, func(t *txn) {
		s = Status{
			Name: p.Name, Round: t.round(), Stopped: t.stopped(),
			Pool:    t.number(`SELECT coalesce(max(id) - (SELECT id FROM rows WHERE pooled ORDER BY id LIMIT 1) + 1, 0) FROM rows`),
			Sampled: t.number(`SELECT count(*) FROM tasks WHERE drawn > 0`),
			Open:    t.count(Unsettled), Reliable: t.count(Reliable), Review: t.count(InReview),
			Ruled: t.count(Ruled), Discarded: t.count(Discarded),
			Gold: t.checkGold(), People: t.records(),
			Rounds: t.results(),
		}
		s.Asked = s.Open + s.Reliable + s.Review + s.Ruled + s.Discarded
		s.ShareReliable = share(s.Reliable, s.Asked-s.Open)
		answers := all(t, answerFields, selectCounted+`AND role = 'labeller' AND state != 'gold'`)
		s.Answers = len(answers)
		if alpha, defined := crowd.New(answers).Alpha(); defined {
			s.Alpha = &alpha
		}
		s.Doing = t.waitingFor(s)
	})
	return s, err
}

func share(part, whole int) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}

func (t *txn) waitingFor(s Status) string {
	labellers := t.number(`SELECT count(*) FROM people WHERE role = 'labeller' AND standing IN ('gateway', 'active') AND link IS NOT NULL`)
	switch {
	case s.Stopped != "":
		return "Finished: " + s.Stopped + "." + t.leftToDo(s)
	case s.Round < len(s.Rounds) && t.pending() == 0:
		return fmt.Sprintf("Choosing the rows of round %d.", s.Round+1)
	case t.pending() == 0:
		return "Ready to train: the loop does so as soon as it is running."
	case s.Open == 0:
		return fmt.Sprintf("Round %d waits for an expert. Rows in review: %d.", s.Round, s.Review)
	case labellers < t.quality.Labellers:
		return fmt.Sprintf("Round %d needs more labellers: %d can answer, and a row takes %d. Invite people, or import answers.",
			s.Round, labellers, t.quality.Labellers)
	}
	return fmt.Sprintf("Round %d waits for labellers. Rows open: %d.", s.Round, s.Open)
}

// leftToDo says what people can still do for a loop that has stopped.
func (t *txn) leftToDo(s Status) (sentences string) {
	if s.Review > 0 {
		sentences += fmt.Sprintf(" Rows in review, which an expert can still settle: %d.", s.Review)
	}
	if again := t.number(`SELECT count(*) FROM tasks WHERE state = 'open' AND ` + lostAnswer); again > 0 {
		sentences += fmt.Sprintf(" Rows that are being asked again: %d.", again)
	}
	if t.labelsChanged() {
		sentences += " Labels have changed since the last model: run the same sluice label start to train on them."
	}
	return sentences
}

func (t *txn) checkGold() crowd.GoldCheck {
	byTask := map[string][]crowd.Answer{}
	var counted []crowd.Answer
	for _, a := range all(t, answerFields, selectCounted+`AND role = 'labeller' AND state = 'gold' ORDER BY turns.id`) {
		if byTask[a.Task] = append(byTask[a.Task], a); len(byTask[a.Task]) == t.quality.Labellers {
			counted = append(counted, byTask[a.Task]...)
		}
	}
	truth := map[string]string{}
	for _, gold := range all(t, (*Item).taskFields, selectTask+`WHERE state = 'gold'`) {
		truth[gold.Key] = gold.Label
	}
	return crowd.CheckGold(crowd.New(counted).Vote(t.quality.Rule()), truth)
}

func (t *txn) records() []Record {
	records := all(t, func(r *Record) []any { return append(r.fields(), &r.HasLink, &r.Answers, &r.Gold, &r.GoldAccuracy) }, `
		SELECT people.id, name, role, standing, link IS NOT NULL, count(task),
			count(*) FILTER (WHERE state = 'gold'), avg(turns.label = tasks.label) FILTER (WHERE state = 'gold')
		FROM people LEFT JOIN turns ON person = people.id AND turns.label IS NOT NULL LEFT JOIN tasks ON tasks.id = task
		GROUP BY people.id ORDER BY role DESC, name`)
	for i, r := range records {
		const seconds = `SELECT (answered - shown) / 1e3 FROM turns WHERE person = ? AND answered >= shown`
		if times := all(t, only[float64], seconds, r.id); len(times) > 0 {
			slices.Sort(times)
			records[i].Seconds = &times[len(times)/2]
		}
	}
	return append([]Record{}, records...)
}

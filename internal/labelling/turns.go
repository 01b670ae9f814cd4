package labelling

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/crowd"
)

// lease is how long a task that was shown to somebody is kept for them. A later answer is still taken.
const lease = 10 * time.Minute

// Phase is what a person's page shows.
type Phase string

// The phases.
const (
	Asking    Phase = "asking"
	Waiting   Phase = "waiting" // there is nothing for this person now
	Finished  Phase = "finished"
	Dismissed Phase = "dismissed"
)

// View is all that a person may know. Nothing in it tells gold from work.
type View struct {
	Phase    Phase     `json:"phase"`
	Question *Question `json:"question,omitempty"`
	Round    int       `json:"round"`
	Answered int       `json:"answered"` // by this person, in this round
	Percent  int       `json:"percent"`  // of the round's work in this person's role
	Checked  bool      `json:"checked"`  // some questions are gold
	// Undo is the ticket of the person's latest answer on the page, from any round.
	Undo string `json:"undo,omitempty"`
	// Trained says that the answer which was just undone is from a round that a model has been trained on.
	Trained bool `json:"trained,omitempty"`
}

// Question is a task as one person sees it.
type Question struct {
	Ticket  string         `json:"ticket"`
	Text    string         `json:"text"`
	Options []string       `json:"options"`
	Choices []string       `json:"choices"`
	Votes   map[string]int `json:"votes,omitempty"` // for experts only
}

// ErrStale refuses a request from a page that is out of date: its question was withdrawn, or the person has answered since.
var ErrStale = usererr.New("the page is out of date")

// Next returns the view of the person whose link has token. It asks the same question until that is answered.
func (p *Project) Next(ctx context.Context, token string) (View, error) {
	return p.act(ctx, token, func(*txn, *Person) {})
}

// Answer records label for the question with ticket, and returns the next view. Sending it again changes nothing,
// and only Undo makes way for another label.
func (p *Project) Answer(ctx context.Context, token, ticket, label string) (View, error) {
	label, known := p.spellings[classifier.Fold(label)]
	return p.act(ctx, token, func(t *txn, person *Person) {
		task := t.number(`SELECT task FROM turns WHERE ticket = ?1 AND person = ?2 AND coalesce(label, ?3) = ?3`, ticket, person.id, label)
		switch {
		case !known:
			t.fail(usererr.New("that is not one of the project's labels"))
		case task == 0:
			t.fail(ErrStale)
		case t.exec(`UPDATE turns SET label = ?, answered = ? WHERE ticket = ? AND label IS NULL`, label, t.now().UnixMilli(), ticket) > 0:
			t.updateState(task)
			if t.number(`SELECT state = 'gold' FROM tasks WHERE id = ?`, task) == 1 {
				t.judge(person)
			}
		}
	})
}

// Undo takes back the answer with ticket, which must be the person's latest, and asks that question again. It does so
// even if the round or the loop has ended. Sending it again changes nothing.
func (p *Project) Undo(ctx context.Context, token, ticket string) (View, error) {
	var trained bool
	view, err := p.act(ctx, token, func(t *txn, person *Person) {
		if person.dismissed() || t.number(`SELECT label IS NULL FROM turns WHERE ticket = ? AND person = ?`, ticket, person.id) == 1 {
			return
		}
		if ticket == "" || ticket != t.latestAnswer(*person) {
			t.fail(ErrStale)
		}
		trained = t.number(`SELECT result IS NOT NULL FROM rounds JOIN turns ON round = number WHERE ticket = ?`, ticket) == 1
		t.updateState(t.number(`UPDATE turns SET label = NULL, answered = NULL, shown = ?, round = ? WHERE ticket = ? RETURNING task`,
			t.now().UnixMilli(), t.round(), ticket))
	})
	view.Trained = trained
	return view, err
}

func (t *txn) latestAnswer(person Person) (ticket string) {
	ticket, _ = first(t, only[string], `
		SELECT ticket FROM turns WHERE person = ? AND label IS NOT NULL AND shown IS NOT NULL
		ORDER BY round DESC, id DESC LIMIT 1`, person.id)
	return ticket
}

// act makes a change and hands out the next question in one transaction, which takes one write to disk.
func (p *Project) act(ctx context.Context, token string, change func(*txn, *Person)) (view View, err error) {
	err = p.write(ctx, func(t *txn) {
		person := t.holder(token)
		change(t, &person)
		if person.dismissed() {
			view = View{Phase: Dismissed}
			return
		}
		view = View{Phase: Waiting, Round: t.round(), Answered: t.answeredBy(person), Percent: t.percent(person)}
		view.Undo, view.Checked = t.latestAnswer(person), t.quality.EntryQuestions > 0 || t.quality.GoldShare > 0
		if view.Question = t.question(person); view.Question != nil {
			view.Phase = Asking
		} else if t.stopped() != "" {
			view.Phase, view.Percent = Finished, 100
		}
	})
	return view, err
}

func (t *txn) answeredBy(person Person) int {
	return t.number(`SELECT count(*) FROM turns WHERE person = ? AND round = ? AND label IS NOT NULL`, person.id, t.round())
}

// percent is an estimate for labellers: it must move for a gold answer as for any other, or it would give gold away.
func (t *txn) percent(person Person) int {
	if person.Role == Expert {
		done := t.answeredBy(person)
		return 100 * done / max(1, done+t.count(InReview))
	}
	if t.count(Unsettled) == 0 {
		return 100 * min(1, t.round())
	}
	done := t.number(`SELECT count(*) FROM turns WHERE round = ? AND label IS NOT NULL`, t.round())
	wanted := t.quality.Labellers * t.number(`SELECT count(*) FROM tasks WHERE round = ?`, t.round())
	if t.round() == 1 {
		wanted += t.quality.EntryQuestions * t.number(`SELECT count(*) FROM people WHERE role = 'labeller'`)
	}
	return min(99, int(100*(1-t.quality.GoldShare)*float64(done)/float64(max(1, wanted))))
}

func (t *txn) count(state State) int {
	return t.number(`SELECT count(*) FROM tasks WHERE state = ?`, state)
}

// question returns the person's oldest unanswered turn, handing them a new one if they have none.
func (t *txn) question(person Person) *Question {
	turn := t.number(`SELECT id FROM turns WHERE person = ? AND label IS NULL ORDER BY id LIMIT 1`, person.id)
	if turn == 0 {
		task := t.pick(person)
		if task == 0 {
			return nil
		}
		turn = t.number(`INSERT INTO turns (ticket, person, task, round, shown) VALUES (?, ?, ?, ?, ?) RETURNING id`,
			rand.Text(), person.id, task, t.round(), t.now().UnixMilli())
	}
	var task int
	q, _ := first(t, func(q *Question) []any {
		return []any{&task, &q.Ticket, &q.Text, asJSON(&q.Options), asJSON(&q.Choices)}
	},
		`SELECT task, ticket, text, options, choices FROM turns
			JOIN tasks ON tasks.id = task JOIN rows ON rows.id = task WHERE turns.id = ?`, turn)
	t.shuffle(q.Choices, person.id, task)
	if person.Role == Expert {
		t.showVotes(&q, task)
	}
	return &q
}

func (p *Project) shuffle(choices []string, person, task int) {
	p.random("choices", person, task).Shuffle(len(choices), func(i, j int) { choices[i], choices[j] = choices[j], choices[i] })
}

// showVotes adds the tally, without names, and puts the labels that got votes first.
func (t *txn) showVotes(q *Question, task int) {
	q.Votes = map[string]int{}
	for _, vote := range t.votes(task) {
		q.Votes[vote.Label]++
		if vote.Label != crowd.NoneOfTheAbove && !slices.Contains(q.Choices, vote.Label) {
			q.Choices = append(q.Choices, vote.Label)
		}
	}
	slices.SortStableFunc(q.Choices, func(a, b string) int { return q.Votes[b] - q.Votes[a] })
	q.Choices = q.Choices[:min(len(q.Choices), Choices)]
}

// lostAnswer holds for a task that somebody answered and was then removed.
const lostAnswer = `EXISTS (SELECT 1 FROM turns JOIN people ON people.id = person WHERE task = tasks.id AND standing = 'removed')`

// pick returns the task to put to a person next, or 0. Gold is asked only while there is work for them.
// Once the loop has stopped, labellers get only the rows that lost an answer.
func (t *txn) pick(person Person) int {
	state, wanted := Unsettled, t.quality.Labellers
	if person.Role == Expert {
		state, wanted = InReview, 1
	}
	const unseen = `SELECT id FROM tasks WHERE state = ?1 AND NOT EXISTS (SELECT 1 FROM turns WHERE task = tasks.id AND person = ?2) `
	work := t.number(unseen+`AND (?6 OR `+lostAnswer+`) AND ?3 > (
			SELECT count(*) FROM turns JOIN people ON people.id = person
			WHERE task = tasks.id AND role = ?4 AND standing = 'active' AND (turns.label IS NOT NULL OR shown > ?5)
		) ORDER BY key LIMIT 1`,
		state, person.id, wanted, person.Role, t.now().Add(-lease).UnixMilli(), person.Role == Expert || t.stopped() == "")
	if work == 0 || person.Role == Expert {
		return work
	}
	random := t.random("gold", person.id, t.number(`SELECT count(*) FROM turns WHERE person = ?`, person.id))
	if person.Standing == Active && random.Float64() >= t.quality.GoldShare {
		return work
	}
	// Gold rows fill up with answers as work does, so that the voting rule can be checked on them.
	gold := all(t, only[int], unseen+`ORDER BY (SELECT count(*) FROM turns WHERE task = tasks.id) % ?3 DESC,
		(SELECT count(*) FROM turns WHERE task = tasks.id), key LIMIT 8`, IsGold, person.id, wanted)
	if len(gold) > 0 {
		return gold[random.IntN(len(gold))]
	}
	return work
}

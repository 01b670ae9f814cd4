package labelling

import "github.com/sluiceml/sluice/models/crowd"

// State is where a task stands.
type State string

// The states of a task.
const (
	IsGold    State = "gold"
	Unsettled State = "open"      // wants more answers
	Reliable  State = "reliable"  // the vote gave it a label
	InReview  State = "review"    // waits for an expert
	Ruled     State = "ruled"     // an expert gave it a label
	Discarded State = "discarded" // an expert found that no label fits
)

// selectCounted selects the answers that count, in the order of answerFields.
const selectCounted = `
	SELECT tasks.key, name, turns.label FROM turns JOIN people ON people.id = person JOIN tasks ON tasks.id = task
	WHERE standing = 'active' AND turns.label IS NOT NULL `

func answerFields(a *crowd.Answer) []any { return []any{&a.Task, &a.Worker, &a.Label} }

// updateState derives a task's state and label from the answers that count. Nothing else changes them.
func (t *txn) updateState(task int) {
	state, label := Unsettled, ""
	ruling, ruled := first(t, answerFields, selectCounted+`AND task = ? AND role = 'expert' ORDER BY answered DESC`, task)
	votes := t.votes(task)
	switch {
	case ruled && ruling.Label == crowd.NoneOfTheAbove:
		state = Discarded
	case ruled:
		state, label = Ruled, ruling.Label
	case len(votes) >= t.quality.Labellers:
		state = InReview
		if verdict := crowd.New(votes).Vote(t.quality.Rule())[0]; verdict.Reliable {
			state, label = Reliable, verdict.Label
		}
	}
	t.exec(`UPDATE tasks SET state = ?, label = ? WHERE id = ? AND state != 'gold'`, state, label, task)
}

func (t *txn) votes(task int) []crowd.Answer {
	return all(t, answerFields, selectCounted+`AND task = ? AND role = 'labeller' ORDER BY turns.label`, task)
}

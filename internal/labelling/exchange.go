package labelling

import (
	"context"
	"crypto/rand"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/crowd"
)

// Tasks returns the open tasks for an outside crowd, with enough gold mixed in to judge its workers.
// Gold and work are in one order, and carry only a key, a row and choices.
func (p *Project) Tasks(ctx context.Context) (tasks []Item, err error) {
	err = p.read(ctx, func(t *txn) {
		if tasks = all(t, (*Item).taskFields, selectTask+`WHERE state = 'open'`); len(tasks) == 0 {
			return
		}
		q := t.quality
		gold := max(q.EntryQuestions, int(math.Ceil(float64(len(tasks))*q.GoldShare/(1-q.GoldShare))))
		// Gold that has been answered least goes first: a worker who met a row before would know it for gold.
		tasks = append(tasks, all(t, (*Item).taskFields,
			selectTask+`WHERE state = 'gold' ORDER BY (SELECT count(*) FROM turns WHERE task = tasks.id), key LIMIT ?`, gold)...)
	})
	for i, task := range tasks {
		tasks[i] = Item{Row: task.Row, Key: task.Key, Choices: task.Choices}
	}
	slices.SortFunc(tasks, func(a, b Item) int { return strings.Compare(a.Key, b.Key) })
	return tasks, err
}

// Given is an answer with its task and its giver.
type Given struct {
	Task  Item
	By    Person
	Label string
}

// Answers returns every answer, counted or not, by task and then by name.
func (p *Project) Answers(ctx context.Context) (answers []Given, err error) {
	err = p.read(ctx, func(t *txn) {
		answers = all(t, func(g *Given) []any { return slices.Concat(g.Task.taskFields(), g.By.fields(), only(&g.Label)) }, `
			SELECT task, text, options, source, key, tasks.round, state, tasks.label, choices, drawn,
				person, name, role, standing, turns.label
			FROM turns JOIN tasks ON tasks.id = task JOIN rows ON rows.id = task JOIN people ON people.id = person
			WHERE turns.label IS NOT NULL ORDER BY key, name`)
	})
	return answers, err
}

// Incoming is an answer from a file, whose task is a key.
type Incoming struct {
	crowd.Answer
	Where string // the file and row, for messages
}

// Imported says what an import did.
type Imported struct {
	Added     int      `json:"added"`
	Changed   int      `json:"changed"`
	Unchanged int      `json:"unchanged"`
	Unjudged  []string `json:"unjudged"`  // workers with too few gold answers for theirs to count yet
	Dismissed []string `json:"dismissed"` // workers below the pass mark
}

// Import stores all of answers or none. A worker's last answer to a task replaces earlier ones, so importing a file again changes
// nothing. Workers are judged on gold as they are on the page. With trust, those who answered too little gold skip the entry
// test.
func (p *Project) Import(ctx context.Context, answers []Incoming, trust bool) (done Imported, err error) {
	type pair struct{ task, worker string }
	last := map[pair]int{}
	for i, a := range answers {
		last[pair{a.Task, a.Worker}] = i
	}
	done = Imported{Unjudged: []string{}, Dismissed: []string{}}
	err = p.write(ctx, func(t *txn) {
		people, touched := map[string]Person{}, map[int]bool{}
		for i, a := range answers {
			if last[pair{a.Task, a.Worker}] != i {
				continue
			}
			if _, met := people[a.Worker]; !met {
				people[a.Worker] = t.enrol(a.Worker, Labeller)
			}
			touched[t.take(a, people[a.Worker], &done)] = true
		}
		for _, name := range slices.Sorted(maps.Keys(people)) {
			person := people[name]
			if t.judge(&person); trust && person.Standing == InEntryTest {
				t.setStanding(&person, Active)
			}
			if person.Standing == InEntryTest {
				done.Unjudged = append(done.Unjudged, name)
			} else if person.dismissed() {
				done.Dismissed = append(done.Dismissed, name)
			}
		}
		for task := range touched {
			t.updateState(task)
		}
	})
	return done, err
}

// take stores one incoming answer, and returns its task.
func (t *txn) take(a Incoming, person Person, done *Imported) (task int) {
	task = t.number(`SELECT id FROM tasks WHERE key = ?`, a.Task)
	label, known := t.spellings[classifier.Fold(a.Label)]
	switch {
	case task == 0:
		t.fail(usererr.New("%s names a task that %s does not have", a.Where, t.Name).
			Then("keep the task column of `sluice label export %s` unchanged", t.Name))
	case !known:
		t.fail(usererr.New("%s has the label %.60q, which %s does not have", a.Where, a.Label, t.Name).
			Then("correct it, or write %q", crowd.NoneOfTheAbove))
	case t.exec(`INSERT OR IGNORE INTO turns (ticket, person, task, round, answered, label) VALUES (?, ?, ?, ?, ?, ?)`,
		rand.Text(), person.id, task, t.round(), t.now().UnixMilli(), label) > 0:
		done.Added++
	case t.exec(`UPDATE turns SET label = ?1, answered = ?2, shown = NULL WHERE task = ?3 AND person = ?4 AND label IS NOT ?1`,
		label, t.now().UnixMilli(), task, person.id) > 0:
		done.Changed++
	default:
		done.Unchanged++
	}
	return task
}

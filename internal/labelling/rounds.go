package labelling

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/models/family"
)

// Choices is how many of the model's labels a question offers.
const Choices = 10

// Guess is a model's view of one row.
type Guess struct {
	Confidence float32
	Labels     []string // the likeliest first; at most Choices
}

// Guesser returns a guess for each row.
type Guesser func(ctx context.Context, rows []family.Row) ([]Guess, error)

// Batch says which rows a round asks about.
type Batch struct {
	Round int `json:"round"` // from 1
	Size  int `json:"size"`
	// Random is how many of them extend the random sample of the pool. The others are chosen.
	Random int `json:"random,omitempty"`
	// Spread is the share of the pool, the least confident first, from which the chosen rows are drawn at random. With 0
	// they are the least confident rows.
	Spread float64 `json:"spread,omitempty"`
}

// Item is a row of a project, with its task if it has one.
type Item struct {
	family.Row
	id      int
	Source  string
	Key     string
	Round   int
	State   State
	Label   string
	Choices []string
	Drawn   int // how many of its copies are in the random sample
}

const (
	selectRow  = `SELECT id, text, options FROM rows `
	selectTask = `SELECT id, text, options, source, key, round, state, label, choices, drawn FROM tasks JOIN rows USING (id) `
)

func (i *Item) rowFields() []any { return []any{&i.id, &i.Text, asJSON(&i.Options)} }

func (i *Item) taskFields() []any {
	return append(i.rowFields(), &i.Source, &i.Key, &i.Round, &i.State, &i.Label, asJSON(&i.Choices), &i.Drawn)
}

func (p *Project) items(ctx context.Context, fields func(*Item) []any, query string, args ...any) (items []Item, err error) {
	err = p.read(ctx, func(t *txn) { items = all(t, fields, query, args...) })
	return items, err
}

func (g Guesser) items(ctx context.Context, items []Item) ([]Guess, error) {
	rows := make([]family.Row, len(items))
	for i, item := range items {
		rows[i] = item.Row
	}
	return g(ctx, rows)
}

// OpenRound asks about random rows of the pool, and about those that the model is least sure of. It returns how many:
// fewer than the batch's size if the pool runs out. It opens a round only once.
func (p *Project) OpenRound(ctx context.Context, batch Batch, guess Guesser) (asked int, err error) {
	countAsked := func(t *txn) { asked = t.number(`SELECT count(*) FROM tasks WHERE round = ?`, batch.Round) }
	if err := p.read(ctx, countAsked); err != nil || asked > 0 {
		return asked, err
	}
	pool, err := p.pool(ctx)
	if err != nil {
		return 0, err
	}
	fresh, drawn := p.draw(pool, batch)
	order, err := p.rank(ctx, pool, batch, batch.Size-len(fresh), guess)
	if err != nil {
		return 0, err
	}
	chosen, err := p.rows(ctx, fresh)
	if err == nil {
		chosen, err = p.fillBatch(ctx, chosen, order, batch.Size)
	}
	if err != nil || len(chosen) == 0 {
		return 0, err
	}
	// Gold gets its choices from the same model as the work, so that it looks alike.
	gold, err := p.items(ctx, (*Item).taskFields, selectTask+`WHERE state = 'gold'`)
	if err != nil {
		return 0, err
	}
	chosen = append(chosen, gold...)
	guesses, err := guess.items(ctx, chosen)
	if err != nil {
		return 0, err
	}
	err = p.write(ctx, func(t *txn) {
		if t.exec(`INSERT OR IGNORE INTO rounds (number) VALUES (?)`, batch.Round) > 0 {
			for i, item := range chosen {
				t.putTask(item, batch.Round, slices.Clone(guesses[i].Labels))
			}
			for _, id := range drawn {
				t.exec(`UPDATE tasks SET drawn = drawn + 1 WHERE id = ?`, id)
			}
		}
		countAsked(t)
	})
	return asked, err
}

func (t *txn) putTask(item Item, round int, choices []string) {
	if item.State == IsGold && !slices.Contains(choices, item.Label) {
		choices = append(choices[:min(len(choices), Choices-1)], item.Label)
	}
	t.shuffle(choices, 0, item.id)
	t.exec(`INSERT INTO tasks (id, key, round, state, choices) VALUES (?, ?, ?, 'open', ?)
		ON CONFLICT DO UPDATE SET choices = excluded.choices`, item.id, t.taskKey(item.Row), round, asJSON(&choices))
}

// Labelled returns the rows that have a label from a vote or from an expert, in the pool's order.
func (p *Project) Labelled(ctx context.Context) ([]Item, error) {
	return p.items(ctx, (*Item).taskFields, selectTask+`WHERE state IN ('reliable', 'ruled') ORDER BY id`)
}

// SampleIsDisputed reports whether any row of the random sample is in review.
func (p *Project) SampleIsDisputed(ctx context.Context) (disputed bool, err error) {
	err = p.read(ctx, func(t *txn) {
		disputed = t.number(`SELECT count(*) FROM tasks WHERE drawn > 0 AND state = ?`, InReview) > 0
	})
	return disputed, err
}

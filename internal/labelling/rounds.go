package labelling

import (
	"cmp"
	"context"
	"slices"

	"github.com/sluiceml/sluice/models/crowd"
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
	// Spread is the share of the pool, the least confident first, from which rows are drawn at random. With 0 they are
	// the least confident rows, and with 1 a random sample.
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
}

const (
	selectRow  = `SELECT id, text, options FROM rows `
	selectTask = `SELECT id, text, options, source, key, round, state, label, choices FROM tasks JOIN rows USING (id) `
	pageRows   = 4096
)

func (i *Item) rowFields() []any { return []any{&i.id, &i.Text, asJSON(&i.Options)} }

func (i *Item) taskFields() []any {
	return append(i.rowFields(), &i.Source, &i.Key, &i.Round, &i.State, &i.Label, asJSON(&i.Choices))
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

// OpenRound asks about the least confident rows of the pool that are not near-duplicates of one another or of a row
// asked before. It returns how many: fewer than the batch's size if the pool runs out. It opens a round only once.
func (p *Project) OpenRound(ctx context.Context, batch Batch, guess Guesser) (asked int, err error) {
	countAsked := func(t *txn) { asked = t.number(`SELECT count(*) FROM tasks WHERE round = ?`, batch.Round) }
	if err := p.read(ctx, countAsked); err != nil || asked > 0 {
		return asked, err
	}
	order, err := p.rankPool(ctx, batch, guess)
	if err != nil {
		return 0, err
	}
	chosen, err := p.choose(ctx, order, batch.Size)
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

type ranked struct {
	id         uint32
	confidence float32
}

// rankPool orders the rows not yet asked about. It holds no lock while the model works.
func (p *Project) rankPool(ctx context.Context, batch Batch, guess Guesser) ([]ranked, error) {
	var order []ranked
	for after := 0; ; {
		page, err := p.items(ctx, (*Item).rowFields,
			selectRow+`WHERE id > ? AND pooled AND id NOT IN (SELECT id FROM tasks) ORDER BY id LIMIT ?`, after, pageRows)
		if err != nil {
			return nil, err
		}
		if len(page) == 0 {
			break
		}
		guesses, err := guess.items(ctx, page)
		if err != nil {
			return nil, err
		}
		for i, item := range page {
			order, after = append(order, ranked{uint32(item.id), guesses[i].Confidence}), item.id
		}
	}
	slices.SortFunc(order, func(a, b ranked) int { return cmp.Or(cmp.Compare(a.confidence, b.confidence), cmp.Compare(a.id, b.id)) })
	p.random("batch", batch.Round).Shuffle(int(batch.Spread*float64(len(order))), func(i, j int) { order[i], order[j] = order[j], order[i] })
	return order, nil
}

func (p *Project) choose(ctx context.Context, order []ranked, size int) (chosen []Item, err error) {
	var distinct crowd.Distinct
	err = p.read(ctx, func(t *txn) {
		for _, before := range all(t, (*Item).taskFields, selectTask+`WHERE state != 'gold' ORDER BY id`) {
			distinct.Add(before.Text)
		}
		for _, row := range order {
			if len(chosen) == size || t.err != nil {
				break
			}
			if item, _ := first(t, (*Item).rowFields, selectRow+`WHERE id = ?`, row.id); distinct.Add(item.Text) {
				chosen = append(chosen, item)
			}
		}
	})
	return chosen, err
}

// Labelled returns the rows that have a label from a vote or from an expert, in the pool's order.
func (p *Project) Labelled(ctx context.Context) ([]Item, error) {
	return p.items(ctx, (*Item).taskFields, selectTask+`WHERE state IN ('reliable', 'ruled') ORDER BY id`)
}

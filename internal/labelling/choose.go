package labelling

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/crowd"
)

// poolRow is a distinct row of the pool.
type poolRow struct {
	id      uint32
	undrawn uint32 // its copies that are not in the sample
	asked   bool
}

func (p *Project) pool(ctx context.Context) (rows []poolRow, err error) {
	err = p.read(ctx, func(t *txn) {
		rows = all(t, func(r *poolRow) []any { return []any{&r.id, &r.undrawn, &r.asked} },
			`SELECT id, copies - coalesce(drawn, 0), key IS NOT NULL FROM rows LEFT JOIN tasks USING (id) WHERE pooled ORDER BY id`)
	})
	return rows, err
}

// draw extends the simple random sample of the pool until it includes batch.Random rows that nobody was asked about, and marks
// those as asked. It returns their ids, and the ids of all the rows that it drew.
//
// It draws from every copy of every row, including the rows that were chosen before. Those are the hard ones, so a sample without
// them would be too easy.
func (p *Project) draw(pool []poolRow, batch Batch) (fresh, drawn []uint32) {
	const mostDrawsPerRow = 5 // A pool of a few stock phrases must not make a sample of millions.
	var copies []uint32       // positions in pool
	for at, row := range pool {
		for range row.undrawn {
			copies = append(copies, uint32(at))
		}
	}
	random := p.random("sample", batch.Round)
	for left := len(copies); left > 0 && len(fresh) < batch.Random && len(drawn) < mostDrawsPerRow*batch.Random; left-- {
		pick := random.IntN(left)
		row := &pool[copies[pick]]
		copies[pick] = copies[left-1]
		if drawn = append(drawn, row.id); !row.asked {
			fresh, row.asked = append(fresh, row.id), true
		}
	}
	return fresh, drawn
}

// rank orders the rows that nobody was asked about, for a batch that wants so many of them.
//
// Only a random part of the pool is scored: drawing from its least confident share is like drawing from that share of the whole
// pool. The unscored rows follow in random order. No lock is held while the model scores.
func (p *Project) rank(ctx context.Context, pool []poolRow, batch Batch, wanted int, guess Guesser) ([]uint32, error) {
	const fewestScored, candidatesPerRow, pageRows = 5000, 3, 4096
	var order []uint32
	for _, row := range pool {
		if !row.asked && wanted > 0 {
			order = append(order, row.id)
		}
	}
	random := p.random("batch", batch.Round)
	shuffle := func(ids []uint32) { random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] }) }
	shuffle(order)
	scored := order
	if enough := math.Max(fewestScored, float64(candidatesPerRow*wanted)/batch.Spread); enough < float64(len(order)) {
		scored = order[:int(enough)]
	}
	slices.Sort(scored)
	confidence := make(map[uint32]float32, len(scored))
	for ids := range slices.Chunk(scored, pageRows) {
		page, err := p.rows(ctx, ids)
		if err != nil {
			return nil, err
		}
		guesses, err := guess.items(ctx, page)
		if err != nil {
			return nil, err
		}
		for i, item := range page {
			confidence[uint32(item.id)] = guesses[i].Confidence
		}
	}
	slices.SortFunc(scored, func(a, b uint32) int { return cmp.Or(cmp.Compare(confidence[a], confidence[b]), cmp.Compare(a, b)) })
	shuffle(scored[:int(batch.Spread*float64(len(scored)))])
	return order, nil
}

func (p *Project) rows(ctx context.Context, ids []uint32) ([]Item, error) {
	return p.items(ctx, (*Item).rowFields, selectRow+`WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id`, asJSON(&ids))
}

// fillBatch adds rows to batch, in order, that are not near-duplicates of one another or of a row asked before.
func (p *Project) fillBatch(ctx context.Context, batch []Item, order []uint32, size int) ([]Item, error) {
	var distinct crowd.Distinct
	err := p.read(ctx, func(t *txn) {
		for _, before := range append(all(t, (*Item).taskFields, selectTask+`WHERE state != 'gold' ORDER BY id`), batch...) {
			distinct.Add(before.Text)
		}
		for _, id := range order {
			if len(batch) == size || t.err != nil {
				break
			}
			if item, _ := first(t, (*Item).rowFields, selectRow+`WHERE id = ?`, id); distinct.Add(item.Text) {
				batch = append(batch, item)
			}
		}
	})
	return batch, err
}

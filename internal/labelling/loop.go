package labelling

import (
	"context"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/crowd"
)

// Drive makes a run the owner of the loop, with these quality settings. A loop that had stopped starts again.
func (p *Project) Drive(ctx context.Context, run string, quality crowd.Quality) error {
	return p.write(ctx, func(t *txn) {
		t.exec(`UPDATE project SET driver = ?, stopped = ''`, run)
		t.setQuality(quality)
	})
}

// CheckDriver returns an error if a later run has become the owner of the loop.
func (p *Project) CheckDriver(ctx context.Context, run string) error {
	return p.read(ctx, func(t *txn) {
		if t.number(`SELECT driver = ? FROM project`, run) == 0 {
			t.fail(usererr.New("a later sluice label start has taken over %s", p.Name))
		}
	})
}

// setQuality also settles every task afresh under the new settings.
func (t *txn) setQuality(quality crowd.Quality) {
	if gold := t.count(IsGold); gold < quality.EntryQuestions {
		t.fail(usererr.New("the gateway asks %d gold questions, and there are only %d", quality.EntryQuestions, gold).
			Then("give more gold rows, or lower quality.gateway"))
	}
	if quality == t.quality {
		return
	}
	t.quality = quality
	t.exec(`UPDATE project SET quality = ?`, asJSON(&quality))
	t.exec(`UPDATE people SET standing = 'active' WHERE standing = 'gateway' AND ? = 0`, quality.EntryQuestions)
	for _, task := range all(t, only[int], `SELECT id FROM tasks`) {
		t.updateState(task)
	}
}

// round is the number of the latest round that asked anything.
func (t *txn) round() int { return t.number(`SELECT coalesce(max(number), 0) FROM rounds`) }

func (t *txn) stopped() string {
	reason, _ := first(t, only[string], `SELECT stopped FROM project`)
	return reason
}

// Pending counts the rows that the latest round waits for: none once it has been advanced. Rows in review are waited
// for only while some expert has a link.
func (p *Project) Pending(ctx context.Context) (rows int, err error) {
	err = p.read(ctx, func(t *txn) { rows = t.pending() })
	return rows, err
}

func (t *txn) pending() int {
	if t.number(`SELECT advanced FROM rounds WHERE number = ?`, t.round()) == 1 {
		return 0
	}
	return t.count(Unsettled) + t.count(InReview)*t.number(`SELECT count(*) > 0 FROM people WHERE role = 'expert' AND link IS NOT NULL`)
}

// Advance lets the latest round retrain without its missing answers. Their rows stay open for later rounds.
func (p *Project) Advance(ctx context.Context) error {
	return p.write(ctx, func(t *txn) { t.exec(`UPDATE rounds SET advanced = 1 WHERE number = ?`, t.round()) })
}

// Record keeps a round's result.
func (p *Project) Record(ctx context.Context, result Result) error {
	return p.write(ctx, func(t *txn) {
		t.exec(`INSERT INTO rounds (number, result) VALUES (?, ?) ON CONFLICT DO UPDATE SET result = excluded.result`,
			result.Round, asJSON(&result))
	})
}

// Results returns those of the finished rounds, in order.
func (p *Project) Results(ctx context.Context) (results []Result, err error) {
	err = p.read(ctx, func(t *txn) { results = t.results() })
	return results, err
}

func (t *txn) results() []Result {
	return append([]Result{}, all(t, func(r *Result) []any { return []any{asJSON(r)} },
		`SELECT result FROM rounds WHERE result IS NOT NULL ORDER BY number`)...)
}

// Stop says why the loop has ended. People may still correct their answers, and settle the rows in review.
func (p *Project) Stop(ctx context.Context, reason string) error {
	return p.write(ctx, func(t *txn) { t.exec(`UPDATE project SET stopped = ?`, reason) })
}

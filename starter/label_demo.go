package starter

import (
	"context"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/labelling/simulate"
	"github.com/sluiceml/sluice/internal/steps/label"
	"github.com/sluiceml/sluice/internal/usererr"
)

func demoLabel(ctx context.Context, d *demo) error {
	const name, labelled, pool, test = "demo-labelling", "few-tickets.csv", "ticket-pool.csv", "test-tickets.csv"
	topics := map[string]string{}
	for seed, table := range []struct {
		name string
		rows int
	}{{labelled, 60}, {pool, 2000}, {test, 500}} {
		desk := generate.Desk{Rows: table.rows, Seed: uint64(seed)}
		if _, err := d.generate(table.name, ticketsOf(desk)); err != nil {
			return err
		}
		for _, ticket := range desk.Tickets() {
			topics[ticket.Text] = ticket.Topic
		}
	}
	names := slices.Compact(slices.Sorted(maps.Values(topics)))
	if _, err := d.write("topic-names.csv", "code\n"+strings.Join(names, "\n")+"\n"); err != nil {
		return err
	}
	truth, err := simulate.Truth(topics)
	if err != nil {
		return err
	}
	if err := label.Delete(d.app.home, name); err != nil && !usererr.Is(err) { // There is none in the first demo.
		return err
	}
	d.say("The labellers are simulated, and a fifth of them answer at random. People would use `sluice label serve`.")
	group, together := errgroup.WithContext(ctx)
	group.Go(func() error { return simulate.Attend(together, label.StorePath(d.app.home, name), 10, truth) })
	group.Go(func() error {
		return d.run(together, "label", "start", d.path(labelled), "--pool", d.path(pool), "--test", d.path(test),
			"--text", "text", "--label", "topic", "--model", "linear", "--batch", "150", "--precision", "0.9",
			"--rounds", "2", "--name", name)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return d.runAll(ctx,
		[]string{"label", "export", name, "--what", "answers", "--out", d.path("answers.csv")},
		[]string{"label", "aggregate", d.path("answers.csv"), "--out", d.path("labels.csv")},
	)
}

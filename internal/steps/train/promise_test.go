package train

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/metrics"
)

// desk draws tickets on four topics. A word tells the topic only so often, so some tickets are truly unclear.
type desk struct{ *rand.Rand }

type ticket struct{ text, label, channel, customer string }

func newDesk(seed int) desk { return desk{rand.New(rand.NewPCG(uint64(seed), 7))} }

func (d desk) tickets(count int) []ticket {
	tickets := make([]ticket, count)
	for i := range tickets {
		topic, words := d.IntN(4), make([]string, 8)
		for j := range words {
			about := topic
			if d.Float64() < 0.5 {
				about = d.IntN(4)
			}
			words[j] = []string{"bana", "kolo", "mire", "tupe"}[about] + string("bdfgklmnprst"[d.IntN(12)]) + string("aeiou"[d.IntN(5)])
		}
		tickets[i] = ticket{strings.Join(words, " "), fmt.Sprint("topic", topic), "web", fmt.Sprint("c", d.Uint32())}
	}
	return tickets
}

// withStock adds a quarter as many rows of two phrases, of which a share is filed under another label than the usual.
func (d desk) withStock(tickets []ticket, slips float64) []ticket {
	for range len(tickets) / 4 {
		usual := d.IntN(2)
		row := ticket{[]string{"please call me back", "see the attached file"}[usual], fmt.Sprint("topic", usual), "web", ""}
		if d.Float64() < slips {
			row.label = "topic3"
		}
		tickets = append(tickets, row)
	}
	return tickets
}

func (d desk) inThreads(tickets []ticket) (threads []ticket) {
	for _, row := range tickets[:len(tickets)/2] {
		threads = append(threads, row)
		for _, words := range []string{"RE: ", "any news? ", "still waiting: "}[:d.IntN(4)] {
			threads = append(threads, ticket{words + row.text, row.label, row.channel, row.customer})
		}
	}
	return threads
}

func tableOf(t *testing.T, tickets []ticket) datasets.Source {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	return writeTable(t, "text,label,channel,customer,created", each(len(tickets), func(i int) string {
		row := tickets[i]
		created := start.Add(time.Duration(i) * time.Hour).Format(time.DateTime)
		return strings.Join([]string{row.text, row.label, row.channel, row.customer, created}, ",")
	}))
}

func plainJob(t *testing.T, tickets []ticket) job.Train {
	spec := newJob(tableOf(t, tickets))
	spec.Anonymize.Disabled = true
	return spec
}

func snapshotOf(t *testing.T, env steps.Env, model *classifier.Classifier, tickets []ticket) store.Ref {
	reading := snapshots.Reading{Inputs: model.Inputs, Labels: model.Labels, Group: model.Group}
	return must.Get(snapshots.Take(t.Context(), env, snapshots.Input{Data: tableOf(t, tickets), Reading: reading})).Examples
}

func measureOn(t *testing.T, env steps.Env, model *classifier.Classifier, tickets []ticket) measured {
	return must.Get(measure(t.Context(), model, snapshots.Stored(t.Context(), env, snapshotOf(t, env, model, tickets)), snapshots.Live))
}

func TestThePromiseHoldsOnTablesAsTheyAreExported(t *testing.T) {
	type scenario func(d desk, rows []ticket, isTable bool) []ticket
	for name, plant := range map[string]scenario{
		"clean":  func(_ desk, rows []ticket, _ bool) []ticket { return rows },
		"stock":  func(d desk, rows []ticket, _ bool) []ticket { return d.withStock(rows, 0.25) },
		"copies": func(d desk, rows []ticket, _ bool) []ticket { return d.withStock(rows, 0) },
		"many phrases": func(d desk, rows []ticket, _ bool) []ticket {
			phrases := newDesk(99).tickets(40)
			for range len(rows) / 4 {
				row := phrases[d.IntN(len(phrases))]
				if d.IntN(5) == 0 {
					row.label = fmt.Sprint("topic", d.IntN(4))
				}
				rows = append(rows, row)
			}
			return rows
		},
		"threads": func(d desk, rows []ticket, _ bool) []ticket { return d.inThreads(rows) },
		"joined": func(_ desk, rows []ticket, isTable bool) []ticket {
			return slices.Repeat(rows, 1+2*int(metrics.Indicator(isTable)))
		},
		"typos": func(d desk, rows []ticket, _ bool) []ticket {
			for i := 0; i < len(rows); i += 100 {
				rows[i].label += fmt.Sprint(d.Uint32())
			}
			return rows
		},
	} {
		t.Run(name, func(t *testing.T) {
			var untrue int
			var printed, coverage float64
			sizes := []int{800, 800, 800, 800, 11_000}
			for draw, size := range sizes {
				env, d := newEnv(t), newDesk(draw)
				table := plant(d, d.tickets(size), true)
				d.Shuffle(len(table), func(i, j int) { table[i], table[j] = table[j], table[i] })
				split, _, model := trainLinear(t, env, plainJob(t, table))
				fresh := measureOn(t, env, model, plant(d, d.tickets(6000), false)).Summary
				untrue += int(metrics.Indicator(fresh.AutoPrecision < model.Promised()))
				coverage += fresh.Coverage / float64(len(sizes))
				own := must.Get(measure(t.Context(), model, snapshots.Stored(t.Context(), env, split.calibration()), snapshots.HeldOut))
				printed += own.Summary.Coverage / float64(len(sizes))
			}
			t.Logf("untrue %d; coverage %.3f, printed %.3f", untrue, coverage, printed)
			least := 0.55
			if name == "many phrases" { // Most of them go to review, and their slips count against the other rows too.
				least = 0.4
			}
			if untrue > 1 || coverage < least || printed > coverage+0.03 || printed < coverage-0.05 {
				t.Fail()
			}
		})
	}
}

func TestAnUnseenOptionGoesToReviewUntilCalibrationCoversIt(t *testing.T) {
	env, d := newEnv(t), newDesk(1)
	spec := plainJob(t, d.tickets(1000))
	spec.Option = []string{"channel"}
	_, ref, model := trainLinear(t, env, spec)
	via := func(channel string, count int) []ticket {
		rows := d.tickets(count)
		for i := range rows {
			if rows[i].channel = channel; channel == "kiosk" && i%3 == 0 {
				rows[i].label = "topic0"
			}
		}
		return rows
	}
	got := measureOn(t, env, model, slices.Concat(via("app", 300), via("", 200)))
	if got.Summary.AutoRows != 0 || got.unseenOptions != 500 {
		t.Errorf("%d rows are automatic, and %d have an unseen option", got.Summary.AutoRows, got.unseenOptions)
	}
	fresh := slices.Concat(via("web", 300), via("app", 2000), via("kiosk", 600))
	d.Shuffle(len(fresh), func(i, j int) { fresh[i], fresh[j] = fresh[j], fresh[i] })
	again := must.Get(Recalibrate(t.Context(), env, RecalibrateInput{Model: ref, Snapshot: snapshotOf(t, env, model, fresh)}))
	model = must.Get(store.Load(t.Context(), env.Store, again.Model, classifier.Load))
	app, kiosk := measureOn(t, env, model, via("app", 300)), measureOn(t, env, model, via("kiosk", 300))
	if app.Summary.Coverage < 0.5 || kiosk.Summary.AutoRows > 0 {
		t.Errorf("coverage is %.2f where calibration went well, and %.2f where it did not", app.Summary.Coverage, kiosk.Summary.Coverage)
	}
}

func TestAColumnOfEverNewValuesIsCovered(t *testing.T) {
	env, d := newEnv(t), newDesk(1)
	spec := plainJob(t, d.tickets(1000))
	spec.Option = []string{"customer"}
	_, _, model := trainLinear(t, env, spec)
	if got := measureOn(t, env, model, d.tickets(500)); got.Summary.Coverage < 0.5 || got.unseenOptions > 0 {
		t.Errorf("%+v", got.Summary)
	}
}

func TestRecalibratingLeavesOutNearDuplicatesAndKnownGroups(t *testing.T) {
	env, d := newEnv(t), newDesk(1)
	table := d.tickets(500)
	spec := plainJob(t, table)
	spec.Group = "customer"
	_, ref, model := trainLinear(t, env, spec)
	replies, returning := d.tickets(500), d.tickets(500)
	for i, row := range table {
		replies[i].text, returning[i].customer = "RE: "+row.text, row.customer
	}
	recalibrate := func(rows ...[]ticket) (Recalibrated, error) {
		return Recalibrate(t.Context(), env, RecalibrateInput{Model: ref, Snapshot: snapshotOf(t, env, model, slices.Concat(rows...))})
	}
	if got := must.Get(recalibrate(replies, returning, d.tickets(300))); got.Rows != 300 || got.Trained != 1000 {
		t.Errorf("%+v", got)
	}
	if _, err := recalibrate(replies); !usererr.Is(err) {
		t.Errorf("on replies alone: %v", err)
	}
}

func TestRowsLearnedUnderOtherRulesStayOutOfCalibration(t *testing.T) {
	env, d := newEnv(t), newDesk(1)
	// The other rules took a product for a person, and missed an address.
	raw, rewritten, fresh := d.tickets(600), make([]ticket, 600), d.tickets(300)
	written := func(row *ticket, product string, i int) {
		row.text = fmt.Sprintf("the %s %s; write to u%d@example.com", product, row.text, i)
	}
	for i := range raw {
		rewritten[i] = raw[i]
		written(&raw[i], "Router", i)
		written(&rewritten[i], "<PERSON>", i)
		if i < len(fresh) {
			written(&fresh[i], "Router", i)
		}
	}
	_, _, model := trainLinear(t, env, plainJob(t, rewritten))
	model.Inputs.Anonymize.Disabled, model.CrossFit = false, classifier.CrossFit{}
	const ref = "artifacts/classifier/earlier"
	must.Succeed(t, env.Store.Save(t.Context(), ref, model.Save))
	if !model.PromiseIsOutdated() {
		t.Error("its promise should be outdated")
	}
	in := snapshots.Input{
		Data:    tableOf(t, slices.Concat(raw, fresh)),
		Reading: snapshots.Reading{Inputs: model.Inputs, Labels: model.Labels}, Earlier: ref,
	}
	snapshot := must.Get(snapshots.Take(t.Context(), env, in)).Examples
	got := must.Get(Recalibrate(t.Context(), env, RecalibrateInput{Model: ref, Snapshot: snapshot}))
	renewed := must.Get(store.Load(t.Context(), env.Store, got.Model, classifier.Load))
	if got.Rows != 300 || renewed.PromiseIsOutdated() || renewed.NewRecognizer() == nil {
		t.Errorf("%+v; it was calibrated under %+v", got, renewed.CalibratedUnder)
	}
}

func pairVersions(t *testing.T, env steps.Env, newer, current job.Train) registry.Pairing {
	_, old, _ := trainLinear(t, env, current)
	d, ref, _ := trainLinear(t, env, newer)
	return must.Get(registry.PairClassifiers(t.Context(), env, registry.Contest{
		New: store.Version{Model: ref}, Current: store.Version{Model: old},
		HeldOut: []store.Ref{d.calibration()}, Unlabelled: d.Period.Of(d.snapshot),
	}))
}

func TestCrossFittedVersionsAreComparedOnRowsAsIfUnseen(t *testing.T) {
	d := newDesk(1)
	table := d.tickets(700)
	replies := slices.Clone(table[:200])
	for i := range replies {
		replies[i].text = "RE: " + replies[i].text
	}
	pairing := pairVersions(t, newEnv(t), plainJob(t, slices.Concat(table, replies)), plainJob(t, table[:680]))
	var newer, current float64
	for _, row := range pairing.Rows {
		newer, current = newer+row.New.Quality/700, current+row.Current.Quality/700
	}
	if len(pairing.Rows) != 700 || current > 0.97 || metrics.IntervalOf(newer, 700).High < current {
		t.Errorf("on %d rows, the new version has %.3f and the current %.3f", len(pairing.Rows), newer, current)
	}
}

func TestCoverageIsComparedOnUnlabelledRowsToo(t *testing.T) {
	d := newDesk(1)
	table, later := d.tickets(800), d.tickets(1000)
	for i := range later {
		if later[i].label = ""; i%5 == 0 { // People label only what went to review.
			later[i].text, later[i].label = fmt.Sprint("banabe kolobe mirebe tupebe unclear", i), fmt.Sprint("topic", d.IntN(4))
		}
	}
	newer := plainJob(t, slices.Concat(table, later))
	newer.Time = "created"
	pairing := pairVersions(t, newEnv(t), newer, plainJob(t, table))
	var ours, theirs float64
	for _, row := range pairing.Unscored {
		ours, theirs = ours+metrics.Indicator(row.New), theirs+metrics.Indicator(row.Current)
	}
	if len(pairing.Unscored) < 750 || theirs < 400 || ours > theirs/2 {
		t.Errorf("of %d rows with no label, the new version automates %v and the current %v", len(pairing.Unscored), ours, theirs)
	}
}

package classifier

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/family"
)

// HeldOut is a prepared row that no member was fitted on, or that the classifier's CrossFit has.
type HeldOut struct {
	family.Example
	Unit uint64 // a hash that near-duplicates, or the rows of one group, share
	Time int64  // 0 if it is not known
}

func rowsOf(heldOut []HeldOut) []family.Row {
	rows := make([]family.Row, len(heldOut))
	for i, row := range heldOut {
		rows[i] = row.Row
	}
	return rows
}

// Tune learns each ensemble's policy from the tuning rows. Every row goes to review until Certify is called.
// In between, the members may be replaced by their refits on more rows.
func (c *Classifier) Tune(ctx context.Context, task calibrate.Task, targets calibrate.Targets, tuning []HeldOut) error {
	text, blank, err := c.judge(ctx, tuning)
	if err != nil {
		return err
	}
	if c.Text.Policy, err = calibrate.Tune(task, targets, textSignalWeights(), text.judged); err == nil && c.Blank != nil {
		c.Blank.Policy, err = calibrate.Tune(task, targets, nil, blank.judged)
	}
	return err
}

// Certify sets the thresholds, and the promise that they carry, from held-out rows of a table.
func (c *Classifier) Certify(ctx context.Context, calibration []HeldOut, table calibrate.Table) error {
	return c.setThresholds(ctx, calibration, table, func(voters *Ensemble, judged []calibrate.Judged, table calibrate.Table) error {
		voters.Promise = voters.Policy.Certify(judged, table)
		return nil
	})
}

// Recalibrate replaces the thresholds by ones for other targets, or from a newer table. The answers stay as they are.
func (c *Classifier) Recalibrate(ctx context.Context, targets calibrate.Targets, fresh []HeldOut, table calibrate.Table) error {
	c.remember(table.Texts)
	c.CalibratedUnder = c.Inputs.Rewriting()
	if len(c.Covered) == 0 { // An older classifier does not know which values it saw.
		for _, row := range fresh {
			c.Cover(row.Options, len(c.Inputs.Numbers))
		}
		c.Covered.Sort()
	}
	return c.setThresholds(ctx, fresh, table, func(voters *Ensemble, judged []calibrate.Judged, table calibrate.Table) (err error) {
		voters.Policy, voters.Promise, err = voters.Policy.Recalibrate(targets, judged, table)
		return err
	})
}

func (c *Classifier) setThresholds(ctx context.Context, rows []HeldOut, table calibrate.Table,
	set func(*Ensemble, []calibrate.Judged, calibrate.Table) error,
) error {
	text, blank, err := c.judge(ctx, rows)
	if err != nil {
		return err
	}
	if err := set(&c.Text, text.judged, table); err != nil {
		return err
	}
	if c.Blank != nil {
		if err := set(c.Blank, blank.judged, calibrate.Table{}); err != nil {
			return err
		}
	}
	c.coverUnseenOptions(text.rows, text.judged)
	return nil
}

// Promised returns the certified precision of all automatic rows, or 0 if there can be none.
func (c *Classifier) Promised() float64 {
	bound := c.Text.Promise.LowerBound
	if c.Blank != nil && c.Blank.Promise.LowerBound > 0 && (bound == 0 || c.Blank.Promise.LowerBound < bound) {
		return c.Blank.Promise.LowerBound
	}
	return bound
}

// ensembleRows are the rows that one ensemble decides, and the evidence on each.
type ensembleRows struct {
	rows   []HeldOut
	judged []calibrate.Judged
}

// judge gives Copies only to a stock phrase. The labels of another repeated text must not decide whether its row counts.
func (c *Classifier) judge(ctx context.Context, rows []HeldOut) (text, blank ensembleRows, err error) {
	seen := map[[2]uint64]bool{}
	err = c.examineHeldOut(ctx, c.newScorer(), rows, func(i int, e evidence, hash uint64) {
		row, own := rows[i], &text
		e.Probabilities, e.Signals, e.Uncovered = slices.Clone(e.Probabilities), slices.Clone(e.Signals), c.unseenColumn(row.Options) != ""
		if e.unintelligible {
			own, e.Signals = &blank, nil
		}
		key := [2]uint64{row.Unit, hash}
		own.rows = append(own.rows, row)
		own.judged = append(own.judged, calibrate.Judged{
			Evidence: e.Evidence, Truth: row.Labels, Unit: row.Unit, Time: row.Time, CrossFitted: e.crossFitted, IsCopy: seen[key],
		})
		seen[key] = hash != 0
	})
	return text, blank, err
}

// examineHeldOut visits the rows in order, each with its hash. The members are not asked about a row whose cross-fit
// stands in for them, which it does unless the row is a stock phrase.
func (c *Classifier) examineHeldOut(ctx context.Context, s *scorer, rows []HeldOut, visit func(i int, e evidence, hash uint64)) error {
	var asked []family.Row
	var positions []int
	hashes := make([]uint64, len(rows))
	for i, row := range rows {
		hashes[i] = HashOf(row.Row)
		if text := c.repeated(hashes[i]); text != nil && text.Frequent || !c.CrossFit.Has(row.Example) {
			asked, positions = append(asked, row.Row), append(positions, i)
		}
	}
	next := 0
	visitCrossFitted := func(end int) {
		for ; next < end; next++ {
			e, _ := c.CrossFit.find(rows[next].Example)
			visit(next, e, hashes[next])
		}
	}
	err := s.examine(ctx, asked, func(i int, e evidence) {
		visitCrossFitted(positions[i])
		if text := c.repeated(hashes[next]); text != nil && text.Frequent {
			e.Copies = text.Answers
		}
		visit(next, e, hashes[next])
		next++
	})
	if err == nil {
		visitCrossFitted(len(rows))
	}
	return err
}

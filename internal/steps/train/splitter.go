package train

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/metrics"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

// splitter does the work of SplitRows.
type splitter struct {
	in              SplitInput
	env             steps.Env
	labelCounts     *snapshots.LabelCounts
	described       []datasets.Example // from the codebook
	bytes           int64
	textBytes       int64
	units           *snapshots.Units
	roles           *roles
	newest          moment // from which a cross-fitted table's units calibrate
	parent          classifier.Memory
	inherited       []bool // for each row, whether the parent learned from it; nil with no parent
	learnedByParent int    // rows that would calibrate, but for that
	setAside        int    // chosen rows whose unit is held out
	passes          passes
	split           Split
	about           about
}

// count finds the classes and the units.
func (s *splitter) count(ctx context.Context) (err error) {
	add := func(example *datasets.Example) error {
		s.bytes, s.textBytes = s.bytes+int64(example.Bytes()), s.textBytes+int64(len(example.Text))
		return s.labelCounts.Add(example.Labels)
	}
	if err := s.walkSnapshot(ctx, add); err != nil {
		return err
	}
	if s.in.Codebook != "" {
		book, err := store.JSON[snapshots.Codebook](ctx, s.env.Store, s.in.Codebook)
		if err != nil {
			return err
		}
		s.described, s.about.Descriptions = book.Examples(s.labelCounts, s.in.Options)
		s.labelCounts.Described = len(s.described)
		for _, example := range s.described {
			if err := add(&example); err != nil {
				return err
			}
		}
	}
	s.about.Task, s.about.Notes = s.labelCounts.Task(), s.labelCounts.Notes()
	if err := s.labelCounts.Check(); err != nil {
		return err
	}
	if s.units, err = snapshots.FindUnits(s.scan(ctx)); err != nil || s.in.Parent == "" {
		return err
	}
	if s.parent, err = store.Load(ctx, s.env.Store, s.in.Parent, classifier.LoadMemory); err == nil {
		s.inherited, err = s.units.KnownTo(&s.parent, s.scan(ctx), nil)
	}
	return err
}

// scan visits the codebook's rows and the snapshot's.
func (s *splitter) scan(ctx context.Context) snapshots.Scan {
	return func(visit func(*datasets.Example) error) error {
		for _, example := range s.described {
			if err := visit(&example); err != nil {
				return err
			}
		}
		return s.walkSnapshot(ctx, visit)
	}
}

// walkSnapshot visits nothing if the job has only a codebook.
func (s *splitter) walkSnapshot(ctx context.Context, visit func(*datasets.Example) error) error {
	if s.in.Snapshot == "" {
		return nil
	}
	return snapshots.Walk(ctx, s.env, s.in.Snapshot, s.passes.next(), visit)
}

// assign gives out the roles, and decides whether to cross-fit.
func (s *splitter) assign() {
	s.roles = assignRoles(s.units.Rows, s.in.ByTime)
	wanted := s.in.CalibrationRows
	if s.roles.fitChosen(s.units.Rows) { // As many rows calibrate as would if all were a sample.
		wanted = max(wanted, len(s.units.Rows)/tenths)
	}
	s.roles.calibrateOn(wanted, s.units.Rows)
	holdable, inherited := map[uint64]bool{}, map[uint64]bool{}
	for i := 0; i < len(s.units.Rows) && len(holdable) < calibrate.CrossFitBelow; i++ {
		if row := &s.units.Rows[i]; !s.roles.mustFit[row.Unit] && (row.Grouped || !s.units.IsFrequent(row)) {
			if holdable[row.Unit] = true; s.inherited != nil && s.inherited[i] {
				inherited[row.Unit] = true
			}
		}
	}
	if !s.in.OneFit {
		s.split.Folds = tableSize{len(holdable), len(s.units.Rows), len(s.about.Task.Classes), s.textBytes}.folds()
	}
	switch {
	case len(holdable) < fewestUnits:
		for _, row := range s.units.Rows {
			s.roles.mustFit[row.Unit] = true
		}
	case s.split.Folds == 0:
	case 2*len(inherited) > len(holdable):
		s.split.FoldsAfresh = true
	default:
		for i, row := range s.units.Rows {
			if inherited[row.Unit] {
				s.roles.mustFit[row.Unit], s.learnedByParent = true, s.learnedByParent+int(metrics.Indicator(s.inherited[i]))
			}
		}
	}
	if s.split.Folds > 0 && s.in.ByTime {
		s.newest = s.roles.newestUnits(holdable)
	}
}

func (s *splitter) write(ctx context.Context) error {
	folder, remove, err := s.env.Scratch()
	if err != nil {
		return err
	}
	defer remove()
	shuffled, err := newShuffler(folder, s.bytes, func(number int) uint64 { return s.units.Rows[number].Order })
	defer shuffled.close()
	if err != nil {
		return err
	}
	builder := s.newMemoryBuilder()
	err = s.units.Each(s.scan(ctx), func(number int, row *snapshots.UnitRow, example *datasets.Example) error {
		builder.add(row, example, s.split.Folds > 0 || s.roles.of(row.Unit) != Calibration)
		return shuffled.add(number, example)
	})
	if err != nil {
		return err
	}

	var heldOut [roleCount][]datasets.Example
	err = snapshots.PutExamples(ctx, s.env, s.split.fit(), func(write func([]datasets.Example) error) error {
		return shuffled.each(ctx, s.passes.next(), func(block []datasets.Example) error { return write(s.divide(block, &heldOut)) })
	})
	if err != nil {
		return err
	}
	s.split.Rows.Tuning, s.split.Rows.Calibration = len(heldOut[Tuning]), len(heldOut[Calibration])
	for role, ref := range map[Role]store.Ref{Tuning: s.split.tuning(), Calibration: s.split.calibration()} {
		fill := func(write func([]datasets.Example) error) error { return write(heldOut[role]) }
		if err := snapshots.PutExamples(ctx, s.env, ref, fill); err != nil {
			return err
		}
	}
	s.findPeriod(heldOut[Calibration])
	memory, table := builder.finish()
	s.about.Table, s.split.Memory = table, s.split.Name.With(".memory")
	return s.env.Store.Save(ctx, s.split.Memory, memory.Save)
}

// divide returns a block's fit rows, and adds those that tune or calibrate to heldOut.
func (s *splitter) divide(block []datasets.Example, heldOut *[roleCount][]datasets.Example) []datasets.Example {
	const measuredRows = 2000
	splitter := tokenize.Splitter{Punctuation: true}
	fit := block[:0]
	for _, example := range block {
		number := example.Unit
		example.Unit = s.units.Rows[number].Unit
		role := s.roles.of(example.Unit)
		if s.split.Folds > 0 {
			role = Fit
			s.assignFold(&example, heldOut)
		}
		switch {
		case role == Fit:
			fit = append(fit, example)
			if len(s.about.Lengths) < measuredRows {
				s.about.Lengths = append(s.about.Lengths, len(splitter.Split(example.Text, 0)))
			}
		case example.Chosen:
			s.setAside++
		case role == Calibration && s.inherited != nil && s.inherited[number]:
			s.learnedByParent++
		case len(heldOut[role]) < heldOutCap(role, len(s.about.Task.Classes)):
			heldOut[role] = append(heldOut[role], snapshots.Detached(example))
		}
	}
	s.split.Rows.Fit += len(fit)
	return fit
}

// assignFold gives an example its fold, unless it only fits.
func (s *splitter) assignFold(example *datasets.Example, heldOut *[roleCount][]datasets.Example) {
	unit := example.Unit
	if s.roles.mustFit[unit] {
		example.FitOnly, example.Chosen = true, false // It is set aside with no fold.
		return
	}
	if example.Unit = inFold(unit, s.roles.tenthOf(unit)*s.split.Folds/tenths); example.Chosen {
		return
	}
	heldOut[Tuning] = append(heldOut[Tuning], *example)
	if !s.in.ByTime || s.roles.momentOf(unit).compare(s.newest) >= 0 {
		heldOut[Calibration] = append(heldOut[Calibration], *example)
	}
}

func (s *splitter) findPeriod(calibration []datasets.Example) {
	period, rows := &s.split.Period, 0
	if s.in.ByTime && len(calibration) > 0 {
		period.Since = slices.MinFunc(calibration, func(a, b datasets.Example) int { return cmp.Compare(a.Time, b.Time) }).Time
	}
	for _, row := range s.units.Rows {
		rows += int(metrics.Indicator(!row.FitOnly && period.holds(row.Time)))
	}
	period.Share = float64(len(calibration)) / float64(max(rows, 1))
}

func (s *splitter) describe() {
	tokens := 0
	for _, length := range s.about.Lengths {
		tokens += length
	}
	rows := s.split.Rows
	s.split.Profile = family.Profile{
		Rows: rows.Fit, Classes: len(s.about.Task.Classes), MultiLabel: s.about.Task.MultiLabel,
		MeanTokens: float64(tokens) / float64(max(len(s.about.Lengths), 1)), CrossFitted: s.split.Folds > 0,
		Unjudged: rows.Tuning == 0,
	}
	if s.learnedByParent > 0 {
		s.about.Notes = append(s.about.Notes,
			fmt.Sprintf("%d rows could not calibrate, because the model of --from learned from them.", s.learnedByParent))
	}
	if s.split.FoldsAfresh {
		s.about.Notes = append(s.about.Notes,
			"The model of --from learned from most of these rows, so they were judged by models that did not start from it.")
	}
	if s.setAside > 0 {
		s.about.Notes = append(s.about.Notes,
			fmt.Sprintf("%d answers did not train, because held-out rows have their text or group.", s.setAside))
	}
	if unused := s.labelCounts.Rows - rows.Fit - rows.Tuning - rows.Calibration - s.learnedByParent - s.setAside; unused > 0 {
		s.about.Notes = append(s.about.Notes, fmt.Sprintf("%d held-out rows were not needed: tuning and calibration had enough.", unused))
	}
}

package train

import (
	"context"
	"fmt"
	"io"
	"maps"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/sweep"
	"github.com/sluiceml/sluice/models/tokenize"
)

const splitVersion = 1

// splitPasses find the classes, the units that must be fitted and the rare classes, then deal and sort the piles.
const splitPasses = 5

// SplitInput says what to split.
type SplitInput struct {
	Snapshot store.Ref         `json:"snapshot"`
	Codebook store.Ref         `json:"codebook,omitempty"`
	Parent   store.Ref         `json:"parent,omitempty"` // the classifier to fine-tune, whose rows must not calibrate
	Labels   classifier.Labels `json:"labels"`
	Options  int               `json:"options,omitempty"` // how many option columns there are
	ByTime   bool              `json:"by_time,omitempty"`
}

// Split is a snapshot's rows, shuffled and sorted into their roles.
type Split struct {
	Name    store.Ref     `json:"name"`
	Rows    Rows          `json:"rows"`
	Options int           `json:"options,omitempty"`
	Profile sweep.Profile `json:"profile"`
}

// Rows counts the rows in each role.
type Rows struct {
	Fit         int `json:"fit"`
	Tuning      int `json:"tuning"`
	Calibration int `json:"calibration"`
}

func (s Split) fit() store.Ref         { return s.Name.With(".fit") }
func (s Split) tuning() store.Ref      { return s.Name.With(".tuning") }
func (s Split) calibration() store.Ref { return s.Name.With(".calibration") }
func (s Split) about() store.Ref       { return s.Name.With(".about") }

// about is the part of a split that is too large for a workflow's history.
type about struct {
	Task         calibrate.Task    `json:"task"`
	Descriptions map[string]string `json:"descriptions,omitempty"`
	Lengths      []int             `json:"lengths"` // the token counts of a sample of fit rows
	Notes        []string          `json:"notes,omitempty"`
}

func (s Split) loadAbout(ctx context.Context, env steps.Env) (about, error) {
	return store.JSON[about](ctx, env.Store, s.about())
}

// heldOutCap returns how many tuning or calibration rows are used, so that their probabilities fit in memory.
// Rows past it are left unused rather than fitted, so that they stay held out in later versions.
func heldOutCap(role Role, classes int) int {
	const mostCells, fewestRows, mostTuning, mostCalibration = 8_000_000, 2000, 10_000, 30_000
	most := mostTuning
	if role == Calibration {
		most = mostCalibration
	}
	return min(max(mostCells/classes, fewestRows), most)
}

// SplitRows finds the classes, gives each row its role, and shuffles the rows.
func SplitRows(ctx context.Context, env steps.Env, in SplitInput) (Split, error) {
	name := store.Name("split", splitVersion, in)
	return store.Once(ctx, env.Store, name, func() (Split, error) {
		s := &splitter{in: in, env: env, census: newCensus(in.Labels), split: Split{Name: name, Options: in.Options}}
		s.passes = passes{host: env.Host, count: splitPasses}
		var err error
		if s.inherited, err = learnedBy(ctx, env, in.Parent); err != nil {
			return Split{}, err
		}
		if err := s.count(ctx); err != nil {
			return Split{}, err
		}
		if err := s.write(ctx); err != nil {
			return Split{}, err
		}
		return s.split, store.PutJSON(ctx, env.Store, s.split.about(), s.about)
	})
}

type splitter struct {
	in        SplitInput
	env       steps.Env
	census    *census
	described []datasets.Example // from the codebook
	inherited classifier.Learned // what the parent learned from
	spoiled   int                // rows that would calibrate, but for that
	bytes     int64
	places    placer
	passes    passes
	split     Split
	about     about
}

// count finds the classes, and the rows that repeat.
func (s *splitter) count(ctx context.Context) error {
	var hashes []uint64
	add := func(example *datasets.Example) error {
		s.bytes, hashes = s.bytes+int64(example.Bytes()), append(hashes, contentHash(example))
		return s.census.add(example.Labels)
	}
	if err := walk(ctx, s.env, s.in.Snapshot, s.passes.next(), add); err != nil {
		return err
	}
	if s.in.Codebook != "" {
		book, err := store.JSON[codebook](ctx, s.env.Store, s.in.Codebook)
		if err != nil {
			return err
		}
		s.described, s.about.Descriptions = book.examples(s.census, s.in.Options)
		for _, example := range s.described {
			if err := add(&example); err != nil {
				return err
			}
		}
	}
	s.places = newPlacer(hashes)
	s.about.Task, s.about.Notes = s.census.task(), s.census.notes()
	return s.census.check()
}

// scan visits the snapshot's rows and the codebook's.
func (s *splitter) scan(ctx context.Context, visit func(placed) error) error {
	places := maps.Clone(s.places)
	for _, example := range s.described {
		if err := visit(places.place(&example)); err != nil {
			return err
		}
	}
	return walk(ctx, s.env, s.in.Snapshot, s.passes.next(), func(example *datasets.Example) error { return visit(places.place(example)) })
}

func (s *splitter) write(ctx context.Context) error {
	roles, err := assignRoles(func(visit func(placed)) error {
		return s.scan(ctx, func(row placed) error {
			visit(row)
			return nil
		})
	}, s.census, s.in.ByTime)
	if err != nil {
		return err
	}
	folder, remove, err := s.env.Scratch()
	if err != nil {
		return err
	}
	defer remove()
	shuffled, err := newShuffler(folder, s.bytes)
	defer shuffled.close()
	if err != nil {
		return err
	}
	if err := s.scan(ctx, shuffled.add); err != nil {
		return err
	}

	var heldOut [roleCount][]datasets.Example
	err = putExamples(ctx, s.env, s.split.fit(), func(write func([]datasets.Example) error) error {
		return shuffled.each(ctx, s.passes.next(), func(block []datasets.Example) error { return write(s.deal(block, roles, &heldOut)) })
	})
	if err != nil {
		return err
	}
	s.split.Rows.Tuning, s.split.Rows.Calibration = len(heldOut[Tuning]), len(heldOut[Calibration])
	s.describe()
	for role, ref := range map[Role]store.Ref{Tuning: s.split.tuning(), Calibration: s.split.calibration()} {
		if err := putExamples(ctx, s.env, ref, func(write func([]datasets.Example) error) error { return write(heldOut[role]) }); err != nil {
			return err
		}
	}
	return nil
}

// deal returns a block's fit rows, and adds the others to heldOut.
func (s *splitter) deal(block []datasets.Example, roles *roles, heldOut *[roleCount][]datasets.Example) []datasets.Example {
	const measuredRows = 2000
	splitter := tokenize.Splitter{Punctuation: true}
	fit := block[:0]
	for _, example := range block {
		example.Time = 0
		if role := roles.of(example.Unit); role == Fit {
			fit = append(fit, example)
			if len(s.about.Lengths) < measuredRows {
				s.about.Lengths = append(s.about.Lengths, len(splitter.Split(example.Text, 0)))
			}
		} else if role == Calibration && s.isInherited(&example) {
			s.spoiled++
		} else if len(heldOut[role]) < heldOutCap(role, len(s.about.Task.Classes)) {
			heldOut[role] = append(heldOut[role], detached(example))
		}
	}
	s.split.Rows.Fit += len(fit)
	return fit
}

// isInherited also tries the text alone, since the parent may have had no option columns.
func (s *splitter) isInherited(example *datasets.Example) bool {
	if len(s.inherited) == 0 {
		return false
	}
	return s.inherited.Has(TextHash(example)) || len(example.Options) > 0 && s.inherited.Has(unitOf("", example.Text, nil))
}

func (s *splitter) describe() {
	tokens := 0
	for _, length := range s.about.Lengths {
		tokens += length
	}
	rows := s.split.Rows
	s.split.Profile = sweep.Profile{
		Rows: rows.Fit, Classes: len(s.about.Task.Classes), MultiLabel: s.about.Task.MultiLabel,
		MeanTokens: float64(tokens) / float64(max(len(s.about.Lengths), 1)),
	}
	if s.spoiled > 0 {
		s.about.Notes = append(s.about.Notes, fmt.Sprintf("%d held-out rows could not calibrate, because the model of --from learned from them.", s.spoiled))
	}
	if unused := s.census.rows - rows.Fit - rows.Tuning - rows.Calibration - s.spoiled; unused > 0 {
		s.about.Notes = append(s.about.Notes, fmt.Sprintf("%d held-out rows were not needed: tuning and calibration had enough.", unused))
	}
}

// putExamples publishes the blocks that fill writes.
func putExamples(ctx context.Context, env steps.Env, ref store.Ref, fill func(write func([]datasets.Example) error) error) error {
	return env.Store.Put(ctx, ref, func(w io.Writer) error {
		file, err := datasets.NewExampleWriter(w)
		if err != nil {
			return err
		}
		if err := fill(file.Write); err != nil {
			return err
		}
		return file.Close()
	})
}

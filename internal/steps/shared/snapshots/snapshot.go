package snapshots

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/text/anonymize"
)

const snapshotVersion = 3

// Input names the tables to read.
type Input struct {
	Data     datasets.Source   `json:"data"`
	FitOnly  []datasets.Source `json:"fit_only,omitempty"`
	Feedback job.Feedback      `json:"feedback,omitzero"` // with which Data may be left out
	Reading  Reading           `json:"reading"`
	// Unlabelled asks for the rows that nobody labelled too, on which the promotion check compares coverage.
	Unlabelled bool `json:"unlabelled,omitempty"`
	// Earlier is a classifier that was trained under other rules of anonymizing. The rows that it learned from can be
	// recognized only before they are anonymized, and are marked FitOnly.
	Earlier store.Ref `json:"earlier,omitempty"`
}

// Snapshot is the anonymized examples of a table, as they were at one moment.
type Snapshot struct {
	// Examples is named by its content, whatever the order of the rows.
	Examples   store.Ref            `json:"examples"`
	Rows       int                  `json:"rows"`
	Anonymized anonymize.Counts     `json:"anonymized,omitempty"`
	Unlabelled store.Ref            `json:"unlabelled,omitempty"` // if they were asked for, and there are any
	Dates      string               `json:"dated_by,omitempty"`   // the column that gave the examples their times, if the job names none
	Rewriting  classifier.Rewriting `json:"rewriting,omitzero"`
	Feedback   *FeedbackCounts      `json:"feedback,omitempty"`
	Notes      []string             `json:"notes,omitempty"`
}

// Take reads the tables once, anonymizing as it goes. Files that have been read this way before are not read again.
func Take(ctx context.Context, env steps.Env, in Input) (Snapshot, error) {
	preparer, err := in.Reading.Inputs.NewPreparer(steps.PseudonymKey())
	if err != nil {
		return Snapshot{}, err
	}
	sources := slices.Concat(in.tables(), in.Feedback.FeedbackSources())
	contents, err := fingerprints(ctx, env, sources)
	if err != nil {
		return Snapshot{}, err
	}
	name := store.Name("reading", snapshotVersion, []string{store.Digest(in), preparer.Fingerprint(), store.Digest(contents)})
	return store.Once(ctx, env.Store, name, func() (Snapshot, error) {
		snapshot, err := writeSnapshot(ctx, env, in, sources, preparer)
		if err != nil {
			return Snapshot{}, err
		}
		if after, err := fingerprints(ctx, env, sources); err != nil || !slices.Equal(contents, after) {
			return Snapshot{}, usererr.New("%s changed while it was being read", changed(sources, contents, after)).
				Then("run the command again once the file is complete")
		}
		return snapshot, nil
	})
}

// tables returns the sources that are no feedback.
func (in Input) tables() []datasets.Source {
	if in.Data.Path == "" {
		return nil
	}
	return append([]datasets.Source{in.Data}, in.FitOnly...)
}

func changed(sources []datasets.Source, before, after []string) datasets.Source {
	for i := range after {
		if before[i] != after[i] {
			return sources[i]
		}
	}
	return sources[0]
}

// fingerprints identifies the sources' contents. A query is new in every run, and the same in each of its attempts.
func fingerprints(ctx context.Context, env steps.Env, sources []datasets.Source) ([]string, error) {
	contents := slices.Repeat([]string{env.Run}, len(sources))
	for i, source := range sources {
		if source.IsLocal() {
			var err error
			if contents[i], err = datasets.Fingerprint(ctx, source); err != nil {
				return nil, err
			}
		}
	}
	return contents, nil
}

// gathered is examples in a spool, as their name is known only after the last one.
type gathered struct {
	Spool
	sums hashSums
	rows int
}

func (g *gathered) add(examples []datasets.Example, sums hashSums) error {
	g.rows, g.sums = g.rows+len(examples), hashSums{g.sums[0] + sums[0], g.sums[1] + sums[1]}
	return g.Add(examples)
}

// hashSums add up the hashes of rows, so that their order does not matter.
type hashSums [2]uint64

func sumHashes(examples []datasets.Example) (sums hashSums) {
	for i := range examples {
		hash := contentHash(&examples[i])
		sums[0], sums[1] = sums[0]+hash, sums[1]+Mix(hash)
	}
	return sums
}

// publish returns "" if there are no examples.
func (g *gathered) publish(ctx context.Context, env steps.Env) (store.Ref, error) {
	if err := g.finish(); err != nil || g.rows == 0 {
		return "", err
	}
	ref := store.Name("snapshot", snapshotVersion, append(g.sums[:], uint64(g.rows)))
	return ref, env.Store.Put(ctx, ref, func(out io.Writer) error {
		_, err := io.Copy(out, io.NewSectionReader(g.scratch, 0, 1<<62))
		return err
	})
}

type snapshotWriter struct {
	Snapshot
	in                   Input
	labelled, unlabelled gathered
	untagged             bool // the tables have a row to which no tag applies
	remarks              datasets.RowNotes
	options              OptionValues
}

func writeSnapshot(
	ctx context.Context, env steps.Env, in Input, sources []datasets.Source, preparer *classifier.Preparer,
) (Snapshot, error) {
	folder, remove, err := env.Scratch()
	if err != nil {
		return Snapshot{}, err
	}
	defer remove()
	empty := Snapshot{Anonymized: anonymize.Counts{}, Rewriting: in.Reading.Inputs.Rewriting()}
	w := snapshotWriter{Snapshot: empty, in: in, options: NewOptionValues(in.Reading.Inputs.Options)}
	err = errors.Join(w.labelled.Create(filepath.Join(folder, "labelled")), w.unlabelled.Create(filepath.Join(folder, "unlabelled")))
	defer w.labelled.Close()
	defer w.unlabelled.Close()
	for i := 0; i < len(in.tables()) && err == nil; i++ {
		err = w.add(ctx, env, sources[i], i > 0, preparer)
	}
	if err == nil && len(in.Feedback.FeedbackTables) > 0 {
		err = w.addFeedback(ctx, env, filepath.Join(folder, "feedback"), preparer)
	}
	if err != nil {
		return Snapshot{}, err
	}
	if w.Rows = w.labelled.rows; w.Rows == 0 && in.Data.Path != "" {
		return Snapshot{}, usererr.New("%s has no usable row: %s", sources[0], strings.Join(w.remarks.Lines(), "; ")).
			Then("check the column that --label names")
	}
	w.Notes = slices.Concat(w.Notes, w.remarks.Lines(), w.options.Notes(), preparer.Stripped.Notes(sources[0].String()))
	if w.Examples, err = w.labelled.publish(ctx, env); err == nil {
		w.Unlabelled, err = w.unlabelled.publish(ctx, env)
	}
	return w.Snapshot, err
}

// note keeps what there is to say of a batch, and refuses one whose options pass a limit.
func (w *snapshotWriter) note(source string, read readBatch) error {
	w.Anonymized.Merge(read.found)
	for _, r := range read.remarks {
		w.remarks.Add(source, r.what, r.row)
	}
	return w.options.add(read)
}

func (w *snapshotWriter) add(
	ctx context.Context, env steps.Env, source datasets.Source, fitOnly bool, preparer *classifier.Preparer,
) error {
	t, err := w.in.Reading.open(ctx, source, fitOnly)
	if err != nil {
		return err
	}
	defer t.Close()
	t.keepsUnlabelled = w.in.Unlabelled && !fitOnly
	if w.in.Earlier != "" {
		if t.earlier, err = store.Load(ctx, env.Store, w.in.Earlier, classifier.Load); err != nil {
			return err
		}
	}
	type hashed struct {
		readBatch
		sums, unlabelledSums hashSums
	}
	work := func(batch *datasets.Batch) (hashed, error) {
		read, err := t.read(batch, preparer)
		return hashed{read, sumHashes(read.examples), sumHashes(read.unlabelled)}, err
	}
	consume := func(read hashed) error {
		w.untagged = w.untagged || slices.ContainsFunc(read.examples, func(e datasets.Example) bool { return len(e.Labels) == 0 })
		return usererr.First(w.note(source.String(), read.readBatch),
			w.labelled.add(read.examples, read.sums), w.unlabelled.add(read.unlabelled, read.unlabelledSums))
	}
	w.Dates = cmp.Or(w.Dates, t.findDates())
	err = steps.MapBatches(ctx, env.Host, t.Reader, func() steps.Worker[hashed] { return work }, consume)
	w.Notes = append(w.Notes, t.Notes()...)
	return err
}

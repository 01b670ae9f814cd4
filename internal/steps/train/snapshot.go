package train

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/anonymize"
	"github.com/sluiceml/sluice/models/classifier"
)

const snapshotVersion = 3

// SnapshotInput names the tables to read.
type SnapshotInput struct {
	Data    datasets.Source   `json:"data"`
	FitOnly []datasets.Source `json:"fit_only,omitempty"`
	Reading Reading           `json:"reading"`
}

// Snapshot is the anonymized examples of a table, as they were at one moment.
type Snapshot struct {
	// Examples is named by its content, whatever the order of the rows.
	Examples   store.Ref        `json:"examples"`
	Rows       int              `json:"rows"`
	Anonymized anonymize.Counts `json:"anonymized,omitempty"`
	Dates      []string         `json:"dates,omitempty"` // columns that look like dates
	Notes      []string         `json:"notes,omitempty"`
}

// TakeSnapshot reads the tables once, anonymizing as it goes. Files that have been read this way before are not read again.
func TakeSnapshot(ctx context.Context, env steps.Env, in SnapshotInput) (Snapshot, error) {
	preparer, err := in.Reading.Inputs.NewPreparer(steps.PseudonymKey())
	if err != nil {
		return Snapshot{}, err
	}
	sources := append([]datasets.Source{in.Data}, in.FitOnly...)
	contents, err := fingerprints(ctx, env, sources)
	if err != nil {
		return Snapshot{}, err
	}
	name := store.Name("reading", snapshotVersion, []string{store.Digest(in), preparer.Fingerprint(), store.Digest(contents)})
	return store.Once(ctx, env.Store, name, func() (Snapshot, error) {
		snapshot, err := writeSnapshot(ctx, env, in.Reading, sources, preparer)
		if err != nil {
			return Snapshot{}, err
		}
		if after, err := fingerprints(ctx, env, sources); err != nil || !slices.Equal(contents, after) {
			return Snapshot{}, usererr.New("%s changed while it was being read", in.Data).Then("run the command again once the file is complete")
		}
		return snapshot, nil
	})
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

// snapshotWriter gathers examples in a scratch file, as their name is known only after the last one.
type snapshotWriter struct {
	Snapshot
	file    *datasets.ExampleWriter
	sums    [2]uint64 // of the rows' hashes, in which their order does not matter
	remarks datasets.RowNotes
	options optionValues
}

func writeSnapshot(ctx context.Context, env steps.Env, reading Reading, sources []datasets.Source, preparer *classifier.Preparer) (Snapshot, error) {
	folder, remove, err := env.Scratch()
	if err != nil {
		return Snapshot{}, err
	}
	defer remove()
	scratch, err := os.Create(filepath.Join(folder, "snapshot"))
	if err != nil {
		return Snapshot{}, err
	}
	defer scratch.Close()
	buffered := bufio.NewWriterSize(scratch, 1<<18)
	w := snapshotWriter{Snapshot: Snapshot{Anonymized: anonymize.Counts{}}, options: newOptionValues(reading.Inputs.Options)}
	if w.file, err = datasets.NewExampleWriter(buffered); err != nil {
		return Snapshot{}, err
	}
	for i, source := range sources {
		if err := w.add(ctx, env, reading, source, i > 0, preparer); err != nil {
			return Snapshot{}, err
		}
	}
	if w.Rows == 0 {
		return Snapshot{}, usererr.New("%s has no usable row: %s", sources[0], strings.Join(w.remarks.Lines(), "; ")).
			Then("check the column that --label names")
	}
	if err := errors.Join(w.file.Close(), buffered.Flush()); err != nil {
		return Snapshot{}, err
	}
	w.Notes = append(w.Notes, w.remarks.Lines()...)
	w.Examples = store.Name("snapshot", snapshotVersion, append(w.sums[:], uint64(w.Rows)))
	return w.Snapshot, env.Store.Put(ctx, w.Examples, func(out io.Writer) error {
		_, err := io.Copy(out, io.NewSectionReader(scratch, 0, 1<<62))
		return err
	})
}

func (w *snapshotWriter) add(ctx context.Context, env steps.Env, reading Reading, source datasets.Source, fitOnly bool, preparer *classifier.Preparer) error {
	t, err := reading.open(ctx, source, fitOnly)
	if err != nil {
		return err
	}
	defer t.Close()
	type hashed struct {
		readBatch
		sums [2]uint64
	}
	work := func(batch *datasets.Batch) (hashed, error) {
		read, err := t.read(batch, preparer)
		result := hashed{readBatch: read}
		for i := range read.examples {
			hash := contentHash(&read.examples[i])
			result.sums[0] += hash
			result.sums[1] += mix(hash)
		}
		return result, err
	}
	err = steps.MapBatches(ctx, env.Host, t.Reader, func() steps.Worker[hashed] { return work }, func(read hashed) error {
		if err := w.options.add(read.readBatch); err != nil {
			return err
		}
		if w.Rows == 0 && !fitOnly && reading.Time == "" {
			w.Dates = dateColumns(t.Reader)
		}
		w.Rows += len(read.examples)
		w.sums[0] += read.sums[0]
		w.sums[1] += read.sums[1]
		w.Anonymized.Merge(read.found)
		for _, r := range read.remarks {
			w.remarks.Add(source.String(), r.what, r.row)
		}
		return w.file.Write(read.examples)
	})
	w.Notes = append(w.Notes, t.Notes()...)
	return err
}

// dateColumns names the columns that --time would accept.
func dateColumns(table *datasets.Reader) []string {
	return steps.Pluck(table.TimeColumns(), func(column datasets.Column) string { return table.Columns()[column] })
}

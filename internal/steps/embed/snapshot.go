// Package embed holds the steps of the embed job: snapshot the text, train on it, export the vectors.
package embed

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/text/anonymize"
	"github.com/sluiceml/sluice/models/text/cleantext"
)

const corpusVersion = 1

// Corpus is stored text: cleaned, anonymized, one document a line.
type Corpus struct {
	Ref        store.Ref        `json:"ref"`
	Documents  int64            `json:"documents"`
	Anonymized anonymize.Counts `json:"anonymized"`
	Notes      []string         `json:"notes,omitempty"`
}

// Check refuses a job whose key, columns or output are wrong.
func Check(ctx context.Context, _ steps.Env, spec job.Embed) error {
	if err := destination(spec).Check(); err != nil {
		return err
	}
	s, err := open(ctx, spec)
	if err != nil {
		return err
	}
	return s.table.Close()
}

// Snapshot reads the source once, and stores its text under the name of its content.
func Snapshot(ctx context.Context, env steps.Env, spec job.Embed) (Corpus, error) {
	s, err := open(ctx, spec)
	if err != nil {
		return Corpus{}, err
	}
	defer s.table.Close()
	folder, remove, err := env.Scratch()
	if err != nil {
		return Corpus{}, err
	}
	defer remove()
	file, err := os.Create(filepath.Join(folder, "corpus"))
	if err != nil {
		return Corpus{}, err
	}
	defer file.Close()

	corpus, digest := Corpus{Anonymized: anonymize.Counts{}}, sha256.New()
	newWorker := func() steps.Worker[documents] { return s.prepare }
	err = steps.MapBatches(ctx, env.Host, s.table, newWorker, func(batch documents) error {
		corpus.Documents += batch.count
		corpus.Anonymized.Merge(batch.anonymized)
		_, err := io.MultiWriter(file, digest).Write(batch.lines)
		return err
	})
	if err != nil {
		return Corpus{}, err
	}
	corpus.Ref, corpus.Notes = corpusName(digest), append(s.table.Notes(), s.stripped.Notes(spec.Data.String())...)
	return corpus, env.Store.Put(ctx, corpus.Ref, func(w io.Writer) error {
		_, err := io.Copy(w, fromStart(file))
		return err
	})
}

func corpusName(digest hash.Hash) store.Ref {
	return store.Name("corpus", corpusVersion, hex.EncodeToString(digest.Sum(nil)))
}

// checkCorpus refuses a stored corpus that no longer has the content after which it is named.
func checkCorpus(file *os.File, ref store.Ref) error {
	digest := sha256.New()
	if _, err := io.Copy(digest, fromStart(file)); err != nil || corpusName(digest) == ref {
		return err
	}
	return store.Refuse(file.Name(), bundle.ErrCorrupt)
}

func fromStart(file *os.File) io.Reader { return io.NewSectionReader(file, 0, 1<<62) }

type source struct {
	anonymizer *anonymize.Anonymizer
	table      *datasets.Reader
	columns    []datasets.Column
	stripped   cleantext.Tally
}

func open(ctx context.Context, spec job.Embed) (*source, error) {
	anonymizer, err := anonymize.New(spec.Anonymize, steps.PseudonymKey())
	if err != nil {
		return nil, err
	}
	table, err := datasets.Open(ctx, spec.Data, datasets.Named(spec.Text...))
	if err != nil {
		return nil, err
	}
	names := spec.Text
	if len(names) == 0 {
		if names = table.Columns(); len(names) > 1 {
			names = []string{"text"}
		}
	}
	found, err := steps.TextColumns(table, names)
	if err != nil {
		return nil, errors.Join(err, table.Close())
	}
	return &source{anonymizer: anonymizer, table: table, columns: found}, nil
}

type documents struct {
	lines      []byte
	count      int64
	anonymized anonymize.Counts
}

// prepare makes each row that is not blank one document, so that a word in its subject and its body counts for one row.
func (s *source) prepare(batch *datasets.Batch) (documents, error) {
	out := documents{anonymized: anonymize.Counts{}}
	cellsOf := columns.ByRow(batch, s.columns)
	for row := range batch.Len() {
		cells, start := cellsOf(row), len(out.lines)
		for _, cell := range cells {
			text, spans := s.anonymizer.Rewrite(s.stripped.Strip(cell, cells...))
			if strings.TrimSpace(text) != "" {
				out.lines = append(append(out.lines, strings.ReplaceAll(text, "\n", " ")...), ' ')
				out.anonymized.Add(spans)
			}
		}
		if len(out.lines) > start {
			out.lines[len(out.lines)-1] = '\n'
			out.count++
		}
	}
	return out, nil
}

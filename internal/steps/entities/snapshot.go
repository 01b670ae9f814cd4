package entities

import (
	"cmp"
	"context"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/entities"
	"github.com/sluiceml/sluice/models/text/tokenize"
	"github.com/sluiceml/sluice/models/vectors"
)

const (
	snapshotVersion = 1
	heldOutOneIn    = 10
)

// Snapshot is the stored examples of a job. They are not anonymized: a tagger must see names.
type Snapshot struct {
	Fit     store.Ref `json:"fit"`
	HeldOut store.Ref `json:"held_out"`
	Rows    Rows      `json:"rows"`
	Notes   []string  `json:"notes,omitempty"`
}

// Rows counts texts by their role.
type Rows struct {
	Fit     int `json:"fit"`
	HeldOut int `json:"held_out"`
}

// CheckTrain finds a file that is missing or is not of spans.
func CheckTrain(ctx context.Context, _ steps.Env, spec job.EntitiesTrain) error {
	c := spans.NewCollector(spec.Text, "", nil)
	c.Limit = spans.CheckedExamples
	if err := c.Read(ctx, spec.Data...); err != nil {
		return err
	}
	_, err := readVectors(spec.Vectors, spans.CheckedExamples)
	return err
}

func readTraining(ctx context.Context, spec job.EntitiesTrain) (*spans.Collector, error) {
	c := spans.NewCollector(spec.Text, "", nil)
	if err := c.Read(ctx, spec.Data...); err != nil {
		return nil, err
	}
	return c, entities.CheckTypes(entities.TypesOf(c.Examples))
}

// InspectTrain reads all the files, and returns what the user should know about them.
func InspectTrain(ctx context.Context, _ steps.Env, spec job.EntitiesTrain) ([]string, error) {
	c, err := readTraining(ctx, spec)
	if err != nil {
		return nil, err
	}
	return c.Notes(), nil
}

// TakeSnapshot reads the job's files, and stores their examples under names that do not depend on their order.
func TakeSnapshot(ctx context.Context, env steps.Env, spec job.EntitiesTrain) (Snapshot, error) {
	c, err := readTraining(ctx, spec)
	if err != nil {
		return Snapshot{}, err
	}
	slices.SortFunc(c.Examples, func(a, b entities.Example) int {
		if order := strings.Compare(a.Text, b.Text); order != 0 {
			return order
		}
		return cmp.Compare(a.Typed(), b.Typed())
	})
	fit, heldOut := split(c.Examples)
	snapshot := Snapshot{Rows: Rows{len(fit), len(heldOut)}, Notes: c.Notes()}
	if snapshot.Fit, err = putExamples(ctx, env, fit); err == nil {
		snapshot.HeldOut, err = putExamples(ctx, env, heldOut)
	}
	return snapshot, err
}

func putExamples(ctx context.Context, env steps.Env, examples []entities.Example) (store.Ref, error) {
	ref := store.Name("entities-examples", snapshotVersion, examples)
	return ref, store.PutJSON(ctx, env.Store, ref, examples)
}

// split holds out texts by a fixed hash, so that they stay held out from version to version, and copies stay together.
// A type that would have no text to learn from gets its texts.
func split(examples []entities.Example) (fit, heldOut []entities.Example) {
	var candidates []entities.Example
	for _, example := range examples {
		if crc32.ChecksumIEEE([]byte(tokenize.Normalize(example.Text)))%heldOutOneIn == 0 {
			candidates = append(candidates, example)
		} else {
			fit = append(fit, example)
		}
	}
	learned := countSpans(fit)
	for _, example := range candidates {
		if slices.ContainsFunc(example.Spans, func(span entities.Span) bool { return learned[span.Label] == 0 }) {
			fit = append(fit, example)
		} else {
			heldOut = append(heldOut, example)
		}
	}
	return fit, heldOut
}

// ImportVectors stores a file of word vectors in the form that models keep.
func ImportVectors(ctx context.Context, env steps.Env, path string) (store.Ref, error) {
	content, err := datasets.Fingerprint(ctx, datasets.Source{Path: path})
	if err != nil {
		return "", err
	}
	ref := store.Name("entities-vectors", snapshotVersion, []string{content, strconv.Itoa(vectors.Version)})
	return store.Once(ctx, env.Store, ref, func() (store.Ref, error) {
		vectors, err := readVectors(path, entities.MaxVectorWords)
		if err != nil {
			return "", err
		}
		return ref, env.Store.Save(ctx, ref, vectors.Save)
	})
}

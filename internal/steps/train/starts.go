package train

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family/catalog"
	"github.com/sluiceml/sluice/models/text/tokenize"
	"github.com/sluiceml/sluice/models/vectors"
	"github.com/sluiceml/sluice/models/word2vec"
)

const startsVersion = 1

// Word2VecInput names the text to learn word vectors from: the fit rows, and the corpus if there is one.
type Word2VecInput struct {
	Split  Split     `json:"split"`
	Corpus store.Ref `json:"corpus,omitempty"`
	Seed   uint64    `json:"seed"`
}

// PretrainWord2Vec learns word vectors. Held-out rows have no part in them.
func PretrainWord2Vec(ctx context.Context, env steps.Env, in Word2VecInput) (store.Ref, error) {
	const fitTokens = 20_000_000 // More of a large table would take longer than it is worth.
	ref := store.Name("word2vec", startsVersion, []string{store.Digest(in), fmt.Sprint(word2vec.Version)})
	return store.Once(ctx, env.Store, ref, func() (store.Ref, error) {
		config := word2vec.Default()
		config.Dim, config.MinCount, config.Seed, config.Deterministic = 128, 2, in.Seed, true
		corpus := func(yield func(string) error) error {
			rows := int(fitTokens / max(in.Split.Profile.MeanTokens, 1))
			err := snapshots.EachExample(ctx, env, in.Split.fit(), func(example *datasets.Example) error {
				if rows--; rows < 0 {
					return snapshots.ErrEnough
				}
				return yield(example.Text)
			})
			if err != nil || in.Corpus == "" {
				return err
			}
			return snapshots.EachExample(ctx, env, in.Corpus, func(example *datasets.Example) error { return yield(example.Text) })
		}
		table, err := word2vec.Train(ctx, config, corpus, env.Host)
		if err != nil {
			return "", err
		}
		return ref, env.Store.Save(ctx, ref, table.Save)
	})
}

// VectorsInput names the user's file of word vectors.
type VectorsInput struct {
	Path  string `json:"path"`
	Split Split  `json:"split"`
}

// Of a file of word vectors, the first vectorsRead words are read. The first vectorsKept of those are kept, so that
// words that training never saw have a meaning, and of the others the ones in the fit rows.
const (
	vectorsRead = 1_000_000
	vectorsKept = 100_000
)

// ImportVectors stores the part of the user's word vectors that the model can use.
func ImportVectors(ctx context.Context, env steps.Env, in VectorsInput) (store.Ref, error) {
	content, err := datasets.Fingerprint(ctx, datasets.Source{Path: in.Path})
	if err != nil {
		return "", err
	}
	ref := store.Name("vectors", startsVersion, []string{content, string(in.Split.Name), fmt.Sprint(vectors.Version)})
	return store.Once(ctx, env.Store, ref, func() (store.Ref, error) {
		all, err := steps.ReadVectors(in.Path, vectorsRead)
		if err != nil {
			return "", err
		}
		var splitter tokenize.Splitter
		counter := tokenize.Counter{Cap: vectorsRead}
		err = snapshots.EachExample(ctx, env, in.Split.fit(), func(example *datasets.Example) error {
			for _, token := range splitter.Split(example.Text, 0) {
				counter.Add(token.Text, 1)
			}
			return nil
		})
		if err != nil {
			return "", err
		}
		seen, _ := counter.Vocabulary(1, 0)
		kept := &vectors.Table{Dim: all.Dim}
		for i, word := range all.Words {
			if i < vectorsKept || seen.Index([]byte(word)) >= 0 {
				kept.Words, kept.Values = append(kept.Words, word), append(kept.Values, all.Row(i)...)
			}
		}
		return ref, env.Store.Save(ctx, ref, kept.Save)
	})
}

// Parent is an earlier classifier, pinned to one version and in the store.
type Parent struct {
	ID      string            `json:"id"`
	Model   store.Ref         `json:"model"`
	Recipes []catalog.Recipe  `json:"recipes"`
	Reading snapshots.Reading `json:"reading"`
	// Earlier is Model again, if it was trained under other rules of anonymizing.
	Earlier store.Ref `json:"earlier,omitempty"`
}

// FindParent pins the classifier that a user named. An exported file is copied into the store, for all workers to see.
func FindParent(ctx context.Context, env steps.Env, name string) (Parent, error) {
	opened, err := scoring.Open(ctx, env, name)
	if err != nil {
		return Parent{}, err
	}
	model := opened.Model
	reading := snapshots.Reading{Inputs: model.Inputs, Labels: model.Labels, Group: groupOf(opened)}
	parent := Parent{ID: opened.ID, Model: opened.Version.Model, Reading: reading}
	for _, member := range byWeight(model) {
		parent.Recipes = append(parent.Recipes, member.Recipe)
	}
	if parent.Model == "" {
		if parent.Model, err = importModel(ctx, env, name, model); err != nil {
			return Parent{}, err
		}
	}
	if model.NewRecognizer() != nil {
		parent.Earlier = parent.Model
	}
	return parent, nil
}

func importModel(ctx context.Context, env steps.Env, path string, model *classifier.Classifier) (store.Ref, error) {
	content, err := datasets.Fingerprint(ctx, datasets.Source{Path: path})
	if err != nil {
		return "", err
	}
	ref := store.Name("imported", startsVersion, content)
	return ref, env.Store.Save(ctx, ref, model.Save)
}

// groupOf returns a classifier's group column. Before format 3, only the job of a registered version recorded it.
func groupOf(opened scoring.Model) string {
	var made struct{ Group string }
	_ = json.Unmarshal(opened.Version.Lineage.Job, &made) // An exported file has no job.
	return cmp.Or(opened.Model.Group, made.Group)
}

// byWeight returns a classifier's members, the weightiest first.
func byWeight(model *classifier.Classifier) []classifier.Member {
	weights := map[string]float32{}
	for place, member := range model.Text.Members {
		weights[member.Name] = model.Text.Vote.Members[place].Weight
	}
	return slices.SortedStableFunc(slices.Values(model.Text.Members), func(a, b classifier.Member) int {
		return cmp.Compare(weights[b.Name], weights[a.Name])
	})
}

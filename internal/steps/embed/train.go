package embed

import (
	"bufio"
	"context"
	"math"
	"os"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/word2vec"
)

// TrainInput names a stored corpus, and how to learn from it.
type TrainInput struct {
	Corpus store.Ref       `json:"corpus"`
	Config word2vec.Config `json:"config"`
}

// Vectors is a stored table of word vectors.
type Vectors struct {
	Ref   store.Ref `json:"ref"`
	Words int       `json:"words"`
}

// Train learns the vectors, unless an earlier run has.
func Train(ctx context.Context, env steps.Env, in TrainInput) (Vectors, error) {
	ref := store.Name("word-vectors", word2vec.Version, in)
	return store.Once(ctx, env.Store, ref, func() (Vectors, error) {
		file, err := env.Store.Open(ctx, in.Corpus)
		if err != nil {
			return Vectors{}, err
		}
		defer file.Close()
		if err := checkCorpus(file, in.Corpus); err != nil {
			return Vectors{}, err
		}
		table, err := word2vec.Train(ctx, in.Config, lines(file), env.Host)
		if err != nil {
			return Vectors{}, err
		}
		if len(table.Words) == 0 {
			return Vectors{}, usererr.New("no word occurs %d times or more and in %d rows or more, so there is nothing to learn",
				in.Config.MinCount, in.Config.MinRows).
				Then("give more text, or keep rarer words with --set min_count=1 --set min_rows=1")
		}
		return Vectors{Ref: ref, Words: len(table.Words)}, env.Store.Save(ctx, ref, table.Save)
	})
}

func lines(file *os.File) word2vec.Corpus {
	return func(yield func(string) error) error {
		scanner := bufio.NewScanner(fromStart(file))
		scanner.Buffer(make([]byte, 1<<18), math.MaxInt)
		for scanner.Scan() {
			if err := yield(scanner.Text()); err != nil {
				return err
			}
		}
		return scanner.Err()
	}
}

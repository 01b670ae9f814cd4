package word2vec

import (
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/vectors"
)

// Version changes whenever the same corpus and Config may give other vectors.
const Version = 3

// defaultMinRows keeps out what one or two people wrote, which may be a secret or a name that the anonymizer missed.
const defaultMinRows = 3

// The two models.
const (
	SkipGram = "skipgram" // each neighbour predicts the word
	CBOW     = "cbow"     // the mean of the neighbours predicts the word: faster, and weaker on rare words
)

// Config is how to train. Start from Default.
type Config struct {
	Model        string  `json:"model"`
	Dim          int     `json:"dim"`
	Window       int     `json:"window"`    // the most neighbours on each side
	Negatives    int     `json:"negatives"` // noise words for each word
	MinCount     int     `json:"min_count"` // rarer words are dropped
	MinRows      int     `json:"min_rows"`  // so are words that fewer documents have; 0 stands for the default
	MaxWords     int     `json:"max_words"` // only so many of the commonest words are kept
	Sample       float64 `json:"sample"`    // words above this share of the corpus are thinned out; 0 keeps all
	Epochs       int     `json:"epochs"`
	LearningRate float64 `json:"learning_rate"` // at the start; it falls in a straight line
	Seed         uint64  `json:"seed"`
	// Deterministic trains on one core, so that the result depends on nothing but the corpus and this Config.
	// Otherwise all cores update the same vectors without locks, and runs on several cores differ slightly.
	Deterministic bool `json:"deterministic"`
}

// Default returns gensim's usual settings with the skip-gram model, but fastText's learning rate, which is twice
// gensim's and learns more from five passes over a few million words.
func Default() Config {
	return Config{
		Model: SkipGram, Dim: 100, Window: 5, Negatives: 5, MinCount: 5, MinRows: defaultMinRows, MaxWords: 1_000_000,
		Sample: 1e-3, Epochs: 5, LearningRate: 0.05, Seed: 1,
	}
}

// Check reports the first setting that is out of range.
func (c Config) Check() error {
	return usererr.First(
		usererr.OneOf("word2vec's model", []string{SkipGram, CBOW}, c.Model),
		usererr.Between("word2vec's dim", c.Dim, 1, vectors.MaxDim),
		usererr.Between("word2vec's window", c.Window, 1, 100),
		usererr.Between("word2vec's negatives", c.Negatives, 1, 100),
		usererr.Between("word2vec's min_count", c.MinCount, 1, 1e9),
		usererr.Between("word2vec's min_rows", c.MinRows, 0, 1e9),
		usererr.Between("word2vec's max_words", c.MaxWords, 1, 1e7),
		usererr.Between("word2vec's sample", c.Sample, 0, 1),
		usererr.Between("word2vec's epochs", c.Epochs, 1, 10_000),
		usererr.Between("word2vec's learning_rate", c.LearningRate, 0.0001, 1),
	)
}

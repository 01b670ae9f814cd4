// Package neural is the family of text networks: a convolutional one (Kim, "Convolutional Neural Networks for Sentence
// Classification", 2014), an LSTM and a bidirectional LSTM.
//
// We depart from the papers in these ways: a token's embedding adds those of its character n-grams (Bojanowski et al.
// 2017); batch normalization follows the pooling; rows are never padded to a common length; and the adversarial step
// (Miyato et al. 2017) moves each distinct token of a batch, rather than each occurrence.
package neural

import (
	"github.com/sluiceml/sluice/internal/usererr"
)

// The architectures.
const (
	CNN    = "cnn"
	BiLSTM = "bilstm"
	LSTM   = "lstm"
)

// Config is a network's shape and how to train it. Start from Default or Reference.
type Config struct {
	Architecture string `json:"architecture"`
	Embedding    int    `json:"embedding"`   // values per token; word vectors with more raise it
	Subwords     bool   `json:"subwords"`    // add character n-grams, and pairs of Han characters
	Punctuation  bool   `json:"punctuation"` // keep marks and emoji as tokens
	MaxTokens    int    `json:"max_tokens"`  // read this many tokens of a text
	Widths       []int  `json:"widths"`      // CNN: tokens under each kind of filter
	Filters      int    `json:"filters"`     // CNN: filters of each width
	Hidden       int    `json:"hidden"`      // LSTMs: units per direction
	Pooling      string `json:"pooling"`     // LSTMs: "last", "max" or "max_mean"; a CNN always takes the maximum
	Dense        int    `json:"dense"`       // units of a layer before the output; 0 for none

	Dropout        float64 `json:"dropout"`       // before the output
	InputDropout   float64 `json:"input_dropout"` // on the embeddings, before the convolution or recurrence
	WordDropout    float64 `json:"word_dropout"`  // share of tokens blanked
	LabelSmoothing float64 `json:"label_smoothing"`
	Adversarial    float64 `json:"adversarial"` // size of the perturbation relative to the embeddings; 0 halves the cost
	Optimizer      string  `json:"optimizer"`   // "adam", "rmsprop" or "sgd"
	LearningRate   float64 `json:"learning_rate"`
	Clip           float64 `json:"clip"` // largest norm of a step's gradient; 0 for no limit
	BatchSize      int     `json:"batch_size"`
	Epochs         int     `json:"epochs"`
}

// Default returns the most accurate settings known for an architecture.
func Default(architecture string) Config {
	c := Config{
		Architecture: architecture, Embedding: 128, Subwords: true, Punctuation: true, MaxTokens: 256,
		Widths: []int{1, 2, 3}, Filters: 128, Hidden: 128, Pooling: "max",
		Dropout: 0.5, WordDropout: 0.1, LabelSmoothing: 0.1, Adversarial: 0.1,
		Optimizer: "adam", LearningRate: 2e-3, BatchSize: 64, Epochs: 8,
	}
	if architecture != CNN {
		c.Pooling, c.Clip, c.Epochs, c.LearningRate, c.Adversarial = "max_mean", 5, 6, 6e-3, 0.2
	}
	return c
}

// Reference returns the textbook network, for comparison with other engines.
func Reference(architecture string) Config {
	c := Config{
		Architecture: architecture, Embedding: 128, MaxTokens: 256,
		Widths: []int{3, 5}, Filters: 128, Hidden: 128, Pooling: "max", Dense: 256,
		Dropout: 0.5, Optimizer: "adam", LearningRate: 1e-3, BatchSize: 64, Epochs: 15,
	}
	if architecture != CNN {
		c.Pooling, c.Clip, c.Dense = "last", 5, 0
	}
	return c
}

// Validate returns a usererr.Error for the first setting that is out of range.
func (c Config) Validate() error {
	checks := []error{
		usererr.OneOf("the network's architecture", []string{CNN, BiLSTM, LSTM}, c.Architecture),
		usererr.OneOf("the network's optimizer", []string{"adam", "rmsprop", "sgd"}, c.Optimizer),
		usererr.Between("the network's embedding", c.Embedding, 1, maxEmbedding),
		usererr.Between("the network's max_tokens", c.MaxTokens, 1, 16384),
		usererr.Between("the network's dense", c.Dense, 0, 4096),
		usererr.Between("the network's dropout", c.Dropout, 0, 0.95),
		usererr.Between("the network's input_dropout", c.InputDropout, 0, 0.95),
		usererr.Between("the network's word_dropout", c.WordDropout, 0, 0.95),
		usererr.Between("the network's label_smoothing", c.LabelSmoothing, 0, 0.95),
		usererr.Between("the network's adversarial", c.Adversarial, 0, 10),
		usererr.Between("the network's learning_rate", c.LearningRate, 1e-9, 1e9),
		usererr.Between("the network's clip", c.Clip, 0, 1e9),
		usererr.Between("the network's batch_size", c.BatchSize, 2, 4096),
		usererr.Between("the network's epochs", c.Epochs, 1, 100000),
	}
	if c.Architecture == CNN {
		checks = append(checks, usererr.Between("the network's filters", c.Filters, 1, 1024),
			usererr.Between("the network's number of widths", len(c.Widths), 1, 8))
		for _, width := range c.Widths {
			checks = append(checks, usererr.Between("one of the network's widths", width, 1, 16))
		}
	} else {
		checks = append(checks, usererr.Between("the network's hidden", c.Hidden, 1, 1024),
			usererr.OneOf("the network's pooling", []string{"last", "max", "max_mean"}, c.Pooling))
	}
	return usererr.First(checks...)
}

const maxEmbedding = 1024

// Package pretrained is the family of classifiers that stand on a pretrained encoder.
//
// The usual model is a small head on the frozen encoder's vectors. It reads two of them: the text's own, and the mean of
// its tokens two thirds of the way up, which keeps sentiment and syntax that a sentence encoder's last layers drop.
// A fine-tuned model starts from a roughly fitted head and then trains the upper layers too, as in Kumar et al. 2022,
// "Fine-Tuning can Distort Pretrained Features". Both learn from the labels' names as well as from the rows.
package pretrained

import (
	"fmt"

	"github.com/sluiceml/sluice/internal/usererr"
)

// Config is the settings of one fit.
type Config struct {
	MaxTokens int     `json:"max_tokens"` // as the job's encoder reads them
	Middle    float64 `json:"middle"`     // the weight of the middle layer's vector, where the last layer's is 1
	Hidden    int     `json:"hidden"`     // units of the head's hidden layer; 0 for none
	Dropout   float64 `json:"dropout"`
	// SelfTrain moves each class's centre to the unlabelled rows around it, and learns from those rows too.
	SelfTrain bool `json:"self_train,omitempty"`

	// TunedLayers is how many upper layers are fine-tuned. The settings below it are those of fine-tuning.
	TunedLayers  int     `json:"tuned_layers,omitempty"`
	Epochs       int     `json:"epochs,omitempty"`
	LearningRate float64 `json:"learning_rate,omitempty"`
	BatchSize    int     `json:"batch_size,omitempty"`
}

// LinearHead returns the config of a plain and quick head, on which wrong labels have little effect.
func LinearHead() Config { return Config{Middle: 0.5, Dropout: 0.2} }

// Validate implements family.Config.
func (c Config) Validate() error {
	err := usererr.First(
		usererr.Between("search.tuned_layers", c.TunedLayers, 0, 48),
		usererr.Between("search.hidden", c.Hidden, 0, 4096),
		usererr.Between("search.dropout", c.Dropout, 0, 0.95),
		usererr.Between("middle", c.Middle, 0, 10),
	)
	if err != nil || c.TunedLayers == 0 {
		return err
	}
	return usererr.First(
		usererr.Between("middle", c.Middle, 0, 0),
		usererr.Between("epochs", c.Epochs, 1, 1_000_000),
		usererr.Between("search.learning_rate", c.LearningRate, 1e-9, 10),
		usererr.Between("search.batch_size", c.BatchSize, 1, 4096),
	)
}

// TokenLimit implements family.Config.
func (c Config) TokenLimit() int { return c.MaxTokens }

// String implements family.Config.
func (c Config) String() string {
	if c.TunedLayers > 0 {
		return fmt.Sprintf("%d layers fine-tuned, rate %g, batch %d, %d epochs", c.TunedLayers, c.LearningRate, c.BatchSize, c.Epochs)
	}
	description := fmt.Sprintf("frozen, middle layer %g, hidden %d, dropout %g", c.Middle, c.Hidden, c.Dropout)
	if c.SelfTrain {
		description += ", self-trained"
	}
	return description
}

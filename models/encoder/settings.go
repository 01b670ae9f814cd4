package encoder

import (
	"errors"
	"fmt"

	"github.com/sluiceml/sluice/internal/usererr"
)

// Pooling is how a text's vector is made from those of its tokens.
type Pooling string

// The poolings.
const (
	Mean       Pooling = "mean"
	FirstToken Pooling = "cls"
)

// minTokens leaves room for a word between the tokens that open and close a text.
const minTokens = 3

// Settings is the shape of an encoder, and how it reads a text.
type Settings struct {
	Layers        int     `json:"layers"`
	Hidden        int     `json:"hidden"`
	Heads         int     `json:"heads"`
	Inner         int     `json:"inner"` // the width of the feed-forward layers
	Vocabulary    int     `json:"vocabulary"`
	Positions     int     `json:"positions"`
	FirstPosition int     `json:"first_position"`    // unless it is 0, the one before is both the padding token and its position
	Buckets       int     `json:"buckets,omitempty"` // of MPNet's relative bias
	Epsilon       float32 `json:"epsilon"`

	MaxTokens int      `json:"max_tokens"` // the rest of a text is not read
	Pooling   Pooling  `json:"pooling"`
	LowerCase bool     `json:"lower_case,omitempty"` // before the tokenizer's own rules
	Prompt    string   `json:"prompt,omitempty"`     // put in front of each text
	Tags      []string `json:"tags,omitempty"`       // of a checkpoint that classifies tokens
}

func (s Settings) validate() error {
	err := usererr.First(
		usererr.Between("num_hidden_layers", s.Layers, 1, 48),
		usererr.Between("hidden_size", s.Hidden, 1, 4096),
		usererr.Between("num_attention_heads", s.Heads, 1, 64),
		usererr.Between("intermediate_size", s.Inner, 1, 16384),
		usererr.Between("vocab_size", s.Vocabulary, 1, 1<<22),
		usererr.Between("max_position_embeddings", s.Positions, minTokens, 16384),
		usererr.Between("pad_token_id", s.FirstPosition-1, -1, s.Positions-minTokens-1),
		usererr.Between("max_seq_length", s.MaxTokens, minTokens, s.Positions-s.FirstPosition),
		usererr.Between("layer_norm_eps", float64(s.Epsilon), 1e-20, 1),
		usererr.OneOf("pooling", []Pooling{Mean, FirstToken}, s.Pooling),
	)
	switch {
	case err != nil:
		return err
	case s.Hidden%s.Heads != 0:
		return fmt.Errorf("hidden_size, %d, is not a multiple of num_attention_heads, %d", s.Hidden, s.Heads)
	case s.Buckets != 0 && (s.Buckets < 4 || s.Buckets > 256):
		return errors.New("relative_attention_num_buckets must be between 4 and 256")
	}
	return nil
}

// LayerCost estimates the microseconds that one core takes for one token in one layer.
func (s Settings) LayerCost() float64 {
	const productsPerMicrosecond = 300_000
	return float64(s.Hidden*(4*s.Hidden+2*s.Inner)) / productsPerMicrosecond
}

// Package linear is the linear family: one-against-rest classifiers on TF-IDF word and character n-grams.
//
// It is fitted by dual coordinate descent (Hsieh et al. 2008, "A Dual Coordinate Descent Method for Large-scale
// Linear SVM"), with these departures:
//
//   - Sixteen classes are fitted at once, so that a feature's weights fill one cache line.
//   - A row is a weighted sum of its words, each a fixed vector of character n-grams, and its norm leaves out the
//     products of different words. A word's contribution to the scores can therefore be cached.
//   - The passes are few, so the result is the mean of the weights after each of the later ones.
//   - The weights of naive Bayes are added afterwards. The margins rest on a few hard rows; these count them all.
//   - Data too large for memory is read once, a chunk at a time. Each chunk pulls the weights from where the last one
//     left them, less hard as the rows run out.
package linear

import (
	"math"

	"github.com/sluiceml/sluice/internal/usererr"
)

// Loss is what a fit minimizes.
type Loss string

// The losses.
const (
	SVM      Loss = "svm" // squared hinge
	Logistic Loss = "logistic"
)

// Config is the recipe of a linear model. Start from Default: the zero value is not valid.
type Config struct {
	C         float64 `json:"c"` // above 0; smaller values regularize more
	Loss      Loss    `json:"loss"`
	WordGrams int     `json:"word_grams"`       // 1 to 3 tokens; from 2 on, scripts without spaces get 3 characters
	CharGrams int     `json:"char_grams"`       // the longest n-gram of characters inside a word, 2 to 8; 0 for none
	SkipGrams int     `json:"skip_grams"`       // 0 to 8: words with up to this many between them also count as a pair
	MaxTokens int     `json:"max_tokens"`       // read from the start of a text; 0 for all
	Lead      float64 `json:"lead"`             // 0 to 10: the extra weight of a text's first words
	Length    float64 `json:"length,omitempty"` // 0 to 10: the weight of a text's length, beside a word's 1
	Balance   float64 `json:"balance"`          // 0 to 1: how far a rare class's rows are weighted up towards equal totals
	Bayes     float64 `json:"bayes"`            // 0 to 10: the weight of naive Bayes; unused with tags, or data too large for memory
	Presence  bool    `json:"presence"`         // each feature is 0 or 1, in place of TF-IDF
}

// Default returns settings that suit most data.
func Default() Config {
	return Config{C: 1, Loss: SVM, WordGrams: 2, CharGrams: 5, SkipGrams: 2, MaxTokens: 2000, Length: 2, Balance: 0.25, Bayes: 0.5}
}

// BagOfWords returns the baseline: logistic regression on which words a text has.
func BagOfWords() Config {
	return Config{C: 2, Loss: Logistic, WordGrams: 1, MaxTokens: 2000, Presence: true}
}

// Validate names the first setting that is out of range.
func (c Config) Validate() error {
	checks := []error{
		usererr.Between("the linear model's c", c.C, 1e-6, 1e6),
		usererr.OneOf("the linear model's loss", []Loss{SVM, Logistic}, c.Loss),
		usererr.Between("the linear model's word_grams", c.WordGrams, 1, 3),
		usererr.Between("the linear model's skip_grams", c.SkipGrams, 0, 8),
		usererr.Between("the linear model's max_tokens", c.MaxTokens, 0, math.MaxInt),
		usererr.Between("the linear model's lead", c.Lead, 0, 10),
		usererr.Between("the linear model's length", c.Length, 0, 10),
		usererr.Between("the linear model's balance", c.Balance, 0, 1),
		usererr.Between("the linear model's bayes", c.Bayes, 0, 10),
	}
	if c.CharGrams != 0 {
		checks = append(checks, usererr.Between("the linear model's char_grams", c.CharGrams, shortestCharGram, 8))
	}
	return usererr.First(checks...)
}

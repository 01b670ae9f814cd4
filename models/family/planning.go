package family

import "github.com/sluiceml/sluice/models/encoder"

// Planning is all that a family's trials depend on, beside the seed's random numbers.
type Planning struct {
	Settings
	Profile   Profile
	Resources Resources
	Earlier   Config // of the family's weightiest member in a model to fine-tune, or nil
}

// Resources says what the job gives trials to start from.
type Resources struct {
	Vectors bool `json:"vectors,omitempty"`
	Corpus  bool `json:"corpus,omitempty"`
	// Encoder has no layers if the job has none. Unlabelled is how many of the corpus's rows it reads.
	Encoder    encoder.Settings `json:"encoder,omitzero"`
	Unlabelled int              `json:"unlabelled,omitempty"`
}

// Effort is how many models are tried.
type Effort string

// The efforts.
const (
	Quick    Effort = "quick"
	Standard Effort = "standard"
	Thorough Effort = "thorough"
)

// EncoderSeconds is how long one core may take to encode a table, when Sluice chooses the encoder.
func (e Effort) EncoderSeconds() float64 {
	return map[Effort]float64{Quick: 30, Standard: 120, Thorough: 600}[e]
}

// Preset names the recipe from which networks start.
type Preset string

// The presets.
const (
	Tuned     Preset = "tuned"
	Reference Preset = "reference" // the plain textbook networks, for comparing speed with other engines
)

// Settings is the user's say in the plan. Its keys are those of the job file.
type Settings struct {
	Effort    Effort `json:"effort"`
	Model     Name   `json:"model,omitempty"` // one model of this family, and no sweep
	Preset    Preset `json:"preset"`
	Epochs    int    `json:"epochs,omitempty"`     // 0 follows the size of the table
	MaxTokens int    `json:"max_tokens,omitempty"` // 0 leaves it to each family
	Optimizer string `json:"optimizer,omitempty"`
	Search    Space  `json:"search,omitzero"`
	Seed      uint64 `json:"seed"`
	Speed     int    `json:"speed,omitempty"` // the fewest rows that a core should score in a second; 0 for no limit
}

// Space lists the values that trials may take. An empty list leaves a setting to the sweep. The first trial of each
// family takes the first value of every list that is given.
type Space struct {
	Families     []Name    `json:"families,omitempty"`
	Start        []Start   `json:"start,omitempty"`
	LearningRate []float64 `json:"learning_rate,omitempty"`
	BatchSize    []int     `json:"batch_size,omitempty"`
	Dropout      []float64 `json:"dropout,omitempty"`
	Embedding    []int     `json:"embedding,omitempty"`
	Widths       [][]int   `json:"widths,omitempty"`
	Filters      []int     `json:"filters,omitempty"`
	Hidden       []int     `json:"hidden,omitempty"`
	C            []float64 `json:"c,omitempty"`
	TunedLayers  []int     `json:"tuned_layers,omitempty"`
}

// Start is what a fit begins from. It is empty in a family that has no choice.
type Start string

// The starts.
const (
	Random   Start = "random"
	Word2Vec Start = "word2vec" // learned from the fit rows, and the corpus if there is one
	Vectors  Start = "vectors"  // the user's file
	From     Start = "from"     // a member of an earlier model
)

// Profile is what the plan needs to know of the fit rows.
type Profile struct {
	Rows       int     `json:"rows"`
	Classes    int     `json:"classes"`
	MultiLabel bool    `json:"multi_label,omitempty"`
	MeanTokens float64 `json:"mean_tokens"`
	// CrossFitted says that each trial is fitted once for each of several folds, and judged on every row. One rung is then enough.
	CrossFitted bool `json:"cross_fitted,omitempty"`
	// Unjudged says that no row can be held out to choose between trials.
	Unjudged bool `json:"unjudged,omitempty"`
}

// EncoderTokens estimates the tokens that an encoder reads in the rows. It cuts words into pieces, and adds two of its own.
func (p Profile) EncoderTokens(limit int) float64 {
	return float64(p.Rows) * min(1.15*p.MeanTokens+2, float64(limit))
}

// HasLongTexts reports whether the texts are long enough to call for other settings.
func (p Profile) HasLongTexts() bool { return p.MeanTokens > 60 }

// IsLarge reports whether the table is too large to fit every trial on, or to hold in memory. Its trials then compete
// on samples, and only the winners see every row.
func (p Profile) IsLarge() bool {
	return p.Rows > LargeRows || float64(p.Rows)*p.MeanTokens > LargeTokens
}

// A table is large past either of these.
const (
	LargeRows   = 100_000
	LargeTokens = 5_000_000
)

package report

import (
	"github.com/sluiceml/sluice/models/metrics"
)

// Training is all that the report of a training run shows. Parts that are empty are left out.
type Training struct {
	Performance                 // on the calibration rows
	Test        *metrics.Result // on the extra test set

	Encoder   string // a sentence: what accuracy and speed the encoder bought
	Baselines []Baseline
	Members   []Member
	Metric    string  // what the scores of members and trials measure, such as "accuracy"
	VoteGain  float64 // of the vote over its best member, in Metric on the tuning rows
	Trials    []Trial

	FitRows, TuningRows, CalibrationRows int
	Folds                                int            // 0 unless the table was cross-fitted
	Facts                                Facts          // the source, its columns, the seed and so on
	Anonymized                           map[string]int // findings replaced, by kind
	Job                                  string         // the job file's text
}

// Baseline is a simple model's figures on the calibration rows.
type Baseline struct {
	Name    string
	Metrics metrics.Summary
}

// Member is one voter of the ensemble.
type Member struct {
	Name   string // its trial's
	Family string
	Weight float64
	Score  float64
}

// Trial is one fit of the sweep.
type Trial struct {
	Name     string
	Family   string
	Settings string
	Outcome  string    // such as "chosen", "dropped after 2 epochs" or "diverged"
	Score    float64   // on the tuning rows; 0 if it has none
	Losses   []float64 // training loss per epoch; finite
}

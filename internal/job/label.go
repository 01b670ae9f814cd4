package job

import (
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/crowd"
	"github.com/sluiceml/sluice/models/family"
)

const largestBatch, mostRounds = 100_000, 1000

// Label is the labelling loop: a training job, and a pool of rows that people can label for it.
type Label struct {
	Train
	Pool datasets.Source `json:"pool"`
	ID   string          `json:"id,omitempty"`  // the pool's column of ids; without it, rows go by number
	Gold datasets.Source `json:"gold,omitzero"` // by default, a sample of Data

	Batch   int     `json:"batch"`
	Sample  float64 `json:"sample"` // the share of each batch that is a random sample of the pool
	Spread  float64 `json:"spread"` // the least confident share of the pool from which the rest is drawn at random
	Goal    float64 `json:"goal"`   // the share of rows to automate; 0 for none
	Rounds  int     `json:"rounds"`
	Budget  int     `json:"budget"` // rows to ask about in all; 0 for no limit
	Plateau Plateau `json:"plateau"`

	Solo    bool          `json:"solo,omitempty"`
	Quality crowd.Quality `json:"quality"`
}

// Plateau stops a loop whose last Rounds rounds have gained, beyond doubt, less than Gain. 0 rounds never do.
type Plateau struct {
	Rounds int     `json:"rounds"`
	Gain   float64 `json:"gain"`
}

// Kind implements Spec.
func (*Label) Kind() string { return "label" }

// SetDefaults implements Spec.
func (l *Label) SetDefaults() {
	l.Train.SetDefaults()
	l.Effort = family.Quick // People wait for each round.
	l.Batch, l.Sample, l.Rounds = 1000, 0.5, 10
	l.Plateau, l.Quality = Plateau{Rounds: 2, Gain: 0.01}, crowd.DefaultQuality()
}

// Paths implements Spec.
func (l *Label) Paths() Paths {
	paths := l.Train.Paths()
	paths.Tables = append(paths.Tables, &l.Pool, &l.Gold)
	return paths
}

// Control returns the quality settings in force.
func (l *Label) Control() crowd.Quality {
	switch {
	case l.Solo:
		return l.Quality.Solo()
	case l.LacksGold():
		unchecked := l.Quality.WithoutGold()
		unchecked.Strict = true // Careless labellers stay, so two that agree are too often both wrong.
		return unchecked
	}
	return l.Quality
}

// LacksGold reports whether a crowd's job has no labelled rows to check the crowd on.
func (l *Label) LacksGold() bool { return !l.Solo && l.Data.Path == "" && l.Gold.Path == "" }

// Validate implements Spec.
func (l *Label) Validate() error {
	switch {
	case l.Labels != "" || len(l.Label) > 1:
		return usererr.New("labellers choose one label a row, so the loop takes neither tags nor a cascade").
			Then("name the finest label column alone")
	case l.Data.Path == "" && l.Codebook.Path == "":
		return usererr.New("there are no labels to start from").Then("give a labelled table, or the labels' names with --codebook")
	case l.Pool.Path == "":
		return usererr.New("there is no pool of rows to label").Then("name a table with --pool")
	case slices.ContainsFunc(l.Paths().Tables, (*datasets.Source).IsStdin):
		return usererr.New("a loop outlives the command, so it cannot read standard input").Then("save the table as a file")
	case !(l.Goal >= 0 && l.Goal < 1):
		return usererr.New("--goal is %v; it must be a share of the rows, below 1", l.Goal).Then("write 60%% as 0.6")
	case l.Budget < 0:
		return usererr.New("--budget is %d; it must be a number of rows, or 0 for no limit", l.Budget)
	case l.Plateau.Rounds < 0 || !(l.Plateau.Gain >= 0 && l.Plateau.Gain < 1):
		return usererr.New("plateau needs rounds of 0 or more, and a gain from 0 to 1")
	}
	return usererr.First(
		usererr.Between("--batch", l.Batch, 1, largestBatch), usererr.Between("--rounds", l.Rounds, 1, mostRounds),
		usererr.Between("--sample", l.Sample, 0, 1), usererr.Between("--spread", l.Spread, 0, 1),
		l.Train.Validate(), l.Quality.Check(),
	)
}

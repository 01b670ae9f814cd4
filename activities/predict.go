package activities

import "github.com/sluiceml/sluice/internal/steps/predict"

// The steps that apply a classifier to a table.
var (
	ScoreTable    = define("ScoreTable", AtFiles, predict.Predict)
	CutIntoShards = define("CutIntoShards", AtFiles, predict.Cut)
	ScoreShard    = define("ScoreShard", Compute, predict.ScoreShard)
	JoinShards    = define("JoinShards", AtFiles, predict.Join)
	DiscardShards = define("DiscardShards", Anywhere, predict.Discard)
	EvaluateTable = define("EvaluateTable", AtFiles, predict.Evaluate)
)

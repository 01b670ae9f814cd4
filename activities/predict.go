package activities

import "github.com/sluiceml/sluice/internal/steps/predict"

// The steps that apply a classifier to a table.
var (
	ScoreTable    = define("ScoreTable", AtFiles, predict.Predict)
	EvaluateTable = define("EvaluateTable", AtFiles, predict.Evaluate)
)

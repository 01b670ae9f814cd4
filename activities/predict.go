package activities

import (
	"github.com/sluiceml/sluice/internal/steps/evaluate"
	"github.com/sluiceml/sluice/internal/steps/predict"
)

// The steps that apply a classifier to a table.
var (
	Scoring       = defineSharded(predict.Job, "CutIntoShards", "ScoreShard", "JoinShards")
	EvaluateTable = define("EvaluateTable", AtFiles, evaluate.Evaluate)
	// ScoreTable is a step of the runs that an earlier release started and did not shard.
	ScoreTable = define("ScoreTable", AtFiles, predict.Predict)
)

package activities

import "github.com/sluiceml/sluice/internal/steps/label"

// AggregateAnswers is the one step of an aggregate job.
var AggregateAnswers = define("AggregateAnswers", AtFiles, label.Aggregate)

package activities

import "github.com/sluiceml/sluice/internal/steps/label"

// AggregateAnswers is the one step of an aggregate job.
var AggregateAnswers = define("AggregateAnswers", AtFiles, label.Aggregate)

// The steps of the labelling loop. A project lives in the home of the machine that has the job's files.
var (
	ResumeLabelling = define("ResumeLabelling", AtFiles, label.Resume)
	CreateLabelling = define("CreateLabelling", AtFiles, label.Create)
	ChooseRows      = define("ChooseRows", AtFiles, label.Choose)
	WaitForPeople   = define("WaitForPeople", Waiting, label.Wait)
	GatherLabels    = define("GatherLabels", AtFiles, label.Gather)
	CompareRounds   = define("CompareRounds", AtFiles, label.Compare)
	RecordRound     = define("RecordRound", AtFiles, label.Record)
	FinishLabelling = define("FinishLabelling", AtFiles, label.Finish)
)

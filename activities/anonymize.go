package activities

import "github.com/sluiceml/sluice/internal/steps/anonymize"

// The steps of the anonymize job.
var (
	Anonymizing = defineSharded(anonymize.Job, "CutForAnonymizing", "AnonymizeShards", "JoinAnonymized")
	// AnonymizeTable is the one step of a run that an earlier release started.
	AnonymizeTable = define("AnonymizeTable", AtFiles, anonymize.Job.Whole)
)

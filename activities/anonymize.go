package activities

import "github.com/sluiceml/sluice/internal/steps/anonymize"

// AnonymizeTable is the one step of the anonymize job.
var AnonymizeTable = define("AnonymizeTable", AtFiles, anonymize.Run)

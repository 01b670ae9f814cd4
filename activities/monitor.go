package activities

import "github.com/sluiceml/sluice/internal/steps/monitor"

// The steps of the monitor job.
var (
	WatchPredictions = define("WatchPredictions", AtFiles, monitor.Watch)
	PostAlerts       = define("PostAlerts", Anywhere, monitor.Post)
	NeedsRetraining  = define("NeedsRetraining", Anywhere, monitor.NeedsRetraining)
	RecordRetraining = define("RecordRetraining", Anywhere, monitor.RecordRetraining)
)

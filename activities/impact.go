package activities

import "github.com/sluiceml/sluice/internal/steps/impact"

// The steps of the impact job.
var (
	SnapshotConversations = define("SnapshotConversations", AtFiles, impact.Snapshot)
	AnalyzeImpact         = define("AnalyzeImpact", Compute, impact.Analyze)
	ExportImpact          = define("ExportImpact", AtFiles, impact.Export)
)

package activities

import "github.com/sluiceml/sluice/internal/steps/embed"

// The steps of the embed job.
var (
	SnapshotCorpus = define("SnapshotCorpus", AtFiles, embed.Snapshot)
	EmbedCorpus    = define("EmbedCorpus", Compute, embed.Train)
	ExportVectors  = define("ExportVectors", AtFiles, embed.Export)
)

package activities

import "github.com/sluiceml/sluice/internal/steps/entities"

// The steps that train, teach and apply entity models.
var (
	SnapshotSpans       = define("SnapshotSpans", AtFiles, entities.TakeSnapshot)
	ImportTaggerVectors = define("ImportTaggerVectors", AtFiles, entities.ImportVectors)
	FitTagger           = define("FitTagger", Compute, entities.Fit)
	RegisterTagger      = define("RegisterTagger", Compute, entities.Publish)
	TeachTypes          = define("TeachTypes", AtFiles, entities.Teach)
	TagTable            = define("TagTable", AtFiles, entities.Tag)
)

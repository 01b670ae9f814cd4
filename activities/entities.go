package activities

import (
	"github.com/sluiceml/sluice/internal/steps/entities"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
)

// The steps that train and teach entity models.
var (
	SnapshotSpans       = define("SnapshotSpans", AtFiles, entities.TakeSnapshot)
	ImportTaggerVectors = define("ImportTaggerVectors", AtFiles, entities.ImportVectors)
	ChooseTaggerEncoder = define("ChooseTaggerEncoder", AtFiles, entities.ChooseEncoder)
	FitTagger           = define("FitTagger", Compute, entities.Fit)
	RegisterTagger      = define("RegisterTagger", Compute, entities.Publish)
	TeachTypes          = define("TeachTypes", AtFiles, entities.Teach)
)

// The steps that apply an entity model to a table.
var (
	Tagging = defineSharded(spans.TagJob, "CutForTagging", "TagShards", "JoinTagged")
	// TagTable is the one step of a run that an earlier release started.
	TagTable = define("TagTable", AtFiles, spans.TagJob.Whole)
)

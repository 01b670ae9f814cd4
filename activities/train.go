package activities

import (
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/steps/train"
)

// The steps of training and calibrating a classifier.
var (
	SnapshotAndAnonymize = define("SnapshotAndAnonymize", AtFiles, snapshots.Take)
	ReadCodebook         = define("ReadCodebook", AtFiles, snapshots.ReadCodebook)
	FindParent           = define("FindParent", AtFiles, train.FindParent)
	ImportVectors        = define("ImportVectors", AtFiles, train.ImportVectors)
	SplitRows            = define("SplitRows", Compute, train.SplitRows)
	ChooseEncoder        = define("ChooseEncoder", AtFiles, train.ChooseEncoder)
	EncodeRows           = define("EncodeRows", Compute, train.EncodeRows)
	PlanSweep            = define("PlanSweep", Anywhere, train.PlanSweep)
	PretrainWord2Vec     = define("PretrainWord2Vec", Compute, train.PretrainWord2Vec)
	FitModel             = define("FitModel", Compute, train.FitModel)
	FitBaselines         = define("FitBaselines", Compute, train.FitBaselines)
	ChooseVote           = define("ChooseVote", Compute, train.ChooseVote)
	CalibrateModel       = define("CalibrateModel", Compute, train.CalibrateModel)
	HasDrifted           = define("HasDrifted", Compute, train.HasDrifted)
	EvaluateModel        = define("EvaluateModel", Compute, train.EvaluateModel)
	RegisterVersion      = define("RegisterVersion", Anywhere, train.Publish)
	Recalibrate          = define("Recalibrate", Compute, train.Recalibrate)
	RegisterRecalibrated = define("RegisterRecalibrated", Anywhere, train.Republish)
)

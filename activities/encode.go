package activities

import (
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/encode"
)

// The steps of the encode job.
var (
	ImportEncoder = define("ImportEncoder", AtFiles, steps.ImportEncoder)
	Encoding      = defineSharded(encode.Job, "CutForEncoding", "EncodeShards", "JoinEncoded")
)

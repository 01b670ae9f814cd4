package calibrate

import "slices"

// Coherent reports whether a stored policy's parts fit each other, so that it can decide rows that have this many signals.
func (p *Policy) Coherent(signals int) bool {
	classes := len(p.Task.Classes)
	if classes == 0 || len(p.Offsets) != classes || len(p.ReviewOnly) != classes || p.Task.MultiLabel && len(p.TagCuts) != classes {
		return false
	}
	if len(p.Pools) > 0 && (len(p.PoolOf) != classes || !allBelow(p.PoolOf, len(p.Pools))) {
		return false
	}
	if slices.ContainsFunc(p.Guards, func(guard Guard) bool { return !allBelow(guard.Classes, classes) }) {
		return false
	}
	if len(p.Confidence.Familiar.Weights) != signals {
		return false
	}
	mostWeights := plainInputs + 1 + signals // with one for the lead
	return len(p.Confidence.Weights) <= mostWeights && len(p.Confidence.Familiar.Scales) <= signals && p.coherentStages()
}

func (p *Policy) coherentStages() bool {
	classes, depth := len(p.Task.Classes), len(p.Task.Stages)
	if p.Task.Paths == nil {
		return depth <= 1 && len(p.Stages) == 0
	}
	badPath := func(path []string) bool { return len(path) == 0 || len(path) > depth }
	badStage := func(stage Stage) bool { return len(stage.Nodes) != classes || len(stage.Weights) > plainInputs }
	return !p.Task.MultiLabel && len(p.Task.Paths) == classes && len(p.Stages) == depth-1 &&
		!slices.ContainsFunc(p.Task.Paths, badPath) && !slices.ContainsFunc(p.Stages, badStage)
}

func allBelow[T int | int32](indices []T, length int) bool {
	return !slices.ContainsFunc(indices, func(index T) bool { return index < 0 || int(index) >= length })
}

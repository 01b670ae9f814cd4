package workflows

import "go.temporal.io/sdk/workflow"

// Registry is a worker, or the replayer of the tests.
type Registry interface {
	RegisterWorkflowWithOptions(workflow any, options workflow.RegisterOptions)
}

// Register adds every workflow under its function's name, by which any Temporal client can start it.
func Register(registry Registry) {
	for _, definition := range []any{
		// One a line, in alphabetical order.
		Aggregate,
		Anonymize,
		AssignShards,
		Audit,
		Calibrate,
		Discover,
		Embed,
		Encode,
		EncodeShards,
		EntitiesTag,
		EntitiesTeach,
		EntitiesTrain,
		Evaluate,
		Gates,
		Impact,
		Label,
		Monitor,
		Predict,
		Scheduled,
		ScoreShards,
		Train,
		Trial,
	} {
		registry.RegisterWorkflowWithOptions(definition, workflow.RegisterOptions{})
	}
}

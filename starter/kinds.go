package starter

// kinds is the one table of job kinds. `run`, `check`, `schedule` and --print-job all follow from it.
func kinds() []jobKind {
	return []jobKind{
		// One a line, in alphabetical order.
		aggregateKind,
		anonymizeKind,
		auditKind,
		calibrateKind,
		discoverKind,
		embedKind,
		encodeKind,
		entitiesTagKind,
		entitiesTeachKind,
		entitiesTrainKind,
		evaluateKind,
		gatesKind,
		impactKind,
		labelKind,
		monitorKind,
		predictKind,
		trainKind,
	}
}

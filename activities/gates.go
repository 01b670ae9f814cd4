package activities

import "github.com/sluiceml/sluice/internal/steps/gates"

// The steps that find pickup gates.
var (
	ReadBookings  = define("ReadBookings", AtFiles, gates.Read)
	ClusterPlaces = define("ClusterPlaces", Compute, gates.Cluster)
	LearnChatter  = define("LearnChatter", Anywhere, gates.LearnChatter)
	NameGates     = define("NameGates", Compute, gates.Name)
	PublishGates  = define("PublishGates", AtFiles, gates.Publish)
)

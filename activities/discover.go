package activities

import "github.com/sluiceml/sluice/internal/steps/discover"

// The steps of the discover job.
var (
	DrawSample        = define("DrawSample", AtFiles, discover.Draw)
	FetchTopicEncoder = define("FetchTopicEncoder", AtFiles, discover.FetchEncoder)
	ClusterTexts      = define("ClusterTexts", Compute, discover.Cluster)
	IdentifyTopics    = define("IdentifyTopics", Compute, discover.Identify)
	Assigning         = defineSharded(discover.Assigning, "CutForTopics", "AssignShards", "JoinTopics")
	PublishTopics     = define("PublishTopics", AtFiles, discover.Publish)
)

package job

import "github.com/sluiceml/sluice/internal/usererr"

const usualShardRows = 100_000

// Sharded is what every job that runs in shards has.
type Sharded struct {
	// ShardRows is about how many rows make a shard: the most work that an interrupted step loses.
	ShardRows int `json:"shard_rows"`
}

func (s Sharded) checkShards() error {
	if s.ShardRows < 1 {
		return usererr.New("shard_rows is %d; it must be 1 or more", s.ShardRows)
	}
	return nil
}

package store

import (
	"context"
	"path"
)

// MarkJudged records that a run has decided whether a version becomes current.
func (s *Store) MarkJudged(ctx context.Context, version Version) error {
	return PutJSON(ctx, s, Ref(judgedKey(version)), true)
}

// IsJudged is false for a version whose run ended between registering it and deciding about it.
func (s *Store) IsJudged(ctx context.Context, version Version) (bool, error) {
	return s.blobs.exists(ctx, judgedKey(version))
}

func judgedKey(version Version) string {
	return numberedKey(path.Join("models", version.Name, "judged"), version.Number)
}

package store

import (
	"slices"
	"testing"
	"time"

	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/bundle"
)

func TestASharedPartIsKeptOnceAndForAsLongAsAVersionNeedsIt(t *testing.T) {
	ctx, folder, id, part := t.Context(), t.TempDir(), Digest("part"), bundle.New()
	s := InFolder(folder)
	bundle.PutTensor(part, "weights", slices.Repeat([]float32{7}, 100_000))
	var versions []Version
	for _, name := range []string{"first", "second"} {
		ref := Name("classifier", 1, name)
		must.Succeed(t, s.Save(ctx, ref, func(b *bundle.Bundle) error { b.Share(id, part); return nil }))
		versions = append(versions, must.Get(s.Register(ctx, Version{Name: name, Kind: Classifier, Model: ref})))
	}
	cleanUp := CleanUp{Versions: versions[:1], Before: time.Now().Add(time.Hour)}
	if freed := must.Get(s.Clean(ctx, cleanUp)); freed.Bytes > 10_000 {
		t.Errorf("the first version held %d bytes of its own", freed.Bytes)
	}
	weights, err := Load(ctx, InFolder(folder), versions[1].Model, func(b *bundle.Bundle) ([]float32, error) {
		return bundle.Tensor[float32](must.Get(b.Shared(id)), "weights")
	})
	if err != nil || weights[99_999] != 7 {
		t.Fatal(err)
	}
	cleanUp.Versions = versions[1:]
	if freed := must.Get(s.Clean(ctx, cleanUp)); freed.Bytes < 400_000 {
		t.Errorf("with no version left, %d bytes were freed", freed.Bytes)
	}
}

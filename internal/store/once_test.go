package store

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/bundle"
)

func testDamage(t *testing.T, s *Store) {
	type made struct {
		Rows  Ref
		Count int
	}
	ctx, name, rows, computed := t.Context(), Name("fit", 1, "a"), Name("rows", 1, "a"), 0
	model, stored := name.With(".model"), name.With(resultSuffix)
	run := func() {
		t.Helper()
		got, err := Once(ctx, s, name, func() (made, error) {
			computed++
			ok(t, s.Put(ctx, rows, writing([]byte("some rows"))))
			return made{rows, 777}, s.Save(ctx, model, func(b *bundle.Bundle) error { return bundle.PutJSON(b, "weights", 777) })
		})
		require.NoError(t, err)
		require.Equal(t, made{rows, 777}, got)
	}
	read := func(ref Ref) []byte {
		file := must.Get(s.Open(ctx, ref))
		defer file.Close()
		return must.Get(io.ReadAll(file))
	}
	run()
	run()
	require.Equal(t, 1, computed)

	for _, ref := range []Ref{model, rows, stored} {
		whole := read(ref)
		changed := bytes.Replace(bytes.Replace(whole, []byte("777"), []byte("778"), 1), []byte("some"), []byte("same"), 1)
		for _, damaged := range [][]byte{nil, whole[:len(whole)/2], changed} {
			ok(t, s.Replace(ctx, ref, writing(damaged)))
			run()
			require.Equal(t, whole, read(ref), "%s", ref)
		}
		ok(t, s.blobs.remove(ctx, string(ref)))
		run()
		require.Equal(t, whole, read(ref), "%s was deleted", ref)
	}

	// A clean-up keeps a version's model and not its step's result, and an earlier release recorded no checksums.
	whole := read(model)
	for _, forget := range []func() error{
		func() error { return s.blobs.remove(ctx, string(stored)) },
		func() error { return s.Replace(ctx, stored, encodeDocument(made{rows, 777})) },
	} {
		ok(t, forget())
		ok(t, s.Replace(ctx, model, writing(whole[:50])))
		run()
		require.Equal(t, whole, read(model))
	}
	computed = 0
	run()
	require.Zero(t, computed)
}

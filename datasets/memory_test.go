package datasets_test

import (
	"slices"
	"testing"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/must"
)

func TestATableInMemoryIsReadAndWrittenWithoutItsUneditedColumns(t *testing.T) {
	source, out := datasets.Source{Path: datasets.MemoryPrefix + "data"}, datasets.MemoryPrefix+"out"
	memory := datasets.OpenMemory(map[string][]byte{"data": []byte("id,text\n1,secret\n")})
	defer memory.Close()
	batch := must.Get(must.Get(datasets.Open(t.Context(), source)).Next())
	if !memory.Lacks(out) {
		t.Error("the output is there before it is written")
	}
	edited := datasets.KeepAll(batch).Replace(1, []string{"<REDACTED>"})
	destination := datasets.Destination{Path: out, Input: source}
	must.Succeed(t, datasets.WriteTable(t.Context(), destination, edited, datasets.TextList("tags", [][]string{{"a|b", "c"}})))

	written := memory.Tables()[0]
	if want := []datasets.Origin{{Kept: true}, {Kept: true, From: 1, Edited: true}, {}}; !slices.Equal(written.Origins, want) {
		t.Errorf("the origins are %v, not %v", written.Origins, want)
	}
	back := must.Get(must.Get(datasets.Open(t.Context(), datasets.Source{Path: memory.Hold("back", written.Arrow)})).Next())
	got := slices.Concat(back.Strings(0), back.Strings(1), back.Strings(2))
	if want := []string{"", "<REDACTED>", `["a|b","c"]`}; !slices.Equal(got, want) {
		t.Errorf("the row is %q, not %q", got, want)
	}
}

func TestWithNoClientAPathInMemoryIsRefused(t *testing.T) {
	datasets.OpenMemory(map[string][]byte{"data": []byte("text\nsecret\n")}).Close()
	if _, err := datasets.Open(t.Context(), datasets.Source{Path: datasets.MemoryPrefix + "data"}); err == nil {
		t.Error("a file outlived its memory")
	}
	if (datasets.Destination{Path: datasets.MemoryPrefix + "out"}).Check() == nil {
		t.Error("a table would be written where nobody can read it")
	}
}

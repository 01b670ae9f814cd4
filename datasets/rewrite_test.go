package datasets

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/must"
)

// rewritten edits a batch's first column, and returns it as JSON Lines.
func rewritten(t *testing.T, batch *Batch) (Values, string) {
	texts := batch.Strings(0)
	for i := range texts {
		texts[i] = strings.NewReplacer("Ann", "<P>", "555", `"<N>"`).Replace(texts[i])
	}
	values, err := KeepAll(batch).Rewrite(0, texts)
	must.Succeed(t, err)
	return values, written(t, "jsonl", values)
}

func TestRewriteKeepsJSONValuesWhatTheyAre(t *testing.T) {
	batch := firstBatch(t, fileWith(t, "in.jsonl", `{"a":[{"b":"Ann","c":555}]}`+"\n"+`{"a":"[\"Ann\"]"}`+"\n"+`{"a":1.50}`+"\n"))
	_, got := rewritten(t, batch)
	equal(t, got, `{"a":[{"b":"<P>","c":"<N>"}]}`+"\n"+`{"a":"[\"<P>\"]"}`+"\n"+`{"a":1.50}`+"\n")
}

func TestRewriteKeepsANestedColumnsType(t *testing.T) {
	kind := arrow.ListOf(arrow.StructOf(
		cells.TextField("body"),
		arrow.Field{Name: "phone", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
		arrow.Field{Name: "at", Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true},
		arrow.Field{Name: "tags", Type: arrow.MapOf(arrow.BinaryTypes.String, arrow.BinaryTypes.LargeString), Nullable: true},
	))
	column, _, err := array.FromJSON(cells.Heap, kind, strings.NewReader(`[[{"body": "skipped"}], null, [],
		[{"body": "Hi,\nAnn", "phone": 555, "at": "2026-03-01T10:00:00.25Z"}, null,
			{"phone": 7, "tags": [{"key": "by", "value": "Ann"}]}]]`))
	must.Succeed(t, err)
	chunk := tabular.Chunk{Columns: []arrow.Array{array.NewSlice(column, 1, 4)}, Length: 3}
	batch := &Batch{fields: []arrow.Field{{Name: "a", Type: kind, Nullable: true}}, chunk: chunk}
	values, got := rewritten(t, batch)
	equal(t, arrow.TypeEqual(values.columns[0].Values.DataType(), kind), true)
	equal(t, got, `{"a":null}`+"\n"+`{"a":[]}`+"\n"+
		`{"a":[{"body":"Hi,\n<P>","at":"2026-03-01T10:00:00.25Z"},null,{"phone":7,"tags":[{"key":"by","value":"<P>"}]}]}`+"\n")
}

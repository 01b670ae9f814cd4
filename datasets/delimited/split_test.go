package delimited

import (
	"bytes"
	"encoding/csv"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
)

// The splitter must agree with encoding/csv's writer, wherever the buffer happens to end.
func TestSplitterReadsWhatEncodingCSVWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringOfN(rapid.RuneFrom([]rune("a,\"\n\r 界")), 0, 6, -1)
		want := rapid.SliceOfN(rapid.SliceOfN(cell, 2, 4), 1, 5).Draw(t, "rows")
		var text bytes.Buffer
		must.Succeed(t, csv.NewWriter(&text).WriteAll(want))
		var got [][]string
		rows := splitter{delimiter: ',', newline: '\n'}
		for data, size := text.Bytes(), 1; len(data) > 0; size++ {
			advance, _, err := rows.split(data[:min(size, len(data))], size > len(data))
			if must.Succeed(t, err); advance > 0 {
				var row []string
				for _, cell := range rows.cells {
					row = append(row, string(cell))
				}
				got, data, size = append(got, row), data[advance:], 0
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

package datasets

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/text"
)

func equal[T any](t must.Test, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateNaNs()); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

// refused checks that err is for the user and says each of the phrases.
func refused(t testing.TB, err error, phrases ...string) {
	t.Helper()
	if !usererr.Is(err) {
		t.Fatalf("got %v, want a user error with %q", err, phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q lacks %q", err, phrase)
		}
	}
}

func fileWith(t testing.TB, name, content string) Source {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must.Succeed(t, os.WriteFile(path, []byte(content), 0o600))
	return Source{Path: path}
}

// readAll returns the header and then every row, with the cells that were decoded.
func readAll(t testing.TB, source Source, needs ...Need) (rows [][]string, notes []string, err error) {
	reader, err := Open(t.Context(), source, needs...)
	if err != nil {
		return nil, nil, err
	}
	defer func() { must.Succeed(t, reader.Close()) }()
	rows = [][]string{reader.Columns()}
	err = reader.Each(func(batch *Batch) error {
		start := len(rows)
		rows = append(rows, make([][]string, batch.Len())...)
		for column, values := range batch.chunk.Columns {
			if values == nil {
				continue
			}
			for i, cell := range batch.Strings(Column(column)) {
				rows[start+i] = append(rows[start+i], cell)
			}
		}
		return nil
	})
	return rows, reader.Notes(), err
}

func mustRead(t testing.TB, source Source, needs ...Need) [][]string {
	t.Helper()
	rows, _, err := readAll(t, source, needs...)
	must.Succeed(t, err)
	return rows
}

func firstBatch(t testing.TB, source Source) *Batch {
	t.Helper()
	reader, err := OpenMaybeEmpty(t.Context(), source)
	must.Succeed(t, err)
	batch, err := reader.Next()
	must.Succeed(t, err)
	must.Succeed(t, reader.Close())
	return batch
}

func writeTable(t testing.TB, destination Destination, values ...Values) error {
	writer, err := Create(t.Context(), destination)
	if err != nil {
		return err
	}
	defer writer.Abort()
	if err := writer.Write(values...); err != nil {
		return err
	}
	return writer.Commit()
}

var tableNames = []string{"t.csv", "t.tsv", "t.csv.gz", "t.jsonl", "t.parquet", "t.arrow", "t.xlsx"}

func TestEveryFormatRoundTripsEveryType(t *testing.T) {
	texts := []string{"007", "=1+1, \"NA\"\n\t界"}
	numbers := []float64{-0.125, math.NaN()}
	times := []time.Time{time.Date(2026, 1, 31, 14, 30, 0, 0, time.UTC), {}}
	spans := [][]text.Span{{{Start: 0, End: 2, Label: "A"}, {Start: 2, End: 3, Label: "B", Confidence: 0.5}}, nil}
	for _, name := range tableNames {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), name)
			must.Succeed(t, writeTable(t, Destination{Path: path}, Text("text", texts), Number("number", numbers), Time("time", times),
				SpanList("spans", spans), Integer("count", []int{-3, 1 << 60}), Bool("flag", []bool{true, false})))
			batch := firstBatch(t, Source{Path: path})
			equal(t, batch.Strings(0), texts)
			gotNumbers, err := batch.Floats(1)
			must.Succeed(t, err)
			equal(t, gotNumbers, numbers)
			gotTimes, err := batch.Times(2)
			must.Succeed(t, err)
			equal(t, gotTimes, times)
			for row, cell := range batch.Strings(3) {
				var got []text.Span
				must.Succeed(t, json.Unmarshal([]byte(cell), &got))
				equal(t, slices.Equal(got, spans[row]), true)
			}
			equal(t, batch.Strings(4), []string{"-3", "1152921504606846976"})
			equal(t, strings.ToLower(strings.Join(batch.Strings(5), " ")), "true false")
		})
	}
}

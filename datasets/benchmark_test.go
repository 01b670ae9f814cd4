package datasets

import (
	"fmt"
	"io"
	"path/filepath"
	"testing"

	"github.com/sluiceml/sluice/datasets/clickhousetest"
	"github.com/sluiceml/sluice/internal/must"
)

const benchmarkRows = 1_000_000

func shortRows() []Values {
	ids, texts, labels := make([]int, benchmarkRows), make([]string, benchmarkRows), make([]string, benchmarkRows)
	for i := range ids {
		ids[i], labels[i] = i, fmt.Sprint("intent_", i%77)
		forms := []string{"Hello, my order %d has still not arrived after a week", "I was charged twice for order %d and need a refund"}
		texts[i] = fmt.Sprintf(forms[i%2], i)
	}
	return []Values{Integer("id", ids), Text("text", texts), Text("label", labels)}
}

func measureRate(b *testing.B, pass func()) {
	for b.Loop() {
		pass()
	}
	b.ReportMetric(float64(b.N)*benchmarkRows/b.Elapsed().Seconds(), "rows/s")
}

func visitAll(b *testing.B, source Source, visit func(*Batch) error) {
	reader, err := Open(b.Context(), source)
	must.Succeed(b, err)
	must.Succeed(b, reader.Each(visit))
	must.Succeed(b, reader.Close())
}

func readText(batch *Batch) error {
	batch.Strings(1)
	return nil
}

func BenchmarkFiles(b *testing.B) {
	values := shortRows()
	for _, format := range []string{"csv", "jsonl", "parquet", "arrow"} {
		source := Source{Path: filepath.Join(b.TempDir(), "t."+format)}
		must.Succeed(b, writeTable(b, Destination{Path: source.Path}, values...))
		b.Run("read/"+format, func(b *testing.B) { measureRate(b, func() { visitAll(b, source, readText) }) })
		b.Run("copy/"+format, func(b *testing.B) {
			measureRate(b, func() {
				writer, err := Create(b.Context(), Destination{Path: "-", Format: format, Stdout: io.Discard})
				must.Succeed(b, err)
				visitAll(b, source, func(batch *Batch) error { return writer.Write(KeepAll(batch)) })
				must.Succeed(b, writer.Commit())
			})
		})
	}
}

// BenchmarkClickHouse includes the time of the engine, which runs on the same machine.
func BenchmarkClickHouse(b *testing.B) {
	servers := map[string]func(testing.TB) *clickhousetest.Server{"native": clickhousetest.Native, "http": clickhousetest.HTTP}
	for name, start := range servers {
		b.Run(name, func(b *testing.B) {
			source := createTickets(b, start(b), benchmarkRows)
			b.Run("read", func(b *testing.B) { measureRate(b, func() { visitAll(b, source, readText) }) })
			b.Run("copy", func(b *testing.B) {
				measureRate(b, func() { must.Succeed(b, score(b, source, "clickhouse:scored", "refund")) })
			})
		})
	}
}

package main

import (
	"context"
	"fmt"
	"io"
	"testing"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/datasets/clickhousetest"
	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/generate"
)

const warehouseRows = 1_000_000

// benchClickHouse uses one of the tests' engines, which shares this machine's cores with Sluice.
func benchClickHouse(protocol string, start func(testing.TB) *clickhousetest.Server) func(*bench) {
	return func(b *bench) {
		tickets := generate.Desk{Rows: 20_000, Seed: 1}.Tickets()
		writeTickets := func(w io.Writer) error { return generate.WriteTickets(w, tickets[:3000]) }
		b.must(atomicfile.Write(b.temp("train.csv"), atomicfile.Private, writeTickets))
		b.sluice("train", b.temp("train.csv"), "--text", "text", "--label", "topic", "--model", "linear", "--name", "linear")
		b.sluice("train", b.temp("train.csv"), "--text", "text", "--label", "topic", "--name", "ensemble")
		testing.Init()
		done := false
		testing.Benchmark(func(host *testing.B) { // It lends the engine a testing.TB.
			if !done {
				fillWarehouse(host, start(host), tickets)
				b.snapshotRate("ClickHouse, "+protocol+": into a snapshot, not anonymized", "clickhouse:tickets", "topic", warehouseRows)
				b.copyTable("clickhouse:SELECT id, text FROM tickets", b.temp("tickets.csv"))
				b.scoreTable(protocol, "ensemble")
				b.scoreTable(protocol, "linear")
				done = true
			}
		})
		if !done {
			b.must(fmt.Errorf("ClickHouse over %s could not be set up: run .ci/install-clickhouse", protocol))
		}
	}
}

func fillWarehouse(host testing.TB, server *clickhousetest.Server, tickets []generate.Ticket) {
	rows := make([][]any, len(tickets))
	for i, ticket := range tickets {
		rows[i] = []any{uint64(i), ticket.Text, ticket.Topic}
	}
	server.Exec(host, "CREATE TABLE seed (id UInt64, text String, topic String) ENGINE = Memory",
		"CREATE TABLE tickets (id UInt64, text String, topic String) ENGINE = MergeTree ORDER BY id")
	server.Insert(host, "seed (id, text, topic)", rows)
	for offset := 0; offset < warehouseRows; offset += len(rows) {
		server.Exec(host, fmt.Sprintf("INSERT INTO tickets SELECT id + %d, text, topic FROM seed", offset))
	}
	server.Exec(host, "OPTIMIZE TABLE tickets FINAL") // or merges would go on during the measurements
}

func (b *bench) scoreTable(protocol, model string) {
	score := func(data, out string) measured {
		return b.sluice("predict", model, data, "--id", "id", "--out", out)
	}
	files := fastest(2, func() measured { return score(b.temp("tickets.csv"), b.temp("scored.csv")) })
	tables := fastest(2, func() measured { return score("clickhouse:SELECT id, text FROM tickets", "clickhouse:scored") })
	half := score(fmt.Sprintf("clickhouse:SELECT id, text FROM tickets LIMIT %d", warehouseRows/2), "clickhouse:half")
	what := "ClickHouse, " + protocol + ", " + model + ": scoring table to table"
	b.rate(what+" against file to file, rows/s", warehouseRows/tables.wall, warehouseRows/files.wall)
	b.rate(what+" against file to file, rows a CPU-second of Sluice", warehouseRows/tables.cpu, warehouseRows/files.cpu)
	b.alone(what+", peak memory for half the rows and for all", "%.0f MiB, %.0f MiB", half.peakMiB, tables.peakMiB)
}

func (b *bench) copyTable(from, to string) {
	table, err := datasets.Open(context.Background(), datasets.Source{Path: from})
	b.must(err)
	defer table.Close()
	out, err := datasets.Create(context.Background(), datasets.Destination{Path: to})
	b.must(err)
	defer out.Abort()
	b.must(table.Each(func(batch *datasets.Batch) error { return out.Write(datasets.KeepAll(batch)) }))
	b.must(out.Commit())
}

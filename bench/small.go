package main

import (
	"os"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/generate"
)

// benchSmall runs every job on a hundred rows, whole command against whole command. Its home has been used before.
func benchSmall(b *bench) {
	const rows = 100
	fresh := func(args ...string) measured {
		return fastest(3, func() measured {
			b.freshHome()
			b.sluice("runs", "list")
			return b.sluice(args...)
		})
	}
	peer := func(script string, args ...string) float64 {
		return fastest(2, func() measured { return b.peer(script, args...) }).wall
	}
	header, shuffled := b.shuffledRows("text/mr/train.csv")
	table, texts, out := b.temp("small.csv"), b.temp("small.txt"), b.temp("out.csv")
	b.writeRows(table, slices.Concat(header, shuffled[:rows]))

	// The peer's script goes on to score its rows over and over, for a second.
	svm := peer("classify.py", "svm", table, table) - 1
	b.seconds("100 rows: `train --model linear`, against the SVM", fresh(b.trainArgs(table, "--model", "linear")...).wall, svm)
	b.alone("100 rows: the default job", "%.2f s", fresh(b.trainArgs(table)...).wall)
	for _, command := range [][]string{
		{"predict", "bench", table, "--out", out}, {"evaluate", "bench", table},
		{"audit", "bench", table, "--out", out}, {"anonymize", table, "--text", "text", "--out", out},
	} {
		b.alone("100 rows: `"+command[0]+"`", "%.2f s", fastest(3, func() measured { return b.sluice(command...) }).wall)
	}

	var lines strings.Builder
	for _, input := range b.inputs(table) {
		lines.WriteString(input.Text[0] + "\n")
	}
	b.must(os.WriteFile(texts, []byte(lines.String()), 0o600))
	b.seconds("100 rows: `embed`, against gensim", fresh("embed", texts, "--out", b.temp("vectors.txt")).wall, peer("word2vec.py", texts))

	pickups := b.firstRows(b.data("geo/nyc_200k.csv"), rows)
	gates := fresh("gates", pickups, "--lat", "lat", "--lon", "lon", "--out", b.temp("gates.geojson"))
	b.seconds("100 rows: `gates`, against DBSCAN", gates.wall,
		peer("cluster.py", pickups, "--only", "dbscan"))

	const formula = "log(handle_seconds) ~ suggested + (1 | agent)"
	conversations := generate.Centre{Rows: rows, Agents: 8, Issues: 4, Months: 2, Effect: -0.5, Seed: 1}
	b.must(atomicfile.Write(table, atomicfile.Private, conversations.WriteCSV))
	b.seconds("100 rows: `impact`, against lme4", fresh("impact", table, "--formula", formula).wall, peer("lmer.R", table, formula))

	answers := b.firstRows(b.data("crowd/dog/answers.csv"), rows)
	b.alone("100 rows: `label aggregate`", "%.2f s", fresh("label", "aggregate", answers, "--out", out).wall)
	b.must(os.WriteFile(texts, []byte(strings.Join(generate.Requests(1, rows), "\n")), 0o600))
	b.alone("100 rows: `entities train`", "%.2f s", fresh("entities", "train", texts, "--name", "requests", "--encoder", "none").wall)
	b.alone("100 rows: `entities tag`", "%.2f s", b.sluice("entities", "tag", "requests", texts, "--out", b.temp("tagged.jsonl")).wall)
}

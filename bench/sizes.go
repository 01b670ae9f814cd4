package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/home"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/text/anonymize"
)

func descriptions(rows int) generate.Corpus {
	return generate.Corpus{Rows: rows, Classes: 500, Words: 8, Seed: 1}
}

func emails(rows int) generate.Corpus {
	return generate.Corpus{Rows: rows, Classes: 19, Words: 150, MultiLabel: true, Seed: 1}
}

// corpus writes a generated table over the last one.
func (b *bench) corpus(corpus generate.Corpus) string {
	file, err := os.Create(b.temp("corpus.csv"))
	b.must(err)
	b.must(errors.Join(corpus.Write(file), file.Close()))
	return file.Name()
}

// sizesGrowth runs each job on 100,000 rows and on a million. The jobs that use a model use the same one for both.
func sizesGrowth(b *bench) {
	table, out, model := b.temp("corpus.csv"), b.temp("out.csv"), b.temp("model.sluice")
	answers, traffic, tagger := b.temp("answers.csv"), b.temp("traffic.csv"), b.temp("tagger.sluice")
	b.sluice(b.trainArgs(b.corpus(generate.Corpus{Rows: 50_000, Classes: 500, Words: 8, Seed: 2}), "--model", "linear")...)
	b.sluice("models", "export", "bench", "--out", model)
	b.must(os.WriteFile(b.temp("requests.txt"), []byte(strings.Join(generate.Requests(1, 500), "\n")), 0o600))
	b.sluice("entities", "train", b.temp("requests.txt"), "--name", "tagger", "--encoder", "none")
	b.sluice("models", "export", "tagger", "--out", tagger)
	jobs := []struct {
		name string
		args []string
	}{
		{"train --model linear", b.trainArgs(table, "--model", "linear")},
		{"train --model cnn", b.trainArgs(table, "--model", "cnn")},
		{"predict", []string{"predict", model, table, "--out", out}},
		{"evaluate", []string{"evaluate", model, table}},
		{"calibrate", []string{"calibrate", model, table, "--name", "fresh"}},
		{"audit", []string{"audit", model, table, "--out", out}},
		{"anonymize", []string{"anonymize", table, "--text", "text", "--out", out}},
		{"embed", []string{"embed", table, "--text", "text", "--out", b.temp("vectors.bin")}},
		{"entities tag", []string{"entities", "tag", tagger, table, "--out", out}},
		{"label aggregate", []string{"label", "aggregate", answers, "--out", out}},
		{"monitor", []string{"monitor", traffic, "--out", b.temp("dashboard.html")}},
	}
	var runs [2][]measured
	for size, rows := range []int{100_000, 1_000_000} {
		b.corpus(descriptions(rows))
		b.writeAnswers(answers, rows)
		b.must(atomicfile.Write(traffic, atomicfile.Private, generate.Traffic{Days: 28, Seed: 1, Busiest: float64(rows) / 2900}.WriteCSV))
		for _, job := range jobs {
			b.freshHome()
			runs[size] = append(runs[size], b.sluice(job.args...))
		}
	}
	for i, job := range jobs {
		small, large := runs[0][i], runs[1][i]
		b.alone(fmt.Sprintf("`%s`, from 100,000 rows to a million", job.name), "%.1f s to %.1f s (%.1fx), %.0f MiB to %.0f MiB (%.1fx)",
			small.wall, large.wall, large.wall/small.wall, small.peakMiB, large.peakMiB, large.peakMiB/small.peakMiB)
	}
}

// writeAnswers writes four answers to each task, from a crowd of 200 who are right three times in four.
func (b *bench) writeAnswers(path string, count int) {
	const labels, workers = 20, 200
	random, table := rand.New(rand.NewPCG(1, 1)), []byte("task,worker,label\n")
	for i := range count {
		label := i / 4 % labels
		if random.IntN(4) == 0 {
			label = random.IntN(labels)
		}
		table = fmt.Appendf(table, "t%d,w%d,c%d\n", i/4, i%4*workers/4+random.IntN(workers/4), label)
	}
	b.must(os.WriteFile(path, table, 0o600))
}

func sizesSnapshot(b *bench) {
	const rows = 3_000_000
	b.snapshotRate("short rows from CSV into a snapshot, not anonymized", b.corpus(descriptions(rows)), "label", rows)
}

// snapshotRate times the first step of train by itself, as no command stops after it.
func (b *bench) snapshotRate(what, data, label string, rows float64) {
	in := snapshots.Input{Data: datasets.Source{Path: data}, Reading: snapshots.Reading{
		Inputs: classifier.Inputs{Text: []string{"text"}, Strip: true, Anonymize: anonymize.Settings{Disabled: true}},
		Labels: classifier.Labels{Columns: []string{label}},
	}}
	folder := b.temp("snapshot")
	env := steps.Env{Store: store.InFolder(folder), Home: home.Folder(folder), Host: fitting.Cores(runtime.GOMAXPROCS(0))}
	run := fastest(3, func() measured {
		b.must(os.RemoveAll(folder))
		return timed(func() {
			_, err := snapshots.Take(context.Background(), env, in)
			b.must(err)
		})
	})
	b.alone(what, "%s rows/s", humanize.Comma(int64(rows/run.wall)))
}

// sizesTraining trains once on a large table.
func sizesTraining(what string, corpus generate.Corpus, args ...string) func(*bench) {
	return func(b *bench) {
		run := b.sluice(b.trainArgs(b.corpus(corpus), args...)...)
		result := decode[struct {
			Metrics struct {
				MicroF1 float64 `json:"micro_f1"`
			}
		}](b, run)
		rows := humanize.Comma(int64(corpus.Rows))
		b.alone(fmt.Sprintf("%s: %s generated rows of %d words, %d classes", what, rows, corpus.Words, corpus.Classes),
			"%.0f s, %.0f MiB, micro-F1 %.3f", run.wall, run.peakMiB, result.Metrics.MicroF1)
	}
}

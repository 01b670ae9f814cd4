package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/dustin/go-humanize"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/home"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/train"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/anonymize"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/fitting"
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
	out := b.temp("out.csv")
	jobs := []string{"train --model linear", "train --model cnn", "predict", "evaluate", "anonymize"}
	run := func(rows int) []measured {
		table := b.corpus(descriptions(rows))
		train := func(args ...string) measured {
			b.freshHome()
			return b.sluice(b.trainArgs(table, args...)...)
		}
		model, runs := b.temp("model.sluice"), []measured{train("--model", "linear")}
		if _, err := os.Stat(model); err != nil {
			b.sluice("models", "export", "bench", "--out", model)
		}
		return append(runs, train("--model", "cnn"), b.sluice("predict", model, table, "--out", out),
			b.sluice("evaluate", model, table), b.sluice("anonymize", table, "--text", "text", "--out", out))
	}
	small, large := run(100_000), run(1_000_000)
	for i, job := range jobs {
		b.alone(fmt.Sprintf("`%s`, from 100,000 descriptions to a million", job), "%.1f s to %.1f s (%.1fx), %.0f MiB to %.0f MiB (%.1fx)",
			small[i].wall, large[i].wall, large[i].wall/small[i].wall, small[i].peakMiB, large[i].peakMiB, large[i].peakMiB/small[i].peakMiB)
	}
}

func sizesSnapshot(b *bench) {
	const rows = 3_000_000
	b.snapshotRate("short rows from CSV into a snapshot, not anonymized", b.corpus(descriptions(rows)), "label", rows)
}

// snapshotRate times the first step of train by itself, as no command stops after it.
func (b *bench) snapshotRate(what, data, label string, rows float64) {
	in := train.SnapshotInput{Data: datasets.Source{Path: data}, Reading: train.Reading{
		Inputs: classifier.Inputs{Text: []string{"text"}, Strip: true, Anonymize: anonymize.Settings{Disabled: true}},
		Labels: classifier.Labels{Columns: []string{label}},
	}}
	folder := b.temp("snapshot")
	env := steps.Env{Store: store.InFolder(folder), Home: home.Folder(folder), Host: fitting.Cores(runtime.GOMAXPROCS(0))}
	run := fastest(3, func() measured {
		b.must(os.RemoveAll(folder))
		return timed(func() {
			_, err := train.TakeSnapshot(context.Background(), env, in)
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
		b.alone(fmt.Sprintf("%s: %s generated rows of %d words, %d classes", what, humanize.Comma(int64(corpus.Rows)), corpus.Words, corpus.Classes),
			"%.0f s, %.0f MiB, micro-F1 %.3f", run.wall, run.peakMiB, result.Metrics.MicroF1)
	}
}

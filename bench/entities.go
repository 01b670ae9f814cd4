package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/models/entities"
)

const drawnSupports = 5

func benchEntities(b *bench) {
	b.freshHome()
	train := []string{"entities", "train", "--name", "base"}
	for _, set := range []string{"wikigold", "btc", "uner_ewt"} {
		train = append(train, b.data("ner/"+set+"/train.jsonl"))
	}
	b.alone("entities: training the base", "%.1f s", b.sluice(train...).wall)
	for _, set := range []string{"wnut17", "snips_music"} {
		file := func(name string) string { return b.data("ner/" + set + "/" + name + ".jsonl") }
		test, five, what := file("test"), file("support-5shot"), "entities, "+set+": "
		b.alone(what+"F1, 5-shot", "%.3f", b.taughtF1(test, "base", five))
		b.alone(what+"F1, 5-shot, nearest neighbour alone", "%.3f", b.taughtF1(test, "base", five, "--decode", "nearest"))
		b.alone(what+"F1, 5-shot, no base", "%.3f", b.taughtF1(test, five))
		b.alone(what+"F1, 5-shot, no base and no encoder", "%.3f", b.taughtF1(test, five, "--encoder", "none"))
		b.alone(what+"F1, 1-shot", "%.3f", b.taughtF1(test, "base", file("support-1shot")))
		b.drawSupports(what, b.readExamples(file("train")), test)
		b.timeTeaching(what, five, test)
	}
	var pool []entities.Example
	for _, line := range generate.Requests(2, 2000) {
		pool = append(pool, entities.ParseTyped(line))
	}
	test := b.temp("requests.txt")
	b.must(os.WriteFile(test, []byte(strings.Join(generate.Requests(3, 1000), "\n")), 0o600))
	b.drawSupports("entities, generated requests with 12 types: ", pool, test)
}

func (b *bench) taughtF1(test string, lesson ...string) float64 {
	type evaluation struct {
		Spans struct{ Metrics entities.Score }
	}
	b.sluice(append([]string{"entities", "teach", "--name", "taught"}, lesson...)...)
	return decode[evaluation](b, b.sluice("evaluate", "taught", test, "--json")).Spans.Metrics.F1
}

func (b *bench) timeTeaching(what, support, test string) {
	const copies = 3
	teaching := fastest(3, func() measured { return b.sluice("entities", "teach", "base", support, "--name", "taught") })
	b.alone(what+"teaching", "%.2f s", teaching.wall)
	content, err := os.ReadFile(test)
	b.must(err)
	b.must(os.WriteFile(b.temp("many.jsonl"), bytes.Repeat(content, copies), 0o600))
	tokens := 0
	for _, example := range b.readExamples(test) {
		tokens += copies * len(strings.Fields(example.Text))
	}
	tagging := fastest(2, func() measured {
		return b.sluice("entities", "tag", "taught", b.temp("many.jsonl"), "--threads", "1", "--out", b.temp("tagged.jsonl"))
	})
	b.alone(what+"tagging on one core, with loading", "%.0f tokens/s", float64(tokens)/tagging.wall)
}

// drawSupports teaches from several random support sets, and prints the spread of F1.
func (b *bench) drawSupports(what string, pool []entities.Example, test string) {
	for _, lesson := range []struct {
		shots      int
		base, name string
	}{{5, "base", ""}, {5, "none", ", no base"}, {1, "base", ""}} {
		var scores []float64
		var sum float64
		for seed := range uint64(drawnSupports) {
			content, err := json.Marshal(drawSupport(pool, lesson.shots, seed))
			b.must(err)
			b.must(os.WriteFile(b.temp("support.json"), content, 0o600))
			scores = append(scores, b.taughtF1(test, lesson.base, b.temp("support.json")))
			sum += scores[seed]
		}
		b.alone(fmt.Sprintf("%sF1 over %d drawn %d-shot sets%s", what, drawnSupports, lesson.shots, lesson.name),
			"%.3f (%.3f to %.3f)", sum/drawnSupports, slices.Min(scores), slices.Max(scores))
	}
}

// drawSupport takes texts in a random order, while they have a type that still lacks examples, the rarest types first.
func drawSupport(pool []entities.Example, shots int, seed uint64) (support []entities.Example) {
	pool = shuffled(pool, seed)
	count := func(examples []entities.Example, label string) (n int) {
		for _, example := range examples {
			for _, span := range example.Spans {
				if span.Label == label {
					n++
				}
			}
		}
		return n
	}
	types := entities.TypesOf(pool)
	slices.SortStableFunc(types, func(a, b string) int { return count(pool, a) - count(pool, b) })
	for _, label := range types {
		for i := 0; i < len(pool) && count(support, label) < shots; i++ {
			if count(pool[i:i+1], label) > 0 {
				support, pool[i] = append(support, pool[i]), entities.Example{}
			}
		}
	}
	return support
}

func (b *bench) readExamples(path string) (examples []entities.Example) {
	content, err := os.ReadFile(path)
	b.must(err)
	for line := range bytes.Lines(content) {
		var example entities.Example
		b.must(json.Unmarshal(line, &example))
		examples = append(examples, example)
	}
	return examples
}

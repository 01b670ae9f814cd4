package main

import (
	"math/rand/v2"
	"slices"
	"strconv"
)

// shuffledRows returns a table's header, and its rows in a fixed random order.
func (b *bench) shuffledRows(table string) (header, rows [][]string) {
	all := b.csvRows(b.data(table))
	return all[:1], shuffled(all[1:], 1)
}

func shuffled[T any](items []T, seed uint64) []T {
	items = slices.Clone(items)
	rand.New(rand.NewPCG(seed, 1)).Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func (b *bench) testAccuracy(table, test string, more ...string) float64 {
	return decode[trainedModel](b, b.sluice(b.trainArgs(table, append(more, "--test", test)...)...)).Test.Accuracy
}

// benchVectors measures what word vectors add to the default job when labels are few.
func benchVectors(b *bench) {
	for _, set := range []string{"banking77", "clinc150", "mr", "naics"} {
		header, rows := b.shuffledRows("text/" + set + "/train.csv")
		table, test := b.temp("cut.csv"), b.data("text/"+set+"/test.csv")
		b.writeRows(table, slices.Concat(header, rows[:1000]))
		b.freshHome()
		with, without := b.testAccuracy(table, test, "--vectors", b.vectors), b.testAccuracy(table, test)
		b.quality(set+", 1,000 rows: accuracy with `--vectors`, against ours without", with, without)
	}
}

// benchFineTuning trains on half of a set's classes, and fine-tunes that on ten rows of each of the others.
func benchFineTuning(b *bench) {
	const shots = 10
	for _, set := range []string{"banking77", "clinc150"} {
		header, rows := b.shuffledRows("text/" + set + "/train.csv")
		label := slices.Index(header[0], "label")
		isNew, seen := map[string]bool{}, map[string]int{}
		var earlier, few [][]string
		for _, row := range rows {
			if seen[row[label]]++; seen[row[label]] == 1 {
				isNew[row[label]] = len(seen)%2 == 0
			}
			if !isNew[row[label]] {
				earlier = append(earlier, row)
			} else if seen[row[label]] <= shots {
				few = append(few, row)
			}
		}
		_, unseen := b.shuffledRows("text/" + set + "/test.csv")
		base, table, test := b.temp("earlier.csv"), b.temp("few.csv"), b.temp("test.csv")
		b.writeRows(base, slices.Concat(header, earlier))
		b.writeRows(table, slices.Concat(header, few))
		b.writeRows(test, slices.Concat(header, slices.DeleteFunc(unseen, func(row []string) bool { return !isNew[row[label]] })))
		b.freshHome()
		b.sluice(b.trainArgs(base, "--effort", "quick")...)
		with, without := b.testAccuracy(table, test, "--from", "bench@1"), b.testAccuracy(table, test)
		b.quality(set+", "+strconv.Itoa(shots)+" rows a class: accuracy with `--from`, against ours without", with, without)
	}
}

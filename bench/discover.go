package main

import (
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/encoder"
)

// benchDiscover compares with k-means on the same encoder's vectors, which is told the number of classes.
func benchDiscover(b *bench) {
	for _, set := range []string{"banking77", "clinc150"} {
		table, out := b.data("text/"+set+"/train.csv"), b.temp("topics.csv")
		b.freshHome()
		run := b.sluice("discover", table, "--text", "text", "--encoder", encoder.Default, "--out", out)
		peer := b.encoderPeer("cluster", encoder.Default, table)
		b.quality("discover on "+set+": matched accuracy", matchedAccuracy(b.csvRows(out)), peer.Accuracy)
		b.alone("discover on "+set+": the whole command", "%.1f s", run.wall)
	}
}

// matchedAccuracy is the share of rows that are right when topics and labels are paired one to one in the best way.
func matchedAccuracy(table [][]string) float64 {
	label, topic := slices.Index(table[0], "label"), slices.Index(table[0], "topic")
	labels, topics, counts := map[string]int{}, map[string]int{}, map[[2]int]int{}
	number := func(numbers map[string]int, name string) int {
		if numbers[name] == 0 {
			numbers[name] = len(numbers) + 1
		}
		return numbers[name]
	}
	for _, row := range table[1:] {
		if row[topic] != "" {
			counts[[2]int{number(labels, row[label]), number(topics, row[topic])}]++
		}
	}
	return float64(bestAssignment(max(len(labels), len(topics)), counts)) / float64(len(table)-1)
}

// bestAssignment returns the largest total gain of pairing rows and columns 1 to n, by the Hungarian method (Kuhn 1955).
func bestAssignment(n int, gain map[[2]int]int) (total int) {
	rowPotential, columnPotential, rowOf := make([]int, n+1), make([]int, n+1), make([]int, n+1)
	for row := 1; row <= n; row++ {
		slack, from, visited := slices.Repeat([]int{math.MaxInt}, n+1), make([]int, n+1), make([]bool, n+1)
		column := 0
		for rowOf[0] = row; rowOf[column] != 0; {
			visited[column] = true
			current, next := rowOf[column], 0
			for j := 1; j <= n; j++ {
				if cost := -gain[[2]int{current, j}] - rowPotential[current] - columnPotential[j]; !visited[j] && cost < slack[j] {
					slack[j], from[j] = cost, column
				}
				if !visited[j] && (next == 0 || slack[j] < slack[next]) {
					next = j
				}
			}
			least := slack[next]
			for j := range slack {
				if visited[j] {
					rowPotential[rowOf[j]], columnPotential[j] = rowPotential[rowOf[j]]+least, columnPotential[j]-least
				} else {
					slack[j] -= least
				}
			}
			column = next
		}
		for ; column != 0; column = from[column] {
			rowOf[column] = rowOf[from[column]]
		}
	}
	for column := 1; column <= n; column++ {
		total += gain[[2]int{rowOf[column], column}]
	}
	return total
}

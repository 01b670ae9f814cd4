package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// benchExplain times --explain, and compares taking out a row's weightiest words with taking out as many others.
func benchExplain(b *bench) {
	for _, c := range []struct {
		set, table string
		flags      []string
	}{
		{"banking77", "train.csv", []string{"--effort", "quick"}},
		{"banking77", "train_10.csv", []string{"--model", "pretrained", "--encoder", "sentence-transformers/all-MiniLM-L6-v2"}},
		{"reuters", "train.csv", []string{"--model", "linear"}},
		{"thucnews", "train.csv", []string{"--model", "linear"}},
	} {
		b.freshHome()
		b.sluice(b.trainArgs(b.data("text/"+c.set+"/"+c.table), c.flags...)...)
		predict := []string{"predict", "bench", b.data("text/" + c.set + "/test.csv"), "--out", b.temp("explained.csv")}
		plain, explained := b.sluice(predict...), b.sluice(append(predict, "--explain")...)
		b.sluice(append(predict, "--explain", "--scores")...)
		falls := b.fallsOnErasing(b.csvRows(b.temp("explained.csv")))
		b.alone(fmt.Sprintf("%s, `%s`: CPU time of --explain; fall in the score without its words, and without others",
			c.set, strings.Join(c.flags, " ")), "%.1fx; %.3f, %.3f", explained.cpu/plain.cpu, falls[0], falls[1])
	}
}

// fallsOnErasing returns the mean fall in the first label's score, over up to 600 explained rows.
func (b *bench) fallsOnErasing(explained [][]string) (falls [2]float64) {
	header, random := explained[0], rand.New(rand.NewPCG(1, 1))
	cell := func(row []string, name string) string { return row[slices.Index(header, name)] }
	rows := slices.DeleteFunc(shuffled(explained[1:], 1), func(row []string) bool { return cell(row, "because") == "" })
	rows = rows[:min(len(rows), 600)]
	word, erased := regexp.MustCompile(`[\w']+|\p{Han}{2}`), [][]string{{"text"}}
	for _, row := range rows {
		text, because := cell(row, "read_as"), strings.Split(cell(row, "because"), "|")
		others := slices.DeleteFunc(word.FindAllString(text, -1), func(other string) bool {
			return slices.ContainsFunc(because, func(own string) bool { return strings.EqualFold(own, other) })
		})
		random.Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
		erased = append(erased, []string{erase(text, because)}, []string{erase(text, others[:min(len(others), len(because))])})
	}
	b.writeRows(b.temp("erased.csv"), erased)
	b.sluice("predict", "bench", b.temp("erased.csv"), "--scores", "--out", b.temp("rescored.csv"))
	rescored := b.csvRows(b.temp("rescored.csv"))
	for i, row := range rescored[1:] {
		label, _, _ := strings.Cut(cell(rows[i/2], "predicted"), "|")
		before, err := strconv.ParseFloat(cell(rows[i/2], "score_"+label), 64)
		b.must(err)
		after, err := strconv.ParseFloat(row[slices.Index(rescored[0], "score_"+label)], 64)
		b.must(err)
		falls[i%2] += (before - after) / float64(len(rows))
	}
	return falls
}

// erase leaves a full stop, since a reader passes over an empty line.
func erase(text string, words []string) string {
	for _, word := range words {
		pattern := regexp.QuoteMeta(word)
		if word[0] < utf8.RuneSelf && word[0] != '<' {
			pattern = `\b` + pattern + `\b`
		}
		text = regexp.MustCompile("(?i)"+pattern).ReplaceAllString(text, "")
	}
	return text + " ."
}

package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/home"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/labelling/simulate"
	"github.com/sluiceml/sluice/internal/steps/label"
	"github.com/sluiceml/sluice/models/metrics"
)

// labelAggregate scores both methods on real crowds. Neither sees the truth.
func labelAggregate(b *bench) {
	for _, name := range []string{"duck", "product", "dog", "face"} {
		truth := map[string]string{}
		for _, row := range b.csvRows(b.data("crowd/" + name + "/truth.csv"))[1:] {
			truth[row[0]] = row[1]
		}
		score := func(method string) (accuracy, reliable, right float64) {
			b.sluice("label", "aggregate", b.data("crowd/"+name+"/answers.csv"), "--method", method, "--out", b.temp("labels.csv"))
			rows := b.csvRows(b.temp("labels.csv"))[1:]
			isRight := func(row []string) bool { return row[1] == truth[row[0]] }
			accuracy, reliable = shareOf(rows, isRight), shareOf(rows, func(row []string) bool { return row[3] == "reliable" })
			return accuracy, reliable, shareOf(rows, func(row []string) bool { return row[3] == "reliable" && isRight(row) }) / reliable
		}
		vote, _, _ := score("majority")
		accuracy, reliable, right := score("dawid-skene")
		b.quality("label aggregate, "+name+": accuracy, against the majority", accuracy, vote)
		b.alone("label aggregate, "+name+": reliable, and right among those", "%.1f%%, %.1f%%", 100*reliable, 100*right)
	}
}

// labelLoop starts from 1,000 labels and spends 3,000 more, with twenty simulated labellers of whom four answer at random.
func labelLoop(name string) func(*bench) {
	return func(b *bench) {
		header, rows := b.shuffledRows("text/" + name + "/train.csv")
		b.writeRows(b.temp("labelled.csv"), slices.Concat(header, rows[:1000]))
		b.writeRows(b.temp("pool.csv"), slices.Concat(header, rows[1000:]))
		truth := b.truthOf(header, rows)
		loop := func(project, sample string) label.Result {
			return b.simulatedLoop(project, truth, b.temp("labelled.csv"), "--pool", b.temp("pool.csv"),
				"--test", b.data("text/"+name+"/test.csv"),
				"--label", "label", "--model", "linear", "--budget", "3000", "--sample", sample, "--set", "plateau.rounds=0")
		}
		chosen, random := loop("confidence", "0.5"), loop("random", "1")
		for i, round := range chosen.Rounds {
			what := fmt.Sprintf("label loop, %s: accuracy after asking %d rows, against a random choice", name, round.Asked)
			b.quality(what, round.Accuracy, random.Rounds[i].Accuracy)
		}
		b.sluice("label", "export", "confidence", "--what", "labels", "--out", b.temp("labels.csv"))
		isUnreliable := func(row []string) bool { return row[3] != string(labelling.Reliable) }
		reliable := slices.DeleteFunc(b.csvRows(b.temp("labels.csv")), isUnreliable)
		b.alone("label loop, "+name+": reliable, and right among those", "%.1f%%, %.1f%%",
			100**chosen.ShareReliable, 100*shareOf(reliable, func(row []string) bool { return row[2] == truth(row[1]) }))
		for _, kind := range []string{"random", "careful"} {
			isOtherKind := func(r labelling.Record) bool { return !strings.Contains(r.Name, kind) }
			people := slices.DeleteFunc(slices.Clone(chosen.People), isOtherKind)
			b.alone("label loop, "+name+": "+kind+" labellers dismissed", "%.0f%% of %d",
				100*shareOf(people, func(r labelling.Record) bool { return r.Standing != labelling.Active }), len(people))
		}
	}
}

// labelFromNames starts from the labels' names alone, asks the same crowd about 1,500 rows, and tries the model on fresh ones.
func labelFromNames(name string) func(*bench) {
	return func(b *bench) {
		header, rows := b.shuffledRows("text/" + name + "/train.csv")
		var codes [][]string
		for _, row := range rows {
			codes = append(codes, []string{row[slices.Index(header[0], "label")]})
		}
		slices.SortFunc(codes, slices.Compare)
		b.writeRows(b.temp("codes.csv"), slices.Insert(slices.CompactFunc(codes, slices.Equal), 0, []string{"code"}))
		result := b.simulatedLoop("names", b.truthOf(header, rows),
			"--codebook", b.temp("codes.csv"), "--pool", b.data("text/"+name+"/train.csv"), "--batch", "500", "--budget", "1500")
		fresh := decode[struct{ Metrics metrics.Summary }](b, b.sluice("evaluate", result.Model, b.data("text/"+name+"/test.csv"))).Metrics
		b.alone("label loop from names, "+name+": accuracy on fresh rows, automatic, and right among those", "%.1f%%, %.1f%%, %.1f%%",
			100*fresh.Accuracy, 100*fresh.Coverage, 100*fresh.AutoPrecision)
	}
}

func (b *bench) truthOf(header, rows [][]string) func(string) string {
	labels := map[string]string{}
	for _, row := range rows {
		labels[row[slices.Index(header[0], "text")]] = row[slices.Index(header[0], "label")]
	}
	truth, err := simulate.Truth(labels)
	b.must(err)
	return truth
}

func (b *bench) simulatedLoop(project string, truth func(string) string, args ...string) label.Result {
	attended := make(chan struct{})
	go func() {
		defer close(attended)
		b.must(simulate.Attend(context.Background(), label.StorePath(home.Folder(b.home), project), 20, truth))
	}()
	run := b.sluice(append([]string{"label", "start", "--text", "text", "--name", project}, args...)...)
	<-attended
	return decode[label.Result](b, run)
}

func shareOf[T any](items []T, counts func(T) bool) float64 {
	return 1 - float64(len(slices.DeleteFunc(slices.Clone(items), counts)))/float64(len(items))
}

// csvRows returns a file's rows, the header first.
func (b *bench) csvRows(path string) [][]string {
	text, err := os.ReadFile(path)
	b.must(err)
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	b.must(err)
	return rows
}

func (b *bench) writeRows(path string, rows [][]string) {
	var text strings.Builder
	b.must(csv.NewWriter(&text).WriteAll(rows))
	b.must(os.WriteFile(path, []byte(text.String()), 0o600))
}

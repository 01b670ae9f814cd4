package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/sluiceml/sluice/internal/steps/audit"
	"github.com/sluiceml/sluice/internal/steps/predict"
	"github.com/sluiceml/sluice/internal/steps/train"
	"github.com/sluiceml/sluice/models/metrics"
)

func decisionSets() []string { return []string{"banking77", "clinc150", "thucnews"} }

// benchCoverage splits each set afresh, since an official test set is not a random sample of its training set.
// One error more or less among the calibration rows moves coverage by points, so it takes several splits: half at the
// official sizes, and half with a fifth of the rows to test.
func benchCoverage(b *bench) {
	const splits = 8
	for _, set := range decisionSets() {
		training, test := b.csvRows(b.data("text/"+set+"/train.csv")), b.csvRows(b.data("text/"+set+"/test.csv"))
		var coverages, precisions, hindsights []float64
		for seed := uint64(1); seed <= splits; seed++ {
			rows, size := shuffled(slices.Concat(training[1:], test[1:]), seed), len(training)-1
			if seed > splits/2 {
				size = len(rows) * 4 / 5
			}
			trainPath, testPath := b.temp("train.csv"), b.temp("test.csv")
			b.writeRows(trainPath, slices.Concat(training[:1], rows[:size]))
			b.writeRows(testPath, slices.Concat(training[:1], rows[size:]))

			b.freshHome()
			ours := decode[train.Result](b, b.sluice(b.trainArgs(trainPath, "--test", testPath)...)).Test
			peer := decode[struct {
				Coverage float64 `json:"coverage_at_96"`
			}](b, b.peer("classify.py", "svm", trainPath, testPath))
			coverages, precisions = append(coverages, ours.Coverage), append(precisions, ours.AutoPrecision)
			hindsights = append(hindsights, peer.Coverage)
		}
		coverage, hindsight := stat.Mean(coverages, nil), stat.Mean(hindsights, nil)
		b.quality(set+", fresh splits: mean coverage as promised, against the SVM's with hindsight", coverage, hindsight)
		b.alone(set+", each split: our coverage, the SVM's, and automatic rows that are right",
			"%.3f, %.3f, %.3f", coverages, hindsights, precisions)
	}
}

func benchUnfamiliar(b *bench) {
	b.freshHome()
	for _, precision := range []string{"0.96", "0.98"} {
		b.sluice(b.trainArgs(b.data("text/clinc150/train.csv"), "--precision", precision, "--encoder", "auto")...)
		result := decode[predict.Result](b, b.sluice("predict", "bench", b.data("text/clinc150/oos.csv"), "--out", b.temp("oos.csv")))
		b.alone("clinc150: out-of-scope rows sent to review at precision "+precision, "%.3f", float64(result.Review)/float64(result.Rows))
	}
}

func benchCascade(b *bench) {
	for _, hierarchy := range [][]string{{"clinc150", "domain"}, {"naics", "sector", "subsector", "industry_group"}} {
		set := hierarchy[0]
		accuracy := func(stages ...string) float64 {
			table := b.data("text/" + set + "/train.csv")
			test := b.data("text/" + set + "/test.csv")
			args := []string{"train", table, "--test", test, "--text", "text", "--name", "bench", "--effort", "quick"}
			args = append(args, "--encoder", "none")
			for _, stage := range append(stages, "label") {
				args = append(args, "--label", stage)
			}
			b.freshHome()
			return decode[train.Result](b, b.sluice(args...)).Test.Accuracy
		}
		b.quality(set+": accuracy of a quick cascade at its leaves, against the flat model", accuracy(hierarchy[1:]...), accuracy())
	}
}

// benchAudit swaps a tenth of the labels and blanks another, trains on the result, and audits it.
func benchAudit(b *bench) {
	for _, set := range decisionSets() {
		rows, spoiled := b.csvRows(b.data("text/"+set+"/train.csv")), b.temp("spoiled.csv")
		label := slices.Index(rows[0], "label")
		truth := spoil(rows[1:], label)
		b.writeRows(spoiled, rows)
		b.freshHome()
		b.sluice(b.trainArgs(spoiled, "--model", "linear")...)
		run := b.sluice("audit", "bench", spoiled, "--out", b.temp("audited.csv"))

		audited := b.csvRows(b.temp("audited.csv"))
		finding, predicted := slices.Index(audited[0], "finding"), slices.Index(audited[0], "predicted")
		var swapped, found, filledRight int
		for i, row := range audited[1:] {
			if row[label] != "" && row[label] != truth[i] {
				if swapped++; row[finding] == audit.Suspect {
					found++
				}
			} else if row[finding] == audit.Imputed && row[predicted] == truth[i] {
				filledRight++
			}
		}
		result := decode[audit.Result](b, run)
		b.alone(fmt.Sprintf("%s: audit of %d rows", set, result.Rows), "F1 %.3f; fills %.2f of blanks, %.3f of them rightly; %.1f s",
			metrics.F1(found, int(result.Suspect), swapped), float64(result.Imputed)/float64(result.Imputed+result.Unresolved),
			float64(filledRight)/float64(result.Imputed), run.wall)
	}
}

// spoil changes a column in place, and returns what it held.
func spoil(rows [][]string, column int) (truth []string) {
	for _, row := range rows {
		truth = append(truth, row[column])
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i, row := range rows {
		switch random.IntN(10) {
		case 0:
			row[column] = ""
		case 1:
			for row[column] == truth[i] {
				row[column] = truth[random.IntN(len(truth))]
			}
		}
	}
	return truth
}

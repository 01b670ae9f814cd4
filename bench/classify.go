package main

import (
	"os"

	"github.com/sluiceml/sluice/internal/generate"
)

// svmRun is what the peer prints of the tuned TF-IDF SVM, which is the best peer on each of these sets.
type svmRun struct {
	Accuracy float64
	MacroF1  float64 `json:"macro_f1"`
	Train    float64 `json:"train_cpu_s"`
	Predict  float64 `json:"predict_rows_per_cpu_s"`
}

func benchClassifier(set string) func(*bench) {
	return func(b *bench) { b.againstSVM(set, b.data("text/"+set+"/train.csv"), b.data("text/"+set+"/test.csv")) }
}

func benchThousandClasses(b *bench) {
	corpus := generate.Corpus{Rows: 5000, Classes: 1000, Words: 8, Seed: 2}
	test := b.temp("test.csv")
	b.must(os.Rename(b.corpus(corpus), test))
	corpus.Rows, corpus.Seed = 20_000, 3
	b.againstSVM("1,000 generated classes", b.corpus(corpus), test)
}

func (b *bench) againstSVM(set, table, test string) {
	peer := decode[svmRun](b, b.peer("classify.py", "svm", table, test))
	score := func(what string, run measured) {
		if ours := decode[trainedModel](b, run).Test; b.isMultiLabel(table) {
			b.quality(set+": macro-F1 of "+what+", against the SVM", ours.MacroF1, peer.MacroF1)
		} else {
			b.quality(set+": accuracy of "+what+", against the SVM", ours.Accuracy, peer.Accuracy)
		}
	}
	linear := b.sluice(b.trainArgs(table, "--test", test, "--model", "linear", "--threads", "1")...)
	score("`--model linear`", linear)
	b.seconds(set+": that whole command on one thread, against the SVM's fit", linear.wall, peer.Train)

	job := func(what, encoder string) {
		b.freshHome()
		run := b.sluice(b.trainArgs(table, "--test", test, "--encoder", encoder)...)
		score(what, run)
		coverage := decode[trainedModel](b, run).Test.Coverage
		b.alone(set+": that on all cores", "%.0f s, %.0f MiB, coverage %.3f", run.wall, run.peakMiB, coverage)
	}
	job("the job with no encoder", "none")
	rate := b.scoringRate(b.repeated(test), "1")
	b.rate(set+": its prediction from file to file, rows/s on one thread, against the SVM", rate, peer.Predict)
	job("the default job", "auto")
	b.alone(set+": its prediction from file to file, rows/s on one thread", "%.0f", b.scoringRate(test, "1"))
}

package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/sluiceml/sluice/models/classifier"
)

// benchInterfaces scores with the default ensemble in each way that users can, on a hundred rows and on many.
// The SVM's rate is that of a loaded model on texts in memory.
func benchInterfaces(b *bench) {
	table, test := b.data("text/banking77/train.csv"), b.data("text/banking77/test.csv")
	svm := decode[svmRun](b, b.peer("classify.py", "svm", table, test)).Predict
	b.sluice(b.trainArgs(table)...)
	few, many := b.firstRows(test, 100), b.repeated(test)
	rows := float64(len(b.csvRows(many)) - 1)
	report := func(how string, small measured, rate float64) {
		b.alone("scoring "+how+": 100 rows", "%.1f ms", 1e3*small.wall)
		b.rate("scoring "+how+": rows/s, against the SVM", rate, svm)
	}
	for threads := 1; threads <= 2; threads++ {
		flag, on := strconv.Itoa(threads), fmt.Sprintf(", threads %d", threads)
		command := func() measured {
			return b.sluice("predict", "bench", few, "--out", b.temp("scored.csv"), "--threads", flag)
		}
		report("by command"+on, fastest(3, command), b.scoringRate(many, flag))
		report("by workflow"+on, b.scoreByWorkflow(few, flag), rows/b.scoreByWorkflow(many, flag).wall)

		s, one := b.serve("bench", "--threads", flag), b.bodies(few, 100)
		small := fastest(3, func() measured { return timed(func() { s.post(one) }) })
		report("over HTTP"+on, small, s.batchRate(b.bodies(many, 1000), 1000))
		b.atExit()
	}
	predictor := b.predictor()
	inGo := func(table string) measured {
		inputs := b.inputs(table)
		return fastest(2, func() measured {
			return timed(func() {
				for batch := range slices.Chunk(inputs, 1000) {
					predictor.Predict(batch, 3)
				}
			})
		})
	}
	report("in Go, one goroutine", inGo(few), rows/inGo(many).wall)
}

// firstRows returns a table of another's first rows.
func (b *bench) firstRows(table string, rows int) string {
	path := b.temp("first.csv")
	b.writeRows(path, b.csvRows(table)[:1+rows])
	return path
}

// scoreByWorkflow starts from a home that has the model alone, so that no shard is reused.
func (b *bench) scoreByWorkflow(table, threads string) measured {
	job := fmt.Sprintf("{kind: predict, model: %q, data: %q, out: scored.csv}", b.exported(), table)
	b.must(os.WriteFile(b.temp("job.yaml"), []byte(job), 0o600))
	alone := *b
	alone.home = b.temp("workflow-home")
	b.must(os.RemoveAll(alone.home))
	alone.sluice("runs", "list") // The first start in a home also makes its database.
	return alone.sluice("run", b.temp("job.yaml"), "--threads", threads)
}

func (b *bench) exported() string {
	path := b.temp("exported.sluice")
	b.sluice("models", "export", "bench", "--out", path)
	return path
}

func (b *bench) predictor() *classifier.Predictor {
	file, err := os.ReadFile(b.exported())
	b.must(err)
	model, err := classifier.Read(bytes.NewReader(file), int64(len(file)))
	b.must(err)
	predictor, err := model.NewPredictor(nil)
	b.must(err)
	return predictor
}

func (b *bench) inputs(table string) (inputs []classifier.Input) {
	rows := b.csvRows(table)
	text := slices.Index(rows[0], "text")
	for _, row := range rows[1:] {
		inputs = append(inputs, classifier.Input{Text: row[text : text+1]})
	}
	return inputs
}

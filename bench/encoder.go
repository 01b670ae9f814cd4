package main

import (
	"fmt"
	"slices"

	"github.com/sluiceml/sluice/internal/steps/encode"
	"github.com/sluiceml/sluice/internal/steps/train"
	"github.com/sluiceml/sluice/models/encoder"
)

// encoderRun is what the peer prints of each of its tasks.
type encoderRun struct{ Best, Accuracy, Seconds float64 }

func (b *bench) encoderPeer(task, model string, files ...string) encoderRun {
	return decode[encoderRun](b, b.peer("encoder.py", slices.Concat([]string{task, model}, files, []string{"--threads", "1"})...))
}

// benchEncode times the whole command against the peer's fastest mode, which does not count loading or writing.
func benchEncode(b *bench) {
	for _, model := range encoder.Candidates(true) {
		for _, set := range []struct {
			name   string
			tokens float64 // a row
		}{{"banking77", 15}, {"reuters", 140}} {
			const seconds = 8
			header, rows := b.shuffledRows("text/" + set.name + "/train.csv")
			table := b.temp("encode.csv")
			b.writeRows(table, slices.Concat(header, rows[:min(len(rows), int(seconds*1e6/set.tokens/model.TokenCost))]))
			rate := func(threads string) float64 {
				run := fastest(2, func() measured {
					out := b.temp("vectors.parquet")
					return b.sluice("encode", table, "--text", "text", "--encoder", model.Name, "--out", out, "--threads", threads)
				})
				return float64(decode[encode.Result](b, run).Rows) / run.wall
			}
			one, what := rate("1"), fmt.Sprintf("%s on %s: rows/s on ", model.Name, set.name)
			b.rate(what+"one thread, against ONNX Runtime", one, b.encoderPeer("speed", model.Name, table).Best)
			b.rate(what+"two threads, against one", rate("2"), one)
		}
	}
}

func benchFewLabels(b *bench) {
	for _, name := range [][2]string{
		{"banking77", "train_5"}, {"banking77", "train_10"}, {"clinc150", "train_5"}, {"clinc150", "train_10"},
		{"curekart", "train"}, {"nusax_id", "train"},
	} {
		table, test, what := b.data("text/"+name[0]+"/"+name[1]+".csv"), b.data("text/"+name[0]+"/test.csv"), name[0]+" "+name[1]
		b.freshHome()
		run := b.sluice(b.trainArgs(table, "--test", test, "--encoder", "auto")...)
		result := decode[train.Result](b, run)
		peer := b.encoderPeer("frozen", result.EncoderGain.Tried, table, test)
		b.quality(what+": accuracy, against logistic regression on the same encoder", result.Test.Accuracy, peer.Accuracy)
		b.alone(what+": time and coverage", "%.0f s, %.3f", run.wall, result.Test.Coverage)
	}
}

func benchFineTunedEncoder(b *bench) {
	for _, set := range []string{"banking77", "mr"} {
		table, test := b.data("text/"+set+"/train.csv"), b.data("text/"+set+"/test.csv")
		b.freshHome()
		args := b.trainArgs(table, "--test", test, "--encoder", encoder.Default, "--model", "pretrained", "--epochs", "3", "--threads", "1")
		run := b.sluice(args...)
		peer := b.encoderPeer("tune", encoder.Default, table, test)
		b.quality(set+": accuracy of a fine-tuned encoder, against PyTorch", decode[trainedModel](b, run).Test.Accuracy, peer.Accuracy)
		b.seconds(set+": that whole command on one thread, against PyTorch's training loop", run.wall, peer.Seconds)
	}
}

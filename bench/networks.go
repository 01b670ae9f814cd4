package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
)

type trainedModel struct {
	Rows struct{ Fit float64 }
	Test struct {
		Accuracy, Coverage float64
		MacroF1            float64 `json:"macro_f1"`
	}
}

// trainArgs returns the arguments that train the model "bench" on a table with the columns text, and label or labels.
// It has no encoder unless more names one.
func (b *bench) trainArgs(table string, more ...string) []string {
	label := "label"
	if b.isMultiLabel(table) {
		label = "labels"
	}
	return append([]string{"train", table, "--text", "text", "--" + label, label, "--name", "bench", "--encoder", "none"}, more...)
}

func (b *bench) isMultiLabel(table string) bool {
	file, err := os.Open(table)
	b.must(err)
	defer file.Close()
	header, err := bufio.NewReader(file).ReadBytes('\n')
	b.must(err)
	return bytes.Contains(header, []byte("labels"))
}

func (b *bench) headerAndRows(table string) (header, rows []byte) {
	content, err := os.ReadFile(table)
	b.must(err)
	end := bytes.IndexByte(content, '\n') + 1
	return content[:end], content[end:]
}

// repeated returns a large table, made of another's rows over and over.
func (b *bench) repeated(table string) string {
	const megabytes = 20
	header, rows := b.headerAndRows(table)
	path := b.temp("repeated.csv")
	b.must(os.WriteFile(path, slices.Concat(header, bytes.Repeat(rows, megabytes<<20/len(rows)+1)), 0o600))
	return path
}

// scoringRate returns the rows per second of the whole predict command, from file to file.
func (b *bench) scoringRate(table, threads string) float64 {
	scored := fastest(2, func() measured {
		return b.sluice("predict", "bench", table, "--out", b.temp("scored.csv"), "--threads", threads)
	})
	return decode[struct{ Rows float64 }](b, scored).Rows / scored.wall
}

// trainingRate returns the rows per second of the epochs alone, as the peer's is: from two runs of different lengths.
func (b *bench) trainingRate(table, network, threads string, epochs int) float64 {
	run := func(epochs int) measured {
		b.freshHome()
		return b.sluice(b.trainArgs(table, "--model", network, "--epochs", strconv.Itoa(epochs), "--threads", threads,
			"--set", "preset=reference", "--set", "anonymize=false", "--set", "max_tokens=256")...)
	}
	short, long := run(1), run(1+epochs)
	return decode[trainedModel](b, long).Rows.Fit * float64(epochs) / (long.wall - short.wall)
}

// readingScript is the work that the PyTorch peer leaves untimed, and that our figure from file to file includes.
const readingScript = `
import csv, re, sys, time
csv.field_size_limit(sys.maxsize)
start, words = time.perf_counter(), {}
texts = (row["text"].lower() for row in csv.DictReader(open(sys.argv[1], encoding="utf-8")))
rows = [[words.get(w, 1) for w in re.findall(r"\w+", text)[:256]] for text in texts]
print(len(rows) / (time.perf_counter() - start))`

// processor is a kind of machine that this one can imitate.
type processor struct {
	name  string   // as the start of a line
	caps  []string // the environment that holds both engines to its instructions
	modes []string // those of PyTorch that may be its fastest
}

var (
	thisProcessor = processor{modes: []string{"tuned", "bf16"}}
	onlyAVX2      = processor{name: "AVX2, ", modes: []string{"tuned"}, caps: []string{
		"SLUICE_KERNELS=avx2", "ATEN_CPU_CAPABILITY=avx2", "ONEDNN_MAX_CPU_ISA=AVX2", "MKL_ENABLE_INSTRUCTIONS=AVX2",
	}}
)

// benchNetwork compares a reference network with PyTorch's fastest mode, on short and on long texts.
func benchNetwork(network string, epochs int, on processor) func(*bench) {
	type rates struct {
		Train   float64 `json:"train_rows_per_s_wall"`
		Predict float64 `json:"predict_rows_per_s_wall"`
	}
	return func(b *bench) {
		b.environment = on.caps
		defer func() { b.environment = nil }()
		for _, set := range []string{"banking77", "reuters"} {
			table := b.data("text/" + set + "/train.csv")
			var torch rates
			for _, mode := range on.modes {
				got := decode[rates](b, b.peer("torch_nets.py", network, table, "--mode", mode, "--seconds", "4"))
				torch = rates{max(torch.Train, got.Train), max(torch.Predict, got.Predict)}
			}
			reading := decode[float64](b, b.measure(exec.Command(b.python, "-c", readingScript, table)))
			what := fmt.Sprintf("%s%s, %s: ", on.name, network, set)
			two, one := b.trainingRate(table, network, "2", epochs), b.trainingRate(table, network, "1", epochs)
			b.rate(what+"training, rows/s on one thread, against PyTorch", one, torch.Train)
			b.rate(what+"training on two threads, against ours on one", two, one)
			large := b.repeated(table)
			two, one = b.scoringRate(large, "2"), b.scoringRate(large, "1")
			b.rate(what+"prediction from file to file, rows/s on one thread, against PyTorch", one, 1/(1/torch.Predict+1/reading))
			b.rate(what+"prediction on two threads, against ours on one", two, one)
		}
	}
}

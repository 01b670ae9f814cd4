package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/models/encoder"
)

// feature is one piece of work, as each interface asks for it.
type feature struct {
	name    string
	table   string   // the path of its input
	command []string // which also gives the workflow its job file
	python  string   // an expression of `sluice`, `frame` and `models`
	served  string   // the model that does it over HTTP, if any
	query   string
}

// benchFeatures times the same work through every interface that has it, on a small table and a larger one.
func benchFeatures(b *bench) {
	header, rows := b.shuffledRows("text/clinc150/train.csv")
	few := b.data("text/clinc150/train_10.csv")
	b.sluice(b.trainArgs(few, "--model", "pretrained", "--encoder", encoder.Default)...)
	b.sluice("models", "export", "bench", "--out", b.temp("encoder.sluice"))
	b.sluice(b.trainArgs(few)...)
	b.sluice("models", "export", "bench", "--out", b.temp("plain.sluice"))
	for _, size := range []int{100, len(rows)} {
		b.writeRows(b.temp("texts.csv"), slices.Concat(header, rows[:size]))
		centre := generate.Centre{Rows: size, Agents: 8 + size/200, Issues: 4, Months: 2, Effect: -0.5, Seed: 1}
		b.must(atomicfile.Write(b.temp("conversations.csv"), atomicfile.Private, centre.WriteCSV))
		for _, f := range b.features() {
			times := []string{b.byCommand(f), b.byWorkflow(f), b.inPython(f), b.overHTTP(f, size)}
			b.alone(fmt.Sprintf("%s, %d rows: seconds by command, by workflow, in Python and over HTTP", f.name, size),
				"%s", strings.Join(times, ", "))
		}
	}
}

func (b *bench) features() []feature {
	texts, conversations, out := b.temp("texts.csv"), b.temp("conversations.csv"), b.temp("out.parquet")
	scoring := func(name, model, flag string) feature {
		f := feature{name: name, table: texts, served: b.temp(model + ".sluice"), python: fmt.Sprintf("models[%q].decide(frame)", model)}
		if f.command = []string{"predict", f.served, texts, "--out", out}; flag != "" {
			f.command, f.query = append(f.command, "--"+flag), "?"+flag+"=true"
			f.python = fmt.Sprintf("models[%q].decide(frame, %s=True)", model, flag)
		}
		return f
	}
	onText := func(job string) feature {
		return feature{
			name: "`" + job + "`", table: texts, command: []string{job, texts, "--text", "text", "--out", out},
			python: "sluice." + job + `(frame, text="text")`,
		}
	}
	plain, pretrained := b.temp("plain.sluice"), b.temp("encoder.sluice")
	return []feature{
		scoring("`predict`", "plain", ""), scoring("`predict --explain`", "plain", "explain"),
		scoring("`predict` with an encoder", "encoder", ""), onText("anonymize"), onText("encode"), onText("discover"),
		{
			name: "`evaluate --by --against`", table: texts,
			command: []string{"evaluate", plain, texts, "--by", "domain", "--against", pretrained},
			python:  `sluice.evaluate(models["plain"], frame, by="domain", against=models["encoder"])`,
		},
		{
			name: "`train --effort quick`", table: texts,
			command: []string{"train", texts, "--text", "text", "--label", "domain", "--name", "domains", "--effort", "quick"},
			python:  `sluice.Classifier(text="text", effort="quick").fit(frame, "domain")`,
		},
		{
			name: "`impact --adjust`", table: conversations,
			command: []string{
				"impact", conversations, "--handle-time", "handle_seconds", "--treatment", "suggested",
				"--agent", "agent", "--adjust", "issue",
			},
			python: `sluice.impact(frame, handle_time="handle_seconds", treatment="suggested", agent="agent", adjust="issue")`,
		},
	}
}

// usedHome leaves a home that has its database and the default encoder, and no step that a feature could reuse.
func (b *bench) usedHome() {
	b.freshHome()
	b.sluice("runs", "list")
	b.writeRows(b.temp("one.csv"), [][]string{{"text"}, {"hello"}})
	b.sluice("encode", b.temp("one.csv"), "--text", "text", "--out", b.temp("one.parquet"))
}

func (b *bench) byCommand(f feature) string {
	b.usedHome()
	return fmt.Sprintf("%.2f", b.sluice(f.command...).wall)
}

func (b *bench) byWorkflow(f feature) string {
	b.usedHome()
	b.must(os.WriteFile(b.temp("job.yaml"), b.sluice(append(f.command, "--print-job")...).stdout, 0o600))
	return fmt.Sprintf("%.2f", b.sluice("run", b.temp("job.yaml")).wall)
}

// pythonScript times one call on a frame that is in memory, with models that are loaded.
const pythonScript = `
import sys, time
import pandas, sluice
table, call, folder = sys.argv[1:]
frame = pandas.read_csv(table, keep_default_na=False)
models = {name: sluice.load(f"{folder}/{name}.sluice") for name in ("plain", "encoder")}
start = time.perf_counter()
eval(call)
print(time.perf_counter() - start)`

func (b *bench) inPython(f feature) string {
	b.usedHome()
	command := exec.Command(b.client, "-c", pythonScript, f.table, f.python, b.scratch)
	command.Env = append(os.Environ(), "SLUICE_BINARY="+b.binary, "SLUICE_HOME="+b.home)
	return fmt.Sprintf("%.2f", decode[float64](b, b.measure(command)))
}

func (b *bench) overHTTP(f feature, rows int) string {
	if f.served == "" {
		return "none"
	}
	s := b.serve(f.served)
	defer b.atExit()
	s.path += f.query
	bodies := b.bodies(f.table, min(rows, 1000))
	return fmt.Sprintf("%.2f", timed(func() { s.post(bodies) }).wall)
}

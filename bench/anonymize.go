package main

import (
	"bytes"
	"os"
	"strings"
)

func benchAnonymize(b *bench) {
	found := b.temp("found.jsonl")
	for _, set := range []string{"pii/presidio_synth_v2", "pii/names_de", "pii/names_zh", "ner/wnut17/test"} {
		score, _ := b.scoreAnonymized(set)
		if strings.HasPrefix(set, "ner/") { // Its other types are not personal.
			b.alone("anonymize: recall of people in "+set, "%.3f", score.ByLabel.Person)
		} else {
			b.alone("anonymize: recall, precision, other text kept in "+set, "%.3f, %.3f, %.3f", score.Recall, score.Precision, score.Kept)
		}
	}

	// Only the bytes of text count, though the command also reads and writes the JSON around them.
	const copies = 100
	rows, err := os.ReadFile(b.data("pii/presidio_synth_v2.jsonl"))
	b.must(err)
	textBytes := 0
	for row := range bytes.Lines(rows) {
		textBytes += len(decode[struct{ Text string }](b, measured{stdout: row}).Text)
	}
	b.must(os.WriteFile(b.temp("dense.jsonl"), bytes.Repeat(rows, copies), 0o600))
	run := fastest(3, func() measured {
		return b.sluice("anonymize", b.temp("dense.jsonl"), "--text", "text", "--threads", "1", "--out", found)
	})
	b.alone("anonymize: text dense with personal data, whole command", "%.0f MB a CPU-second", float64(copies*textBytes)/1e6/run.cpu)
}

type anonymizedScore struct {
	Recall, Precision, Kept float64
	ByLabel                 struct{ Person float64 } `json:"recall_by_label"`
}

func (b *bench) scoreAnonymized(set string, flags ...string) (anonymizedScore, measured) {
	truth, found := b.data(set+".jsonl"), b.temp("found.jsonl")
	run := b.sluice(append([]string{"anonymize", truth, "--text", "text", "--spans", "--out", found}, flags...)...)
	return decode[anonymizedScore](b, b.peer("score_spans.py", "pii", truth, found)), run
}

func benchDetector(b *bench) {
	for _, set := range []string{"pii/presidio_synth_v2", "ner/wnut17/test"} {
		alone, _ := b.scoreAnonymized(set)
		score, run := b.scoreAnonymized(set, "--detector", "dslim/bert-base-NER")
		b.alone("detector: recall of people, and other text kept, without and with it in "+set+"; CPU time",
			"%.3f, %.3f; %.3f, %.3f; %.1f s", alone.ByLabel.Person, alone.Kept, score.ByLabel.Person, score.Kept, run.cpu)
	}
}

package main

import (
	"bytes"
	"os"
)

func benchAnonymize(b *bench) {
	truth, found := b.data("pii/presidio_synth_v2.jsonl"), b.temp("found.jsonl")
	b.sluice("anonymize", truth, "--text", "text", "--spans", "--out", found)
	score := decode[struct{ Recall, Precision, Kept float64 }](b, b.peer("score_spans.py", "pii", truth, found))
	b.alone("anonymize: recall, precision, other text kept", "%.3f, %.3f, %.3f", score.Recall, score.Precision, score.Kept)

	// Only the bytes of text count, though the command also reads and writes the JSON around them.
	const copies = 100
	rows, err := os.ReadFile(truth)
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

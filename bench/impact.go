package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/generate"
)

// mixedFit is what Sluice and lme4 both print.
type mixedFit struct {
	Criterion float64 `json:"reml_criterion"`
	CPU       float64 `json:"cpu_seconds"` // lme4's, for its fit alone
	Savings   struct{ Overall float64 }
}

func benchImpact(b *bench) {
	insteval := b.data("mixed/insteval/data.csv")
	b.againstLme4("InstEval", insteval, "y ~ service + (1 | s) + (1 | d) + (1 | dept)")

	path := b.temp("conversations.csv")
	centre := generate.Centre{Rows: 200_000, Agents: 800, Issues: 60, Months: 8, Effect: -0.5, Seed: 1}
	b.must(atomicfile.Write(path, 0o600, centre.WriteCSV))
	savings := []string{"--treatment", "suggested", "--time", "started_at"}
	b.againstLme4("200,000 conversations, with savings", path,
		"log(handle_seconds) ~ suggested + concurrency + (1 + suggested | agent) + (1 + suggested | issue)", savings...)

	columns := strings.Fields("--handle-time handle_seconds --agent agent --issue issue --concurrency concurrency")
	for _, size := range [][2]int{{100_000, 800}, {1_000_000, 800}, {10_000_000, 5000}} {
		centre.Rows, centre.Agents = size[0], size[1]
		b.must(atomicfile.Write(path, 0o600, centre.WriteCSV))
		b.freshHome()
		ours := b.sluice(slices.Concat([]string{"impact", path}, savings, columns)...)
		truth, _ := centre.Savings()
		b.alone(fmt.Sprintf("impact, %d rows, %d agents", centre.Rows, centre.Agents), "%.1f s, %.0f MiB; savings off by %.2f points",
			ours.wall, ours.peakMiB, 100*math.Abs(decode[mixedFit](b, ours).Savings.Overall-truth))
	}
	b.must(os.Remove(path))
}

func (b *bench) againstLme4(what, path, formula string, flags ...string) {
	ours := fastest(3, func() measured {
		b.freshHome()
		return b.sluice(append([]string{"impact", path, "--formula", formula}, flags...)...)
	})
	theirs := decode[mixedFit](b, b.peer("lmer.R", path, formula))
	b.seconds("impact, "+what+": the whole command's CPU against lme4's fit", ours.cpu, theirs.CPU)
	b.quality("impact, "+what+": REML criterion", decode[mixedFit](b, ours).Criterion, theirs.Criterion)
}

package e2e

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/steps/train"
)

func TestForwardsAreLearnedFromAndEveryJobSaysWhatItStripped(t *testing.T) {
	const headers = "\n\nFrom: Ann\nSent: Monday\nSubject: RE: Help\n\n"
	records := [][]string{{"subject", "text", "topic"}}
	for i, ticket := range (generate.Desk{Rows: 900, Seed: 1}).Tickets() {
		subject, text := "FW: Help", "This one is yours"+headers+ticket.Text
		if i%3 == 0 {
			subject, text = "RE: Help", ticket.Text+headers+"How can we help?"
		}
		records = append(records, []string{subject, text, ticket.Topic})
	}
	var table strings.Builder
	require.NoError(t, csv.NewWriter(&table).WriteAll(records))
	u := newUser(t)
	u.write("tickets.csv", table.String())

	trained := runJSON[train.Result](u, trainTopics("--text", "subject", "--model", "linear")...)
	require.Greater(t, trained.Metrics.Accuracy, 0.9)
	const note = `tickets.csv: stripping quoted replies removed \d+\.\d% of the text \(cells shortened: 300\)`
	require.Regexp(t, note, fmt.Sprint(trained.Notes))
	u.write("predict.yaml", u.run("predict", "topics", "tickets.csv", "--out", "sharded.csv", "--print-job"))
	for _, command := range [][]string{
		{"predict", "topics", "tickets.csv", "--out", "scored.csv"},
		{"run", "predict.yaml"},
		{"evaluate", "topics", "tickets.csv"},
		{"calibrate", "topics", "tickets.csv"},
		{"audit", "topics", "tickets.csv", "--out", "audited.csv"},
		{"embed", "tickets.csv", "--text", "subject", "--text", "text", "--out", "vectors.txt"},
	} {
		require.Regexp(t, note, u.run(command...), command)
	}
}

package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps/evaluate"
	"github.com/sluiceml/sluice/internal/steps/predict"
	"github.com/sluiceml/sluice/internal/steps/train"
	"github.com/sluiceml/sluice/models/metrics"
)

// writeClaims writes tickets whose labels follow from an amount alone. One in ten has no amount.
func (u *user) writeClaims(name string, rows int, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	lines := []string{"text,amount,above,band"}
	for _, ticket := range (generate.Desk{Rows: rows, Seed: seed}).Tickets() {
		amount := float64(random.IntN(120_000)) / 100
		cells := fmt.Sprintf("%.2f,%t,%t", amount, amount > 200, 200 < amount && amount < 900)
		if random.IntN(10) == 0 {
			cells = ",false,true"
		}
		lines = append(lines, `"`+strings.ReplaceAll(ticket.Text, `"`, `""`)+`",`+cells)
	}
	u.write(name, strings.Join(lines, "\n"))
}

func TestANumberIsUsedAsANumber(t *testing.T) {
	u := newUser(t)
	u.writeClaims("claims.csv", 600, 1)
	u.writeClaims("later.csv", 500, 2)
	for label, family := range map[string]string{"above": "cnn", "band": "linear"} {
		u.run("train", "claims.csv", "--text", "text", "--number", "amount", "--label", label, "--name", label, "--model", family)
		got := runJSON[evaluate.Evaluation](u, "evaluate", label, "later.csv").Summary
		require.Greater(t, got.Accuracy, 0.95, label)
		require.Greater(t, got.Coverage, 0.5, label)
	}

	u.write("new.csv", "text;amount\nmy parcel is late;1.150,50\nmy parcel is late;450,00\nmy parcel is late;\n")
	u.write("job.yaml", "{kind: predict, model: band, data: new.csv, out: scored.csv, explain: true, shard_rows: 1}")
	u.run("run", "job.yaml")
	server := u.serve("band")
	for i, amount := range []string{"1150.5", `"450"`, "null"} {
		row := u.readCSV("scored.csv")[i]
		require.Equal(t, []string{strconv.FormatBool(i > 0), "amount"}, []string{row["predicted"], row["because_columns"]})
		body := `{"rows": [{"text": "my parcel is late", "amount": ` + amount + `}]}`
		_, answer := server.call(http.MethodPost, "/v1/models/band/predict", body)
		require.Contains(t, answer, `"confidence":`+row["confidence"]+",")
	}
	status, answer := server.call(http.MethodPost, "/v1/models/band/predict", `{"rows": [{"text": "late", "amount": "ten"}]}`)
	require.Equal(t, http.StatusBadRequest, status)
	require.Contains(t, answer, "rows[0].amount")
	u.write("bad.csv", "text,amount\nlate,12\nlate,ten\n")
	u.refused("is not a number", "predict", "band", "bad.csv", "--out", "-")
	u.run("audit", "band", "claims.csv", "--out", "audited.csv")

	u.refused("--number", "train", "claims.csv", "--text", "text", "--option", "amount", "--label", "band", "--name", "x")
	u.refused("--number", "train", "claims.csv", "--text", "text", "--label", "amount", "--name", "x")
}

func TestExplanationsAreFaithful(t *testing.T) {
	u := withTickets(t, 1500)
	u.run(trainTopics("--effort", "quick")...)
	u.writeTickets("new.csv", generate.Desk{Rows: 300, Seed: 5, Vague: 0.1})
	u.run("predict", "topics", "new.csv", "--scores", "--out", "plain.csv")
	u.run("predict", "topics", "new.csv", "--scores", "--explain", "--out", "explained.csv")
	plain, explained := u.readCSV("plain.csv"), u.readCSV("explained.csv")
	random, erased := rand.New(rand.NewPCG(1, 2)), []string{"text"}
	for i, row := range explained {
		require.Subset(t, row, plain[i], "explaining changes no other column")
		require.Equal(t, row["decision"] == "review", row["review_reason"] != "", row)
		require.NotContains(t, row["read_as"], "@")
		words := regexp.MustCompile(`[\w']+`).FindAllString(strings.ToLower(row["read_as"]), -1)
		because := strings.Split(strings.ToLower(strings.NewReplacer("<", "", ">", "").Replace(row["because"])), "|")
		others := without(words, because)
		random.Shuffle(len(others), func(a, b int) { others[a], others[b] = others[b], others[a] })
		others = others[:min(len(others), len(because))]
		erased = append(erased, strings.Join(without(words, because), " ")+" .", strings.Join(without(words, others), " ")+" .")
	}
	u.write("erased.csv", strings.Join(erased, "\n"))
	u.run("predict", "topics", "erased.csv", "--scores", "--out", "rescored.csv")
	var falls [2]float64
	for i, row := range u.readCSV("rescored.csv") {
		score := "score_" + explained[i/2]["predicted"]
		falls[i%2] += (must.Get(strconv.ParseFloat(explained[i/2][score], 64)) - must.Get(strconv.ParseFloat(row[score], 64))) / 300
	}
	t.Logf("the score falls by %.3f without the words, and by %.3f without as many others", falls[0], falls[1])
	require.Greater(t, falls[0], 0.3)
	require.Greater(t, falls[0], 5*falls[1])

	body := fmt.Sprintf(`{"rows": [{"text": %q}]}`, explained[0]["text"])
	_, answer := u.serve("topics").call(http.MethodPost, "/v1/models/topics/predict?explain=true&scores=true", body)
	got := decodeJSON[struct {
		Predictions []struct {
			Because string
			ReadAs  string   `json:"read_as"`
			Score   *float64 `json:"score_invoice"`
		}
	}](t, answer).Predictions[0]
	require.Equal(t, []string{explained[0]["because"], explained[0]["read_as"]}, []string{got.Because, got.ReadAs})
	require.Equal(t, must.Get(strconv.ParseFloat(explained[0]["score_invoice"], 64)), *got.Score)
}

func without(words, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(unwanted, word) })
}

// mislabelledInChat returns tickets of which every third in chat has the wrong topic.
func mislabelledInChat(rows int, seed uint64) []generate.Ticket {
	tickets := generate.Desk{Rows: rows, Seed: seed}.Tickets()
	for i := range tickets {
		if tickets[i].Channel == "chat" && i%3 == 0 {
			tickets[i].Topic = tickets[(i+1)%rows].Topic
		}
	}
	return tickets
}

func TestSegmentsAgreeWithPredictAndAWeakOneIsMarked(t *testing.T) {
	u := newUser(t)
	u.writeTable("tickets.csv", mislabelledInChat(3000, 1))
	u.writeTable("later.csv", mislabelledInChat(2000, 2))
	made := runJSON[train.Result](u, trainTopics("--model", "linear", "--option", "channel", "--precision", "0.85")...)
	require.Contains(t, strings.Join(made.Notes, " "), "where channel is chat")
	u.write("job.yaml", "{kind: evaluate, model: topics, data: later.csv, by: [channel, team]}")
	got := runJSON[evaluate.Evaluation](u, "run", "job.yaml")
	require.Equal(t, got.By, runJSON[evaluate.Evaluation](u, "evaluate", "topics", "later.csv", "--by", "channel", "--by", "team").By)

	runJSON[predict.Result](u, "predict", "topics", "later.csv", "--out", "scored.csv")
	require.Len(t, got.By["channel"], 3)
	for channel, segment := range got.By["channel"] {
		var rows, right, auto, autoRight float64
		for _, row := range u.readCSV("scored.csv") {
			if row["channel"] == channel {
				isRight, isAuto := metrics.Indicator(row["predicted"] == row["topic"]), metrics.Indicator(row["decision"] == "auto")
				rows, right, auto, autoRight = rows+1, right+isRight, auto+isAuto, autoRight+isRight*isAuto
			}
		}
		require.Equal(t, []float64{rows, right / rows, auto / rows, autoRight / auto},
			[]float64{float64(segment.Rows), segment.Accuracy, segment.Coverage, segment.AutoPrecision}, channel)
		require.Equal(t, channel == "chat", segment.BelowPromise, channel)
		require.Equal(t, channel == "chat", made.By["channel"][channel].BelowPromise, channel)
	}
	printed := u.run("evaluate", "topics", "later.csv", "--by", "channel")
	require.Regexp(t, `(?s)Most confused:.*\nchat .*below the promise\n.*Report: `, printed)
	require.Contains(t, string(must.Get(os.ReadFile(got.Report))), "below the promise")
	u.refused("more than 1000 different values", "evaluate", "topics", "later.csv", "--by", "id")
	u.refused("the model's text", "evaluate", "topics", "later.csv", "--by", "text")
}

func TestTwoModelsAreComparedOnTheRowsThatNeitherLearned(t *testing.T) {
	u := newUser(t)
	u.writeTickets("tickets.csv", generate.Desk{Rows: 2000, Seed: 1, Vague: 0.3})
	u.writeTickets("later.csv", generate.Desk{Rows: 1000, Seed: 2, Vague: 0.3})
	plain := runJSON[train.Result](u, trainTopics("--model", "linear")...)
	u.run(trainTopics("--model", "linear", "--option", "channel")...)
	got := runJSON[evaluate.Evaluation](u, "evaluate", "topics@2", "later.csv", "--against", "topics@1", "--out", "differ.csv")
	require.Positive(t, got.Comparison.Quality.Low, "the channel settles the vague tickets")

	u.run("predict", "topics@1", "later.csv", "--out", "1.csv")
	u.run("predict", "topics@2", "later.csv", "--out", "2.csv")
	var want, written []string
	old := u.readCSV("1.csv")
	for i, row := range u.readCSV("2.csv") {
		if row["predicted"] != old[i]["predicted"] {
			want = append(want, row["id"]+row["predicted"]+old[i]["predicted"])
		}
	}
	for _, row := range u.readCSV("differ.csv") {
		written = append(written, row["id"]+row["predicted"]+row["against_predicted"])
	}
	require.Equal(t, want, written)
	require.Len(t, want, got.Differences.Rows)

	learned := runJSON[evaluate.Evaluation](u, "evaluate", "topics@2", "tickets.csv", "--against", "topics@1")
	require.True(t, learned.Comparison == nil || learned.Comparison.Rows < 100, "%+v", learned.Comparison)
	u.refused("--against", "evaluate", "topics", "later.csv", "--out", "differ.csv")

	// The gain that a merge is said to bring is about what training with it brings.
	merge := plain.Merges[0]
	renaming := fmt.Sprintf("label_map={%s: %s}", merge.From, merge.Into)
	merged := runJSON[train.Result](u, trainTopics("--model", "linear", "--set", renaming)...)
	require.InDelta(t, merge.CoverageGain, merged.Metrics.Coverage-plain.Metrics.Coverage, 0.05)
}

package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/steps/monitor"
)

func TestMonitorTellsOfEachAlertOnceAndRetrains(t *testing.T) {
	posts := make(chan string, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var event struct{ Kind, Text string }
		if err := json.NewDecoder(r.Body).Decode(&event); err != nil || event.Text == "" {
			t.Errorf("the webhook got %+v: %v", event, err)
		}
		posts <- event.Kind
	}))
	defer hook.Close()
	u := withTickets(t, 1000)
	u.env = []string{"SLUICE_WEBHOOK=" + hook.URL + "/planted-hook-secret"}
	u.write("train.yaml", u.run(trainTopics("--model", "linear", "--print-job")...))
	u.run("schedule", "create", "train.yaml", "--id", "retrain", "--cron", "0 0 29 2 *")
	up := u.start("up")
	up.await("Ctrl-C")

	example, err := os.ReadFile("../examples/monitor.yaml")
	if err != nil {
		t.Fatal(err)
	}
	u.write("monitor.yaml", string(example))
	watch := func(traffic generate.Traffic, triggered string, want ...string) {
		t.Helper()
		var table strings.Builder
		if err := traffic.WriteCSV(&table); err != nil {
			t.Fatal(err)
		}
		u.write("predictions.csv", table.String())
		result := runJSON[monitor.Result](u, "run", "monitor.yaml", "--set", "retrain=retrain")
		var got []string
		for len(posts) > 0 {
			got = append(got, <-posts)
		}
		if slices.Sort(got); !slices.Equal(got, want) || result.Posted != len(want) || result.Triggered != triggered {
			t.Fatalf("posted %v, want %v; the result: %+v", got, want, result)
		}
	}
	traffic := generate.Traffic{Days: 16, Seed: 1, Busiest: 30}
	watch(traffic, "")
	traffic.Burst = generate.Burst{Tag: 2, First: 15*24 + 12, Hours: 2, Times: 3}
	watch(traffic, "", "spike")
	traffic.Burst.Hours, traffic.Worse = 4, 24
	watch(traffic, "retrain", "auto_share", "confidence", "precision")
	watch(traffic, "")
	if page := u.read("dashboard.html"); !strings.Contains(page, "late_delivery has had") {
		t.Error("the dashboard does not show the spike")
	}

	up.until("saw the model retrained", func() bool { return strings.Contains(u.run("models", "list"), "topics@1") })
	u.requireNoTrace("planted-hook-secret")
}

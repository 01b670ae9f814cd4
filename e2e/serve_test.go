package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/sluiceml/sluice/datasets/clickhousetest"
	"github.com/sluiceml/sluice/internal/browsertest"
	"github.com/sluiceml/sluice/internal/steps/monitor"
)

// api is a running `sluice serve`.
type api struct {
	*process
	url, token string
}

func (u *user) serve(args ...string) *api {
	u.t.Helper()
	p := u.start(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	p.await("Ctrl-C")
	return &api{process: p, url: regexp.MustCompile(`http://[\d.:]+`).FindString(p.stdout.String())}
}

func (a *api) call(method, path, body string) (status int, answer string) {
	request, err := http.NewRequest(method, a.url+path, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	if a.token != "" {
		request.Header.Set("Authorization", "Bearer "+a.token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(content)
}

func (a *api) predict(name string, rows ...map[string]string) []map[string]any {
	a.t.Helper()
	body, err := json.Marshal(map[string]any{"rows": rows})
	if err != nil {
		a.t.Fatal(err)
	}
	var answer struct{ Predictions []map[string]any }
	status, text := a.call("POST", "/v1/models/"+name+"/predict", string(body))
	if err := json.Unmarshal([]byte(text), &answer); err != nil || status != http.StatusOK || len(answer.Predictions) != len(rows) {
		a.t.Fatalf("status %d: %.300s", status, text)
	}
	return answer.Predictions
}

func (a *api) stop() {
	a.t.Helper()
	if err := a.command.Process.Signal(syscall.SIGTERM); err != nil {
		a.t.Fatal(err)
	}
	a.succeed()
}

func TestServeAnswersAsPredictDoes(t *testing.T) {
	u := newTagger(t)
	u.run("train", "old.csv", "--text", "text", "--option", "channel", "--label", "team", "--label", "topic",
		"--name", "cascade", "--model", "linear")
	u.run("models", "export", "cascade", "--out", "file.sluice")
	server := u.serve("tags", "file.sluice", "--rules", "tags=rules.yaml", "--id", "id", "--log", "log")
	rows := u.readCSV("new.csv")
	for name, args := range map[string][]string{"tags": {"tags", "--rules", "rules.yaml"}, "file": {"file.sluice"}} {
		u.run(append(append([]string{"predict"}, args...), "new.csv", "--id", "id", "--out", "want.jsonl")...)
		batch := server.predict(name, rows...)
		for i, line := range strings.Split(strings.TrimSpace(u.read("want.jsonl")), "\n") {
			var want map[string]any
			if err := json.Unmarshal([]byte(line), &want); err != nil {
				t.Fatal(err)
			}
			if alone := server.predict(name, rows[i])[0]; !reflect.DeepEqual(batch[i], want) || !reflect.DeepEqual(alone, want) {
				t.Fatalf("predict gives %v; a batch %v; a row alone %v", want, batch[i], alone)
			}
		}
	}
	_, metrics := server.call("GET", "/metrics", "")
	for _, line := range []string{
		`sluice_requests_total{code="200",model="tags"} 401`,
		`sluice_predictions_total{decision="auto",label="urgent",model="tags"}`,
	} {
		if !strings.Contains(metrics, line) {
			t.Errorf("the metrics lack %s", line)
		}
	}
	alerts, err := os.ReadFile("../examples/prometheus/alerts.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range regexp.MustCompile(`sluice_\w+`).FindAllString(string(alerts), -1) {
		if !strings.Contains(metrics, "\n"+name) {
			t.Errorf("the example alerts use %s, which is not a metric", name)
		}
	}

	server.stop()
	parts, err := filepath.Glob(u.path("log/*/*.jsonl"))
	if err != nil || len(parts) == 0 {
		t.Fatalf("no log: %v", err)
	}
	for _, part := range parts {
		logged, err := os.ReadFile(part)
		if err != nil || bytes.Contains(logged, []byte("parcel")) || strings.Contains(server.stderr.String(), "parcel") {
			t.Errorf("a row's text was logged: %v", err)
		}
	}
	u.refused("choose one with --name", "monitor", "log")
	if watched := runJSON[struct{ Rows int }](u, "monitor", "log", "--name", "tags"); watched.Rows != 2*len(rows) {
		t.Errorf("the monitor found %d rows in the log", watched.Rows)
	}
}

func TestServeReloadsWithNoFailedRequest(t *testing.T) {
	u := newTagger(t)
	server := u.serve("tags", "--rules", "rules.yaml")
	const request = `{"rows": [{"text": "my parcel has not arrived after a week", "channel": "web"}]}`
	var done atomic.Bool
	var clients sync.WaitGroup
	defer clients.Wait()
	defer done.Store(true)
	for range 2 {
		clients.Go(func() {
			for ; !done.Load(); time.Sleep(2 * time.Millisecond) {
				if status, answer := server.call("POST", "/v1/models/tags/predict", request); status != http.StatusOK {
					t.Errorf("status %d: %s", status, answer)
					return
				}
			}
		})
	}
	answers := func(words ...string) {
		t.Helper()
		server.until(fmt.Sprint("answered ", words), func() bool {
			_, answer := server.call("POST", "/v1/models/tags/predict", request)
			return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(answer, word) })
		})
	}
	train := func(more ...string) {
		u.run(append([]string{"train", "old.csv", "--text", "text", "--name", "tags", "--model", "linear"}, more...)...)
	}
	answers("tags@1", "logistics")
	u.write("rules.yaml", `rules: [{when: has("delivery") and column("plan") == "", queue: vans}]`)
	answers("vans", `No row has \"plan\"`)

	u.write("rules.yaml", `rules: [{when: has("delivry"), queue: lorries}]`)
	server.await("no label")
	train("--labels", "tags", "--precision", "0.9")
	answers("tags@2", "vans") // Broken rules hold no promotion back.

	u.write("rules.yaml", `rules: [{when: has("delivery"), queue: lorries}]`)
	answers("lorries")
	train("--labels", "tags", "--option", "customer")
	server.await("tags@3 needs the column")
	train("--label", "topic")
	server.await(`no label \"delivery\"`)
	answers("tags@2", "lorries")
	if _, metrics := server.call("GET", "/metrics", ""); !strings.Contains(metrics, `sluice_reload_failing{model="tags"} 1`) {
		t.Error("the metrics do not tell of the version that was held back")
	}
	u.run("models", "promote", "tags@1")
	answers("tags@1", "lorries")
}

func TestServeNeedsItsTokenAndThePageTakesIt(t *testing.T) {
	u := newTagger(t)
	u.env = []string{"SLUICE_TOKEN="}
	u.refused("needs a bearer token", "serve", "tags", "--listen", ":0")
	u.refused("there is no model", "serve", "tag", "--listen", "127.0.0.1:0")
	u.refused("ids are logged", "serve", "tags", "--id", "Text", "--listen", "127.0.0.1:0")
	u.env = []string{"SLUICE_TOKEN=test-only-token"}
	u.write("rules.yaml", `rules: [{when: "true", queue: "<b>desk</b>"}]`)
	server := u.serve("tags", "--rules", "rules.yaml")
	for _, server.token = range []string{"", "wrong"} {
		for path, want := range map[string]int{"/healthz": 200, "/openapi.json": 200, "/metrics": 401, "/v1/models": 401} {
			if status, _ := server.call("GET", path, ""); status != want {
				t.Errorf("%s with the token %q: status %d", path, server.token, status)
			}
		}
	}

	tab := browsertest.New(t)
	err := chromedp.Do(tab, chromedp.Navigate(server.url),
		chromedp.SendKeys("#token", "test-only-token\r"),
		chromedp.SendKeys("textarea", "I was charged twice for one order"),
		chromedp.Click("#send"), chromedp.WaitVisible("#answer"))
	if err != nil {
		t.Fatal(err)
	}
	shown, err := chromedp.Run(tab, chromedp.Evaluate[string](`document.getElementById("answer").innerText`))
	if err != nil || !strings.Contains(shown, "billing") || !strings.Contains(shown, "<b>desk</b>") {
		t.Errorf("the page shows %q: %v", shown, err)
	}
}

func TestServeLogsToClickHouse(t *testing.T) {
	u := newTagger(t)
	clickhousetest.Each(t, func(t *testing.T, database *clickhousetest.Server) {
		u.t = t
		server, rows := u.serve("tags", "--id", "id", "--log", "clickhouse:served"), u.readCSV("new.csv")
		server.predict("tags", rows...)
		server.stop()
		if got := database.Rows(t, "SELECT toString(uniqExact(id)) FROM served"); got[0][0] != "400" {
			t.Errorf("the table has %v ids", got)
		}
		watched := runJSON[monitor.Result](u, "monitor", "clickhouse:served", "--checked", "new.csv", "--label", "tags")
		if watched.Rows != len(rows) || len(watched.Precision) != 1 ||
			watched.Precision[0].Promise < 0.96 || watched.Precision[0].Share() < 0.8 {
			t.Errorf("%+v", watched)
		}
	})
}

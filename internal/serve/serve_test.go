package serve

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/models/fitting"
)

const (
	path    = "/v1/models/tickets/predict"
	oneRow  = `{"rows": [{"text": "I forgot my password"}]}`
	example = "../../models/classifier/testdata/tickets.sluice"
)

func put(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

// newServer serves a copy of the example model, under a rule that reads a number.
func newServer(t *testing.T) *Server {
	t.Helper()
	model, rules := filepath.Join(t.TempDir(), "tickets.sluice"), filepath.Join(t.TempDir(), "rules.yaml")
	content, err := os.ReadFile(example)
	if err != nil {
		t.Fatal(err)
	}
	put(t, model, content)
	put(t, rules, []byte(`rules: [{when: number("amount") > 100, priority: high}]`))
	config := Config{Models: []string{model}, Rules: []string{rules}}
	s, err := New(t.Context(), steps.Env{Host: fitting.Cores(2)}, config, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func ask(s *Server, body io.Reader, change ...func(*http.Request)) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodPost, "http://localhost"+path, body), httptest.NewRecorder()
	for _, apply := range change {
		apply(request)
	}
	s.handler().ServeHTTP(response, request)
	return response
}

func TestRequests(t *testing.T) {
	s := newServer(t)
	rows := func(n int, text string) string {
		return `{"rows": [` + strings.Repeat(`{"text": "`+text+`"},`, n-1) + `{"text": ""}]}`
	}
	for _, c := range []struct {
		body   string
		status int
		words  string
	}{
		{`{"rows": []}`, 200, `"predictions":[]`},
		{"\uFEFF" + `{"rows": [{" TEXT": "half \ud83d", "amount": 101, "other": {"a": [1]}}]}`, 200, `"priority":"high"`},
		{`{"rows": [{"text": null, "amount": ""}]}`, 200, `"decision":"review"`},
		{rows(MaxRows, "password"), 200, `"predicted":"password"`},
		{rows(MaxRows+1, ""), 413, `"field":"rows"`},
		{rows(2, strings.Repeat("private ", MaxBodyBytes/8)), 413, "4 MiB"},
		{`{"rows": [{"text": "a"}, {"body": "private"}]}`, 400, `"field":"rows[1].text"`},
		{`{"rows": [{"text": "a", "amount": "private"}]}`, 400, `"field":"rows[0].amount"`},
		{`{"rows": ["private"]}`, 400, `"field":"rows[0]"`},
		{`{"rows": {"text": "private"}}`, 400, `"field":"rows"`},
		{`{"text": "private"}`, 400, `"field":"text"`},
		{`{}`, 400, `"field":"rows"`},
		{`{"rows": [{"text": private}]}`, 400, "not valid JSON"},
		{`{"rows": [{"text": "a", "text": "b"}]}`, 400, "repeats a key"},
		{`{"rows": []} {}`, 400, "goes on"},
		{"{\"rows\": [{\"text\": \"\xff\"}]}", 400, "UTF-8"},
		{``, 400, "not valid JSON"},
	} {
		// A reader that hides its type has no length, as with chunked encoding.
		for _, body := range []io.Reader{strings.NewReader(c.body), io.MultiReader(strings.NewReader(c.body))} {
			got := ask(s, body)
			answer := got.Body.String()
			isWellFormed := json.Valid(got.Body.Bytes()) && !strings.Contains(answer, "private")
			if got.Code != c.status || !isWellFormed || !strings.Contains(answer, c.words) {
				t.Errorf("%.60s: got %d %.200s; want %d with %s", c.body, got.Code, answer, c.status, c.words)
			}
		}
	}
	if !s.admission.room.TryAcquire(bytesInHand) {
		t.Fatal("a request kept its room")
	}
	if got := ask(s, strings.NewReader(oneRow)); got.Code != http.StatusTooManyRequests || got.Header().Get("Retry-After") == "" {
		t.Errorf("with no room: %d", got.Code)
	}
}

func TestWithNoTokenOtherSitesAreKeptOut(t *testing.T) {
	s := newServer(t)
	for what, change := range map[string]func(*http.Request){
		"another name for this machine": func(r *http.Request) { r.Host = "shop.example" },
		"another site's page":           func(r *http.Request) { r.Header.Set("Sec-Fetch-Site", "cross-site") },
	} {
		if got := ask(s, strings.NewReader(oneRow), change); got.Code != http.StatusForbidden {
			t.Errorf("%s: status %d", what, got.Code)
		}
	}
}

func TestADamagedModelLeavesTheOldInPlace(t *testing.T) {
	s := newServer(t)
	put(t, s.endpoints[0].target, []byte("half a file"))
	s.refresh(t.Context(), s.endpoints[0])
	if got := ask(s, strings.NewReader(oneRow)); got.Code != http.StatusOK || !strings.Contains(s.Models()[0].Problem, "cannot be opened") {
		t.Errorf("status %d; %+v", got.Code, s.Models())
	}
}

func TestShutdownFinishesTheRequestsInHand(t *testing.T) {
	s := newServer(t)
	listener, err := Listen("127.0.0.1:0", "")
	if err != nil {
		t.Fatal(err)
	}
	begun, resume, stopped := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	live := s.endpoints[0].live.Load()
	genuine, _ := <-live.scorers, <-live.scorers
	live.scorers <- func(ctx context.Context, rows []row, extras scoring.Extras) (answers, error) {
		close(begun)
		<-resume
		return genuine(ctx, rows, extras)
	}
	ctx, stop := context.WithCancel(t.Context())
	go func() { stopped <- s.Serve(ctx, closeWatcher{listener, resume}) }()
	go func() { <-begun; stop() }()
	response, err := http.Post("http://"+listener.Addr().String()+path, "application/json", strings.NewReader(oneRow))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(response.Body.Close(), <-stopped); err != nil || response.StatusCode != http.StatusOK {
		t.Errorf("status %d: %v", response.StatusCode, err)
	}
}

// closeWatcher tells when the server has stopped listening.
type closeWatcher struct {
	net.Listener
	closed chan struct{}
}

func (w closeWatcher) Close() error {
	close(w.closed)
	return w.Listener.Close()
}

func TestTheLogCatchesUpAfterAFailure(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "log")
	j, err := openJournal(t.Context(), folder, prometheus.NewCounter(prometheus.CounterOpts{Name: "dropped"}))
	if err = errors.Join(err, os.RemoveAll(folder)); err != nil {
		t.Fatal(err)
	}
	put(t, folder, nil)
	j.add(&version{}, scoredChunk{rows: make([]row, 3), decisions: make([]decision, 3)}, time.Now())
	if j.flush() == nil {
		t.Fatal("a file passed for the folder")
	}
	if err := errors.Join(os.Remove(folder), j.flush(), j.flush()); err != nil {
		t.Fatal(err)
	}
	parts, err := filepath.Glob(filepath.Join(folder, "*", "*"))
	if err != nil || len(parts) != 1 {
		t.Fatalf("the parts are %v: %v", parts, err)
	}
	if logged, err := os.ReadFile(parts[0]); err != nil || strings.Count(string(logged), "\n") != 3 {
		t.Errorf("the log is %s: %v", logged, err)
	}
}

func TestOpenAPINamesEveryKeyOfAnAnswer(t *testing.T) {
	var document struct {
		Components struct {
			Schemas map[string]struct{ Properties map[string]json.RawMessage }
		}
	}
	var answer struct{ Predictions []map[string]json.RawMessage }
	text, err := static.ReadFile("static/openapi.json")
	response := ask(newServer(t), strings.NewReader(oneRow)).Body.Bytes()
	if err = errors.Join(err, json.Unmarshal(text, &document), json.Unmarshal(response, &answer)); err != nil {
		t.Fatal(err)
	}
	for key := range answer.Predictions[0] {
		if document.Components.Schemas["Prediction"].Properties[key] == nil {
			t.Errorf("%s is not described", key)
		}
	}
}

func TestAnyTextArrivesAsSent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOf(rapid.String()).Draw(t, "texts")
		sent := []map[string]string{}
		for _, text := range texts {
			sent = append(sent, map[string]string{"Text": "another column", "text": text, "text ": "and another"})
		}
		body, err := json.Marshal(map[string][]map[string]string{"rows": sent})
		rows, _, parseErr := parseRows(body, []column{{name: "text"}})
		if err != nil || parseErr != nil || !slices.EqualFunc(rows, texts, func(r row, text string) bool { return r.cells[0] == text }) {
			t.Fatalf("got %v: %v", rows, parseErr)
		}
	})
}

func FuzzParseRows(f *testing.F) {
	f.Add([]byte(oneRow))
	f.Add([]byte(`{"rows": [{"text": [1, {"a": null}]}, {`))
	f.Fuzz(func(t *testing.T, body []byte) {
		_, _, err := parseRows(body, []column{{name: "text"}})
		if _, expected := refusalOf(err); err != nil && !expected {
			t.Errorf("%v is not the client's fault", err)
		}
	})
}

package monitor

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/internal/webhook"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/fitting"
)

func newEnv(t *testing.T) steps.Env {
	return steps.Env{Store: store.InFolder(t.TempDir()), Host: fitting.Cores(1)}
}

func tableOf(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func watch(t *testing.T, table string, change func(*job.Monitor)) (Result, error) {
	var spec job.Monitor
	spec.SetDefaults()
	spec.Data.Path = tableOf(t, table)
	change(&spec)
	return Watch(t.Context(), newEnv(t), spec)
}

func defaults(*job.Monitor) {}

func TestOnlyLabelledSpotChecksJudgeThePromise(t *testing.T) {
	table, labels := "time,id,model,predicted,decision,spot_check\n", "id,answer\n"
	for i := range 1000 {
		isCheck, answer := i%2 == 0, "Urgent | refund"
		if !isCheck { // People mend the mistakes that they notice, which are no sample.
			answer = "other"
		} else if i < 20 {
			answer = ""
		}
		table += strings.Repeat(fmt.Sprintf("2026-01-05 10:00:00,%d,m@1,refund|urgent,auto,%v\n", i, isCheck), 2)
		labels += fmt.Sprintf("%d,%s\n", i, answer)
	}
	for want, ending := range map[Verdict]*regexp.Regexp{
		Holds:     regexp.MustCompile(`(?m)^(500,)U`),
		Undecided: regexp.MustCompile(`([05]0,)U`),
		Broken:    regexp.MustCompile(`(0,)U`),
	} {
		labels := ending.ReplaceAllString(labels, "${1}not u")
		result, err := watch(t, table, func(spec *job.Monitor) {
			spec.Checked.Path, spec.Label, spec.Precision = tableOf(t, labels), "answer", 0.96
		})
		if err != nil {
			t.Fatal(err)
		}
		p := result.Precision[0]
		if p.Verdict != want || p.Checked != 490 || p.Unlabelled != 10 || (len(result.Alerts) == 1) != (want == Broken) {
			t.Errorf("want %s; got %+v with %v", want, p, result.Alerts)
		}
	}
}

func TestAChangedMixIsDriftButAWeekendIsNot(t *testing.T) {
	for lastSunday, want := range map[string][]job.AlertKind{"games": nil, "outage": {job.LabelMix, job.Spike}} {
		table := "time,predicted\n"
		for hour := range 21 * 24 {
			at, label := time.Date(2026, time.January, 5, hour, 0, 0, 0, time.UTC), "invoice"
			if hour >= 20*24 {
				label = lastSunday
			} else if at.Weekday() == time.Sunday {
				label = "games"
			}
			table += strings.Repeat(at.Format(time.DateTime)+","+label+"\n", 10)
		}
		result, err := watch(t, table, defaults)
		if err != nil || !slices.EqualFunc(result.Alerts, want, func(a Alert, kind job.AlertKind) bool { return a.Kind == kind }) {
			t.Errorf("%s: got %+v, %v; want %v", lastSunday, result.Alerts, err, want)
		}
	}
}

func TestStrayTimesAreLeftOut(t *testing.T) {
	const table = "time,predicted\n2026-01-05 10:40,a\n,a\n1970-01-01,a\n2926-01-05,a\n"
	result, err := watch(t, table, func(spec *job.Monitor) { spec.TimeZone = "Asia/Kolkata" })
	if want := time.Date(2026, time.January, 5, 11, 30, 0, 0, time.UTC); err != nil || result.Rows != 1 || !result.To.Equal(want) ||
		len(result.Notes) != 4 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestBadTablesAreRefused(t *testing.T) {
	for table, words := range map[string]string{
		"when,predicted\n2026-01-05,a\n":                           "--time",
		"time,predicted,confidence\n2026-01-05,a,96\n":             `row 2, column "confidence" must be from 0 to 1`,
		"time,predicted,decision\n2026-01-05,a,yes\n":              "must be auto or review",
		"time,predicted\n,a\n":                                     "no row to watch",
		"time,predicted,model\n2026-01-05,a,x@1\n2026-01-05,a,y@1": "--name",
	} {
		if _, err := watch(t, table, defaults); !usererr.Is(err) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v; want %q", err, words)
		}
	}
}

func TestAnAlertIsPostedOnceWhileItLasts(t *testing.T) {
	var texts []string
	failing := false
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var got event
		if json.NewDecoder(r.Body).Decode(&got) != nil || failing {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		texts = append(texts, got.Text)
	}))
	defer hook.Close()
	t.Setenv(webhook.Variable, hook.URL)
	env, start := newEnv(t), time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)
	post := func(from, to time.Duration, want int) {
		t.Helper()
		alert := Alert{Kind: job.Spike, Subject: "a", From: start.Add(from * time.Hour), To: start.Add(to * time.Hour), Text: "<!channel>"}
		notification := Notification{Name: "m", Folder: "monitors/m", Alerts: []Alert{alert}}
		if posted, err := Post(t.Context(), env, notification); posted != want || (err != nil) != failing {
			t.Errorf("hours %d to %d: %d posted, %v; want %d", from, to, posted, err, want)
		}
	}
	failing = true
	post(0, 1, 0)
	failing = false
	post(0, 1, 1)
	post(0, 9, 0)
	post(10, 12, 0)
	post(20, 21, 1)
	if want := "Sluice, m: &lt;!channel&gt;"; !slices.Equal(texts, []string{want, want}) {
		t.Errorf("the webhook got %q", texts)
	}
}

func TestALabelThatHoldsABarIsJudgedWhole(t *testing.T) {
	checks := []spotCheck{
		{label: "Billing | Refund", predicted: []string{"billing", "refund"}},
		{label: "Billing | Invoice", predicted: []string{"billing", "refund"}},
	}
	if p := judge(checks, Precision{}, classifier.Labels{}, 10); p.Checked != 2 || p.Right != 1 {
		t.Errorf("%d of %d are right, want 1 of 2", p.Right, p.Checked)
	}
}

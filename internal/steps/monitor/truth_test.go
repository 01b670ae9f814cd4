package monitor

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
)

// logOf generates predictions whose rates are multiplied by times. The model is unsure of tag 2.
func logOf(days int, times func(tag, hour int) float64) string {
	traffic, source, table := generate.Traffic{Busiest: 20, Noise: 0.1}, rand.NewPCG(uint64(days), 1), strings.Builder{}
	table.WriteString("time,predicted,confidence,decision\n")
	for hour := range 24 * days {
		at := generate.TrafficStart().Add(time.Duration(hour) * time.Hour).Format(time.DateTime)
		for tag, name := range generate.TrafficTags()[:6] {
			row := at + "," + name + ",0.97,auto\n"
			if tag == 2 {
				row = at + "," + name + ",0.5,review\n"
			}
			table.WriteString(strings.Repeat(row, traffic.Draw(traffic.Rate(tag, hour)*times(tag, hour)+1e-9, source)))
		}
	}
	return table.String()
}

// during multiplies one tag, or all if it is negative, for some hours.
func during(tag, first, hours int, times float64) func(int, int) float64 {
	return func(own, hour int) float64 {
		if (own == tag || tag < 0) && hour >= first && hour < first+hours {
			return times
		}
		return 1
	}
}

func kindsOf(result Result) []job.AlertKind {
	return slices.Compact(steps.Pluck(result.Alerts, func(a Alert) job.AlertKind { return a.Kind }))
}

func TestAlertsFollowWhatHappened(t *testing.T) {
	drift := []job.AlertKind{job.LabelMix, job.Confidence, job.AutoShare, job.Spike}
	for name, c := range map[string]struct {
		days  int
		times func(int, int) float64
		want  []job.AlertKind
	}{
		"a spike alone":                         {30, during(2, 29*24+10, 6, 30), []job.AlertKind{job.Spike}},
		"a spike of a whole day":                {30, during(2, 29*24, 24, 8), []job.AlertKind{job.Spike}},
		"a week after a spike":                  {30, during(2, 22*24+10, 6, 100), nil},
		"a week after a spike of three days":    {30, during(2, 21*24, 72, 20), nil},
		"a week after a spike in the first":     {10, during(2, 2*24+10, 6, 100), nil},
		"two weeks after a spike in the first":  {17, during(2, 2*24+10, 6, 100), nil},
		"days after a spike, in the first week": {4, during(2, 24+10, 6, 100), nil},
		"a week after all tags spiked":          {10, during(-1, 2*24, 24, 6), nil},
		"a rise that stays":                     {30, during(2, 26*24, 96, 4), drift},
		"a week after an outage":                {10, during(-1, 2*24+6, 12, 0), nil},
		"a week after an outage on a Monday":    {15, during(-1, 7*24, 24, 0), nil},
		"a week after a partial outage":         {10, during(-1, 2*24, 24, 0.3), nil},
		"a week after one tag's outage":         {10, during(3, 2*24, 24, 0), nil},
		"a spike a week after an outage": {
			10, func(tag, hour int) float64 {
				return during(-1, 2*24+6, 12, 0)(tag, hour) * during(0, 9*24+10, 3, 5)(tag, hour)
			}, []job.AlertKind{job.Spike},
		},
		"a day of 3% of the traffic":    {30, during(-1, 29*24, 24, 0.03), []job.AlertKind{job.Volume}},
		"hours of 3% of the traffic":    {30, during(-1, 29*24+16, 8, 0.03), []job.AlertKind{job.Volume}},
		"days of 3% of the traffic":     {30, during(-1, 25*24, 120, 0.03), []job.AlertKind{job.Volume}},
		"a fall in the second week":     {10, during(-1, 9*24, 24, 0.03), []job.AlertKind{job.Volume}},
		"a fall in the first week":      {4, during(-1, 3*24, 24, 0.03), []job.AlertKind{job.Volume}},
		"a quiet day in the first week": {5, during(-1, 4*24, 24, 0.4), nil},
		"a weekend as quiet as always":  {28, func(_, hour int) float64 { return []float64{1, 0.03}[hour/24%7/5] }, nil},
	} {
		if result := must.Get(watch(t, logOf(c.days, c.times), defaults)); !slices.Equal(kindsOf(result), c.want) {
			t.Errorf("%s: got %+v, want %v", name, result.Alerts, c.want)
		}
	}
}

func TestAStrayRowDoesNotSilenceAnAlert(t *testing.T) {
	table := logOf(16, during(2, 15*24+10, 4, 10))
	want := must.Get(watch(t, table, defaults))
	for _, at := range []time.Time{want.To.Add(20 * time.Hour), want.To.AddDate(0, 0, 3), time.Now().Add(20 * time.Hour)} {
		got := must.Get(watch(t, table+at.UTC().Format(time.DateTime)+",refund,0.9,auto\n", defaults))
		if len(want.Alerts) != 1 || !slices.Equal(got.Alerts, want.Alerts) || !strings.Contains(got.Notes[0], "left out") {
			t.Errorf("with a row of %s: got %+v and %q, want %+v", at, got.Alerts, got.Notes, want.Alerts)
		}
	}
}

func judging(spec *job.Monitor) { spec.Label, spec.Precision = "label", 0.96 }

func TestEveryVersionInUseMustKeepItsPromise(t *testing.T) {
	table := "time,model,predicted,spot_check,label\n" +
		strings.Repeat("2026-01-05 10:00,m@1,a,true,a\n2026-01-05 10:00,m@1,a,true,b\n", 50)
	for name, c := range map[string]struct {
		later   string
		current int
		alerts  int
	}{
		"beside a staging version":          {"2026-01-05 11:00", 1, 1},
		"with no store to ask":              {"2026-01-05 11:00", 0, 1},
		"current, though idle":              {"2026-01-08 11:00", 1, 1},
		"replaced":                          {"2026-01-05 11:00", 2, 0},
		"long unused, with no store to ask": {"2026-01-08 11:00", 0, 0},
	} {
		env, spec := newEnv(t), job.Monitor{}
		if c.current > 0 {
			for run := range 2 {
				must.Get(env.Store.Register(t.Context(), store.Version{Name: "m", Model: "absent",
					Lineage: store.Lineage{Run: fmt.Sprint(run)}}))
			}
			must.Get(env.Store.MoveAlias(t.Context(), "m", store.Current, store.Move{}, store.Move{Version: c.current}))
		}
		spec.SetDefaults()
		judging(&spec)
		spec.Data.Path = tableOf(t, table+strings.Repeat(c.later+",m@2,a,true,a\n", 10))
		result := must.Get(Watch(t.Context(), env, spec))
		if broken := (Notification{Alerts: result.Alerts}).Only([]job.AlertKind{job.Precision}).Alerts; len(broken) != c.alerts {
			t.Errorf("%s: got %+v", name, result.Alerts)
		}
	}
}

func TestARepeatedTextIsOneSpotCheck(t *testing.T) {
	for _, header := range []string{"text", "unknown"} {
		for _, c := range []struct {
			others   int
			repeated string // its label
			want     Verdict
		}{{200, "wrong", Holds}, {10, "a", Undecided}} {
			table := "time,predicted,confidence,spot_check,label," + header + "\n"
			for i := range c.others {
				table += fmt.Sprintf("2026-01-05 10:00,a,%.6f,true,a,text %d\n", 0.9+0.000437*float64(i), i)
			}
			table += strings.Repeat("2026-01-05 10:30,a,0.995123,true,"+c.repeated+",thanks\n", 300)
			if p := must.Get(watch(t, table, judging)).Precision[0]; p.Verdict != c.want || p.Checked != c.others+1 || p.Repeats != 299 {
				t.Errorf("with the column %s: got %+v, want %s", header, p, c.want)
			}
		}
	}
}

func TestTextsThatShareAConfidenceByChanceAreNoRepeats(t *testing.T) {
	for name, confidence := range map[string]func(i int) float64{
		"rounded": func(i int) float64 { return 0.9 + 0.01*float64(i%9) },
		"crowded": func(i int) float64 { return 1 - 1e-6*float64(i%20) },
	} {
		table := "time,predicted,confidence,spot_check,label\n"
		for i := range 300 {
			table += fmt.Sprintf("2026-01-05 10:00,a,%.6f,true,a\n", confidence(i))
		}
		if p := must.Get(watch(t, table, judging)).Precision[0]; p.Checked != 300 {
			t.Errorf("%s: got %+v", name, p)
		}
	}
}

func TestALabelThatHoldsABarIsCountedWhole(t *testing.T) {
	table := strings.ReplaceAll(logOf(16, during(1, 15*24+10, 4, 10)), "refund", "Billing | refunds")
	if result := must.Get(watch(t, table, defaults)); len(result.Alerts) != 1 || result.Alerts[0].Subject != "Billing | refunds" {
		t.Errorf("got %+v", result.Alerts)
	}
	classes := []string{"Billing | refunds", "in|out", "x|y|z", "[urgent]", "Billing", "other"}
	model := &known{classes: map[string]bool{}, bars: 2}
	for _, class := range classes {
		model.classes[class] = true
	}
	rapid.Check(t, func(t *rapid.T) {
		tags := rapid.SliceOfDistinct(rapid.SampledFrom(classes), rapid.ID).Draw(t, "tags")
		if got := model.split(strings.Join(tags, "|")); !slices.Equal(got, tags) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestMoreReviewsPointToDiscover(t *testing.T) {
	burst := during(0, 29*24+10, 4, 10)
	unsure := strings.Split(logOf(30, burst), "\n")
	for i, line := range unsure {
		at, err := time.Parse(time.DateTime, strings.Split(line, ",")[0])
		if err == nil && burst(0, int(at.Sub(generate.TrafficStart()).Hours())) > 1 {
			unsure[i] = strings.Replace(line, generate.TrafficTags()[0]+",0.97,auto", generate.TrafficTags()[0]+",0.5,review", 1)
		}
	}
	for name, c := range map[string]struct {
		table string
		want  []job.AlertKind
	}{
		"a spike of rows that the model is sure of":   {logOf(30, burst), nil},
		"a spike of rows that it is newly unsure of":  {strings.Join(unsure, "\n"), []job.AlertKind{job.AutoShare, job.Spike}},
		"a lasting rise in rows that it is unsure of": {logOf(30, during(2, 26*24, 96, 4)), []job.AlertKind{job.AutoShare}},
		"a lasting fall in them":                      {logOf(30, during(2, 29*24, 24, 0)), nil},
	} {
		result := must.Get(watch(t, c.table, defaults))
		all := len(result.Alerts)
		result.Alerts = slices.DeleteFunc(result.Alerts, func(a Alert) bool { return !strings.Contains(a.Text, "sluice discover") })
		if got := kindsOf(result); all == 0 || !slices.Equal(got, c.want) {
			t.Errorf("%s: of %d alerts, %v point to discover; want %v", name, all, got, c.want)
		}
	}
}

func TestALiveTableThatFallsSilentRaisesAnAlert(t *testing.T) {
	const silence = 30 // hours
	for name, c := range map[string]struct {
		ages           []int // in hours, of the newest row at each earlier run
		silentLastWeek bool
		want           []job.AlertKind
	}{
		"it grew between runs":         {[]int{40, silence}, false, []job.AlertKind{job.Volume}},
		"it is an export":              {[]int{silence, silence}, false, nil},
		"it was as silent a week back": {[]int{40, silence}, true, nil},
	} {
		var spec job.Monitor
		spec.SetDefaults()
		spec.Data.Path = tableOf(t, "")
		env, now := newEnv(t), time.Now().UTC()
		run := func(newest, recentHours int) Result {
			table := "time,predicted\n"
			for age := newest; age < 400; age++ {
				if !c.silentLastWeek || age < 165 || age >= 168+silence {
					table += strings.Repeat(now.Add(-time.Duration(age)*time.Hour).Format(time.DateTime)+",refund\n", 5)
				}
			}
			must.Succeed(t, os.WriteFile(spec.Data.Path, []byte(table), 0o600))
			spec.RecentHours = recentHours
			return must.Get(Watch(t.Context(), env, spec))
		}
		for _, age := range c.ages {
			run(age, 48) // To these runs, the newest row is recent.
		}
		if result := run(silence, 24); !slices.Equal(kindsOf(result), c.want) {
			t.Errorf("%s: got %+v, want %v", name, result.Alerts, c.want)
		}
	}
}

package train

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
)

func TestRowOrderChangesNothing(t *testing.T) {
	rows := slices.Concat(plainRows(5500), plainRows(40), each(30, func(i int) string { return fmt.Sprintf(",class%d", i%3) }))
	first := must.Get(deal(t, newJob(writeTable(t, "text,label", rows))))
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	second := must.Get(deal(t, newJob(writeTable(t, "text,label", rows))))
	if first.snapshot.Examples != second.snapshot.Examples {
		t.Errorf("the snapshots are %s and %s", first.snapshot.Examples, second.snapshot.Examples)
	}
	if diff := cmp.Diff(first.rows, second.rows); diff != "" {
		t.Error(diff)
	}
	if total := first.Rows.Fit + first.Rows.Tuning + first.Rows.Calibration; total != len(rows) {
		t.Errorf("%d of %d rows have a role", total, len(rows))
	}
}

func TestRolesSurviveMoreRows(t *testing.T) {
	before := must.Get(deal(t, newJob(writeTable(t, "text,label", plainRows(6000)))))
	after := must.Get(deal(t, newJob(writeTable(t, "text,label", plainRows(9000))))).roles(byText)
	for text, roles := range before.roles(byText) {
		if diff := cmp.Diff(roles, after[text]); diff != "" {
			t.Fatalf("%q changed its role: %s", text, diff)
		}
	}
	if rows := before.Rows; rows.Tuning < 520 || rows.Tuning > 680 || rows.Calibration < 520 || rows.Calibration > 680 {
		t.Errorf("a tenth each should be held out: %+v", rows)
	}
}

func TestRowsThatTheParentLearnedNeverCalibrate(t *testing.T) {
	env := newEnv(t)
	var parent classifier.Memory
	for i := range 2000 {
		parent.Learned.Add(classifier.HashOf(family.Row{Text: fmt.Sprintf("item w%d", i)}))
	}
	parent.Learned.Sort()
	must.Succeed(t, env.Store.Save(t.Context(), "artifacts/parent/1", parent.Save))
	for rows, want := range map[int]Split{8000: {}, 4500: {Folds: 5}, 3000: {Folds: 5, FoldsAfresh: true}} {
		table := each(rows, func(i int) string { return fmt.Sprintf("item w%d,class%d,web", i, i%3) })
		spec := newJob(writeTable(t, "text,label,channel", table))
		spec.Option = []string{"channel"}
		d := must.Get(dealIn(t, env, spec, "artifacts/parent/1"))
		isLearned := func(row datasets.Example) bool {
			return parent.Learned.Has(classifier.HashOf(family.Row{Text: row.Text}))
		}
		learned := slices.ContainsFunc(d.rows[Calibration], isLearned)
		sameFolds := d.Folds == want.Folds && d.FoldsAfresh == want.FoldsAfresh
		if !sameFolds || learned != want.FoldsAfresh || d.Rows.Calibration < 500 || !strings.Contains(d.about.Notes[0], "--from") {
			t.Errorf("%d rows: %+v; learned rows calibrate: %t; %q", rows, d.Split, learned, d.about.Notes)
		}
	}
}

func TestDuplicatesAndGroupsStayTogetherAndBlanksDoNot(t *testing.T) {
	rows := each(900, func(i int) string {
		return fmt.Sprintf("%s w%d%s,class%d,g%d", []string{"item", "ITEM", " Item "}[i%3], i/3, []string{"", "!"}[i%2], i%2, i/9)
	})
	spec := newJob(writeTable(t, "text,label,customer", append(rows, each(200, func(int) string { return " ,class0," })...)))
	number := func(example datasets.Example) (n int) {
		if _, err := fmt.Sscanf(strings.ToLower(example.Text), " item w%d", &n); err != nil {
			return -3
		}
		return n
	}
	for group, rowsPerUnit := range map[string]int{"": 1, "customer": 3} {
		spec.Group = group
		byUnit := func(e datasets.Example) string { return fmt.Sprint(number(e) / rowsPerUnit) }
		for unit, roles := range must.Get(deal(t, spec)).roles(byUnit) {
			if isBlank := strings.HasPrefix(unit, "-"); isBlank && len(roles) != tenths || !isBlank && len(roles) != 1 {
				t.Errorf("group %q: unit %s has the roles %v", group, unit, roles)
			}
		}
	}
}

func TestARowsRoleDoesNotDependOnItsLabel(t *testing.T) {
	oneOffs := each(6000, func(i int) string { return fmt.Sprintf("item w%d,class%d", i, max(i%3, i-5000)) })
	plain := must.Get(deal(t, newJob(writeTable(t, "text,label", plainRows(6000)))))
	rare := must.Get(deal(t, newJob(writeTable(t, "text,label", oneOffs))))
	if diff := cmp.Diff(plain.roles(byText), rare.roles(byText)); diff != "" {
		t.Error(diff)
	}
}

func TestFollowUpsStayTogetherAndStockPhrasesDoNot(t *testing.T) {
	for _, threads := range []int{300, 6000} {
		rows := each(3*threads, func(i int) string {
			before := []string{"", "RE: ", "any news? "}[i%3]
			after := []string{"", "", " thanks"}[i%3]
			return fmt.Sprintf("%sitem w%d is late%s,class%d", before, i/3, after, i/3%3)
		})
		stock := each(200, func(int) string { return "call me back,class0" })
		d := must.Get(deal(t, newJob(writeTable(t, "text,label", append(rows, stock...)))))
		thread := func(e datasets.Example) string {
			_, after, _ := strings.Cut(e.Text, "item ")
			return strings.Split(after, " ")[0]
		}
		for name, roles := range d.roles(thread) {
			if isStock := name == ""; isStock != (len(roles) > 1) {
				t.Fatalf("of %d threads, %q has the roles %v", threads, name, roles)
			}
		}
	}
}

func TestASmallTableIsCrossFitted(t *testing.T) {
	for rows, folds := range map[int]int{9: 0, 600: 10, 4000: 5} {
		d := must.Get(deal(t, newJob(writeTable(t, "text,label", plainRows(rows)))))
		heldOut := min(folds, 1) * rows
		if d.Folds != folds || d.Rows != (Rows{rows, heldOut, heldOut}) {
			t.Errorf("%d rows: %+v", rows, d.Split)
		}
	}
}

func TestOfASmallTableWithTimesTheNewestThousandCalibrate(t *testing.T) {
	day := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	spec := newJob(writeTable(t, "text,label,created", each(2000, func(i int) string {
		return fmt.Sprintf("item w%04d,class%d,%s", i, i%3, day.AddDate(0, 0, i/10).Format(time.DateOnly))
	})))
	spec.Time = "created"
	d := must.Get(deal(t, spec))
	for _, row := range d.rows[Calibration] {
		if row.Text < "item w1000" || (row.Text >= "item w1600") != (foldOf(row.Unit) == 0) {
			t.Fatalf("%q calibrates, in fold %d", row.Text, foldOf(row.Unit))
		}
	}
	if d.Rows.Calibration != 1000 {
		t.Errorf("%+v", d.Rows)
	}
}

func TestNewestRowsCalibrate(t *testing.T) {
	day := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	spec := newJob(writeTable(t, "text,label,born,created", each(6000, func(i int) string {
		return fmt.Sprintf("item w%04d,class%d,1980-05-17,%s", i, i%3, day.AddDate(0, 0, i/10).Format(time.DateOnly))
	})))
	if dates := must.Get(deal(t, spec)).snapshot.Dates; dates != "created" {
		t.Errorf("the date columns are %q", dates)
	}
	spec.Time = "created"
	for text, roles := range must.Get(deal(t, spec)).roles(byText) {
		want := Fit
		if text >= "item w5400" {
			want = Calibration
		} else if text >= "item w4800" {
			want = Tuning
		}
		if roles[want] != 1 {
			t.Fatalf("%q has %v, not role %d", text, roles, want)
		}
	}
}

func TestFitOnlyRowsAndTheirDuplicatesAreNeverHeldOut(t *testing.T) {
	spec := newJob(writeTable(t, "text,label", plainRows(400)))
	spec.FitOnly = []datasets.Source{writeTable(t, "text,label", plainRows(600)[200:])}
	for text, roles := range must.Get(deal(t, spec)).roles(byText) {
		if len(text) > len("item w99") && text >= "item w200" && (len(roles) != 1 || roles[Fit] == 0) {
			t.Errorf("%q has %v", text, roles)
		}
	}
}

func TestASmallSampleBesideALargeTableCanCalibrate(t *testing.T) {
	rows := plainRows(22_000)
	spec := newJob(writeTable(t, "text,label", rows[:1000]))
	spec.FitOnly, spec.CalibrationRows = []datasets.Source{writeTable(t, "text,label", rows[1000:])}, 500
	if d := must.Get(deal(t, spec)); d.Folds > 0 || d.Rows.Calibration < 400 || d.Rows.Calibration > 600 || d.Rows.Tuning < 200 {
		t.Errorf("%+v", d.Rows)
	}
}

func TestLabelsAsTheyReallyAre(t *testing.T) {
	spec := newJob(writeTable(t, "text,label,by", []string{
		"a,007,agent", "b,NA,agent", "c,Refund,agent", "d,Refund,Agent", "e, refund ,agent", "f,money back,agent",
		"g,,agent", "h,spam,agent", "i,guess,model", "j,1.0,agent",
	}))
	spec.LabelMap = map[string]string{"Money Back": "Refund", "spam": ""}
	spec.LabelSource = job.LabelSource{Column: "by", People: []string{"agent"}}
	d := must.Get(deal(t, spec))
	if want := []string{"007", "1.0", "NA", "Refund"}; !slices.Equal(d.about.Task.Classes, want) {
		t.Errorf("the classes are %q, want %q", d.about.Task.Classes, want)
	}
	notes := strings.Join(append(d.snapshot.Notes, d.about.Notes...), "\n")
	wanted := []string{"2 rows left out for having no label (rows 8, 9)", "not labelled by a person (row 10)", "Refund = refund"}
	for _, want := range wanted {
		if !strings.Contains(notes, want) {
			t.Errorf("no %q in:\n%s", want, notes)
		}
	}
}

func TestPaddedLabelsAndBlankTextsAreReported(t *testing.T) {
	d, err := deal(t, newJob(writeTable(t, "text,label", append(plainRows(60), "an item,class0 ", ",class1"))))
	must.Succeed(t, err)
	for _, want := range []string{"spaces around the label, which are ignored (row 62)", "no text to learn from (row 63)"} {
		if notes := strings.Join(d.snapshot.Notes, "\n"); !strings.Contains(notes, want) {
			t.Errorf("%q lacks %q", notes, want)
		}
	}
}

func TestTagsJoinedOtherwiseAreRefused(t *testing.T) {
	for _, separator := range []string{",", ";", " "} {
		spec := newJob(writeTable(t, "text,tags", []string{`a,"x` + separator + `y"`, "b,x", "c,y"}))
		spec.Label, spec.Labels = nil, "tags"
		if _, err := deal(t, spec); !usererr.Is(err) || !strings.Contains(err.Error(), "--separator '"+separator+"'") {
			t.Errorf("%q: %v", separator, err)
		}
		spec.Separator = separator
		if classes := must.Get(deal(t, spec)).about.Task.Classes; !slices.Equal(classes, []string{"x", "y"}) {
			t.Errorf("%q: the tags are %q", separator, classes)
		}
	}
}

func TestCascadeAndCodebook(t *testing.T) {
	spec := newJob(writeTable(t, "text,sector,label", []string{"a,farm,wheat", "b,farm,other", "c,mine,other", "d,mine,"}))
	spec.Label = []string{"sector", "label"}
	entries := []string{"farm,Farming,", "wheat,Growing wheat,farm", "rice,Growing rice,farm"}
	spec.Codebook = writeTable(t, "code,description,parent", entries)
	d := must.Get(deal(t, spec))
	wantPaths := [][]string{{"farm", "other"}, {"farm", "rice"}, {"farm", "wheat"}, {"mine"}, {"mine", "other"}}
	wantClasses := []string{"farm > other", "rice", "wheat", "mine", "mine > other"}
	if diff := cmp.Diff(wantPaths, d.about.Task.Paths) + cmp.Diff(wantClasses, d.about.Task.Classes); diff != "" {
		t.Error(diff)
	}
	roles := d.roles(byText)
	if roles["Growing rice"][Fit] != 1 || roles["Farming"] != nil || d.about.Descriptions["rice"] != "Growing rice" {
		t.Errorf("the rows are %v and the descriptions %v", roles, d.about.Descriptions)
	}
}

func TestInspectionPointsOutWhatMisleads(t *testing.T) {
	day := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	rows := each(600, func(i int) string {
		label := []string{"billing", "delivery", "login"}[i%3]
		if label == "login" && i >= 300 {
			label = "sign-in"
		}
		return fmt.Sprintf("item w%d,%s,queue-%s,c%d,%s", i, label, label, i%7, day.AddDate(0, 0, i/10).Format(time.DateOnly))
	})
	spec := newJob(writeTable(t, "text,label,queue,channel,created", append(rows, "Item W0,rare,queue-billing,c0,2026-02-01")))
	spec.Option = []string{"queue", "channel"}
	notes := strings.Join(must.Get(snapshots.Inspect(t.Context(), newEnv(t), spec)), "\n")
	for _, want := range []string{
		"in rows 2 and 602", "rare (1)", "time: login stops on 2026-01-30, sign-in starts on 2026-01-31.",
		`column "queue" gives`,
	} {
		if !strings.Contains(notes, want) {
			t.Errorf("no %q in:\n%s", want, notes)
		}
	}
	if clean := must.Get(snapshots.Inspect(t.Context(), newEnv(t), newJob(writeTable(t, "text,label", plainRows(300))))); len(clean) != 1 {
		t.Errorf("a clean table has the notes %q", clean)
	}
}

func TestOptionColumnsThatAreNoCategoriesAreRefused(t *testing.T) {
	for want, rows := range map[string][]string{
		`"ref" has more than 100000 different values by row 100002`: each(snapshots.MostOptionValues+1, func(i int) string {
			return fmt.Sprintf("a,class%d,r%d", i%2, i)
		}),
		`row 3 has a value of more than 500 bytes in the option column "ref"`: {
			"a,x,r", "b,y," + strings.Repeat("r", snapshots.LongestLabel+1),
		},
	} {
		spec := newJob(writeTable(t, "text,label,ref", rows))
		spec.Option = []string{"ref"}
		_, trained := deal(t, spec)
		_, checked := snapshots.Inspect(t.Context(), newEnv(t), spec)
		for _, err := range []error{trained, checked} {
			if !usererr.Is(err) || !strings.Contains(err.Error(), want) {
				t.Errorf("no %q in the error %v", want, err)
			}
		}
	}
}

type watcher struct {
	fitting.Cores
	reports []fitting.Status
}

func (w *watcher) Report(status fitting.Status) { w.reports = append(w.reports, status) }

func TestSplitReportsOneRisingFigure(t *testing.T) {
	env, spec, host := newEnv(t), newJob(writeTable(t, "text,label", plainRows(300))), &watcher{}
	snapshot := must.Get(snapshots.Take(t.Context(), env, snapshots.Input{Data: spec.Data, Reading: snapshots.ReadingOf(spec)}))
	env.Host = host
	must.Get(SplitRows(t.Context(), env, SplitInput{Snapshot: snapshot.Examples, Labels: spec.Answers()}))
	last := host.reports[len(host.reports)-1]
	if last.Done != last.Total || !slices.IsSortedFunc(host.reports, func(a, b fitting.Status) int { return int(a.Done - b.Done) }) {
		t.Errorf("the reports are %+v", host.reports)
	}
}

func TestOnlyTheSampledRowsOfALabellingExportAreHeldOut(t *testing.T) {
	rows := each(600, func(i int) string {
		return fmt.Sprintf("item w%d,class%d,reliable,1,%s", i, i%3, []string{"true", "false", "FALSE", ""}[i%4])
	})
	for header, heldOut := range map[string]int{"text,label,status,round,sampled": 300, "text,label,status,week,sampled": 600} {
		d := must.Get(deal(t, newJob(writeTable(t, header, rows))))
		if d.Rows.Fit != 600 || d.Rows.Calibration != heldOut {
			t.Errorf("%s: %+v", header, d.Rows)
		}
	}
}

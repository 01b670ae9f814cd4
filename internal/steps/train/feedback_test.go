package train

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/metrics"
)

const feedbackHeader = "text,label,predicted,confidence,decision,spot_check,model"

// route is where a version sent a row.
type route int

const (
	reviewed route = iota
	spotted        // automatic, and marked for a spot check
	unchecked
)

// scoredRows are rows of which every other one goes to review. Label gives the label of each, which may be blank.
func scoredRows(count int, version string, label func(i int, route route) string) []string {
	return each(count, func(i int) string {
		route, decision := unchecked, scoring.Auto
		if i%2 == 0 {
			route, decision = reviewed, scoring.Review
		} else if i/2%classifier.SpotCheckOneIn == 0 {
			route = spotted
		}
		confidence := float64(i) / float64(count)
		return fmt.Sprintf("%s w%d,%s,class0,%.4f,%s,%t,%s", decision, i, label(i, route), confidence, decision, route == spotted, version)
	})
}

func whereAsked(_ int, route route) string {
	if route == unchecked {
		return ""
	}
	return "class1"
}

func withFeedback(t *testing.T, spec job.Train, tables ...[]string) job.Train {
	for _, rows := range tables {
		spec.FeedbackTables = append(spec.FeedbackTables, writeTable(t, feedbackHeader, rows))
	}
	return spec
}

func TestWhichFeedbackTrainsAndWhichIsSampled(t *testing.T) {
	const rows = 10_000
	whole := scoredRows(rows, "test@1", whereAsked)
	only := func(rows []string, drop string) []string {
		return slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return strings.Contains(row, drop) })
	}
	allReviews := only(scoredRows(rows, "test@2", whereAsked), ",auto,")
	for name, c := range map[string]struct {
		tables           [][]string
		answers, sampled int
		note             string
	}{
		"whole":                            {[][]string{whole}, 5100, 200, ""},
		"two nights":                       {[][]string{whole[:4000], whole[4000:], nil}, 5100, 200, ""},
		"only asked":                       {[][]string{only(whole, ",auto,false")}, 5100, 0, "lacks the automatic rows"},
		"only review":                      {[][]string{allReviews}, 5000, 0, "lacks the automatic rows"},
		"a version that automated nothing": {[][]string{whole, allReviews}, 10_100, 5200, ""},
		"a tenth of the reviews": {[][]string{scoredRows(rows, "test@1", func(i int, route route) string {
			if route == reviewed && i%20 > 0 {
				return ""
			}
			return whereAsked(i, route)
		})}, 600, 200, ""},
		"the surest reviews": {[][]string{scoredRows(rows, "test@1", func(i int, route route) string {
			if route == reviewed && i < rows/2 {
				return ""
			}
			return whereAsked(i, route)
		})}, 2600, 0, "none to a third of the reviews"},
		"the model's own answers": {[][]string{scoredRows(rows, "test@1", func(i int, route route) string {
			if route == reviewed || i%1000 == 3 {
				return "class1"
			}
			return "Class0"
		})}, 5010, 0, "may be the model's own"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := withFeedback(t, newJob(writeTable(t, "text,label", plainRows(300))), c.tables...)
			spec.Anonymize.Disabled, spec.FeedbackTables = true, append(spec.FeedbackTables, spec.FeedbackTables[0])
			in := snapshots.Input{Data: spec.Data, Feedback: spec.Feedback, Reading: snapshots.ReadingOf(spec), Unlabelled: true}
			got := must.Get(snapshots.Take(t.Context(), newEnv(t), in))
			if counts := got.Feedback; counts.Answers != c.answers || got.Rows != 300+c.answers || got.Unlabelled != "" ||
				math.Abs(float64(counts.Sampled-c.sampled)) > min(35, float64(c.sampled)) ||
				!strings.Contains(fmt.Sprint(got.Notes), c.note) {
				t.Errorf("%+v in %+v", counts, got)
			}
		})
	}
}

func TestAReviewedCopyIsHeldOutWithItsRowAndIsNotJudged(t *testing.T) {
	for _, size := range []int{300, 6000} {
		table := plainRows(size)
		again := each(size, func(i int) string { return table[i] + ",class0,0.1,review,false,test@1" })
		env, spec := newEnv(t), newJob(writeTable(t, "text,label", table))
		alone, d := must.Get(deal(t, spec)), must.Get(dealIn(t, env, withFeedback(t, spec, again), ""))
		judged := map[string]bool{}
		for _, row := range d.rows[Calibration] {
			judged[row.Text] = true
		}
		if len(judged) != d.Rows.Calibration || len(judged) < alone.Rows.Calibration || d.Rows.Fit != 2*size && d.Folds > 0 {
			t.Errorf("with feedback there are %+v, and without it %+v", d.Rows, alone.Rows)
		}
		if d.Folds == 0 && slices.ContainsFunc(d.rows[Fit], func(row datasets.Example) bool { return judged[row.Text] }) {
			t.Error("a calibration row's copy fits")
		}
		if d.Folds == 0 {
			continue
		}
		for _, f := range must.Get(d.loadFolds(t.Context(), env, d.about.Task)) {
			if len(f.outside)+2*len(f.inside) != 2*size {
				t.Errorf("a fold judges %d rows by %d", len(f.inside), len(f.outside))
			}
		}
	}
}

func TestASampleThatManyAnswersOutnumberStillCalibrates(t *testing.T) {
	spec := withFeedback(t, newJob(writeTable(t, "text,label", plainRows(1000))), scoredRows(42_000, "test@1", whereAsked))
	spec.Anonymize.Disabled = true
	if d := must.Get(deal(t, spec)); d.Folds > 0 || d.Rows.Calibration < 1000 {
		t.Errorf("%+v", d.Rows)
	}
}

func TestTheServersLogIsJoinedToTheAnswersByID(t *testing.T) {
	rows := scoredRows(2000, "test@1", whereAsked)
	spec := newJob(writeTable(t, "text,label", plainRows(300)))
	direct := must.Get(deal(t, withFeedback(t, spec, rows)))
	log := each(len(rows), func(i int) string { return fmt.Sprint(i, ",", strings.SplitN(rows[i], ",", 3)[2]) })
	answers := each(len(rows), func(i int) string { return fmt.Sprint(i, ",", strings.Join(strings.Split(rows[i], ",")[:2], ",")) })
	spec.FeedbackTables = []datasets.Source{writeTable(t, "id,predicted,confidence,decision,spot_check,model", append(log, log[:100]...))}
	if err := snapshots.Check(t.Context(), newEnv(t), spec); !usererr.Is(err) || !strings.Contains(err.Error(), "has ids") {
		t.Errorf("with no answers: %v", err)
	}
	spec.Checked = writeTable(t, "id,text,label", append(answers, "stray,never scored,class1"))
	joined := must.Get(deal(t, spec)).snapshot
	if joined.Examples != direct.snapshot.Examples || *joined.Feedback != *direct.snapshot.Feedback {
		t.Errorf("joined: %+v; in one table: %+v", joined, direct.snapshot)
	}
}

func TestABlankIsNoAnswerAmongTags(t *testing.T) {
	for table, sampled := range map[string]bool{"last,class0|class1": true, "last,": false} {
		spec := withFeedback(t, newJob(writeTable(t, "text,label", append(plainRows(300), table))), scoredRows(1000, "test@1", whereAsked))
		spec.Label, spec.Labels = nil, "label"
		if got := must.Get(deal(t, spec)).snapshot.Feedback; got.Answers != 510 || got.Sampled > 0 != sampled {
			t.Errorf("with the row %q: %+v", table, got)
		}
	}
}

// These reviews are truly unclear and teach nothing, so all that they could do is drag the evidence down.
func TestHardReviewsSpoilNeitherThePromiseNorTheComparison(t *testing.T) {
	env, d := newEnv(t), newDesk(3)
	spec := plainJob(t, d.tickets(300))
	_, first, model := trainLinear(t, env, spec)
	fresh := d.tickets(3000)
	before := measureOn(t, env, model, fresh).Summary
	var last dealt
	var ref store.Ref
	for night := range 2 {
		tickets := d.tickets(600)
		inputs := make([]classifier.Input, len(tickets))
		for i := range tickets {
			inputs[i].Text = []string{tickets[i].text}
		}
		predictions := must.Get(model.NewPredictor(nil)).Predict(inputs, 0)
		spec = withFeedback(t, spec, each(len(tickets), func(i int) string {
			p, label := predictions[i], tickets[i].label
			if p.Auto && !p.SpotCheck {
				label = ""
			}
			return fmt.Sprintf("%s,%s,%s,%f,%s,%t,test@%d",
				tickets[i].text, label, p.Labels[0], p.Confidence, scoring.Decision(&p), p.SpotCheck, night+1)
		}))
		last, ref, model = trainLinear(t, env, spec)
	}
	after := measureOn(t, env, model, fresh).Summary
	if after.Coverage < before.Coverage-0.1 || after.AutoPrecision < model.Promised() || model.Promised() < spec.Precision {
		t.Errorf("from %+v to %+v, with a promise of %v", before, after, model.Promised())
	}
	contest := registry.Contest{New: store.Version{Model: ref}, Current: store.Version{Model: first}}
	contest.HeldOut = []store.Ref{last.calibration()}
	pairing, automatic := must.Get(registry.PairClassifiers(t.Context(), env, contest)), 0.0
	for _, row := range pairing.Rows {
		automatic += metrics.Indicator(row.Current.Auto) / float64(len(pairing.Rows))
	}
	if len(pairing.Rows) != 300+last.snapshot.Feedback.Sampled || math.Abs(automatic-before.Coverage) > 0.1 {
		t.Errorf("on %d rows, the first version automates %.2f; on fresh ones, %.2f", len(pairing.Rows), automatic, before.Coverage)
	}
}

package audit

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/ensemble"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/linear"
)

// noisyRows returns scores that tell the truth fairly well, beside labels of which a share are drawn at random.
func noisyRows(classes int, noise float64) (rows []scored, truth []int32) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		right, scores := random.Int32N(int32(classes)), make([]float32, classes)
		for class := range scores {
			scores[class] = float32(random.NormFloat64()) - 2
		}
		scores[right] += 4
		given := right
		if random.Float64() < noise {
			given = random.Int32N(int32(classes))
		}
		rows, truth = append(rows, scored{scores, []int32{given}}), append(truth, right)
	}
	return rows, truth
}

func TestAJudgeFindsTheNoiseThatThereIs(t *testing.T) {
	for _, multiLabel := range []bool{false, true} {
		for _, noise := range []float64{0, 0.2} {
			rows, truth := noisyRows(12, noise)
			judge := fitNoiseModel(calibrate.Task{Classes: make([]string, 12), MultiLabel: multiLabel}, rows, 0.99)
			var wrong, suspects, found, sure, sureRight float64
			count := func(n *float64, yes bool) {
				if yes {
					*n++
				}
			}
			for i, row := range rows {
				opinion, isWrong := judge.opinionOf(row.scores, row.given), row.given[0] != truth[i]
				count(&wrong, isWrong)
				count(&suspects, opinion.Suspect)
				count(&found, opinion.Suspect && isWrong)
				count(&sure, opinion.Sure)
				count(&sureRight, opinion.Sure && slices.Equal(opinion.Labels, truth[i:i+1]))
			}
			findsThem := found >= 0.85*wrong && suspects-found <= 0.1*wrong+10
			if math.Abs(judge.noise-noise) > 0.03 || !findsThem || sure < 1000 || sureRight < 0.985*sure {
				t.Errorf("multi-label %v, noise %v taken for %.3f: found %v of %v in %v suspects; %v of %v sure answers right",
					multiLabel, noise, judge.noise, found, wrong, suspects, sureRight, sure)
			}
		}
	}
}

func TestAJudgeLearnsThatOneClassIsScoredAsAnother(t *testing.T) {
	rows, truth := noisyRows(6, 0.1)
	for _, row := range rows {
		row.scores[0] += 1.2 * (row.scores[1] + 2)
	}
	judge, right := fitNoiseModel(calibrate.Task{Classes: make([]string, 6)}, rows, 0.96), 0
	for i, row := range rows {
		if judge.opinionOf(row.scores, nil).Labels[0] == truth[i] {
			right++
		}
	}
	if right < len(rows)*95/100 { // The highest score is right five times in six.
		t.Errorf("%d of %d are right", right, len(rows))
	}
}

func TestAJudgeWithNoRowsIsSureOfNothing(t *testing.T) {
	opinion := fitNoiseModel(calibrate.Task{Classes: []string{"a", "b"}}, nil, 0.96).opinionOf([]float32{0, 50}, nil)
	if opinion.Sure || opinion.Labels[0] != 1 {
		t.Errorf("%+v", opinion)
	}
}

func TestABlankIsFilledOnlyIfTheCrossFitSecondsIt(t *testing.T) {
	file := must.Get(os.ReadFile("../classifier/testdata/tickets.sluice"))
	model := must.Get(classifier.Read(bytes.NewReader(file), int64(len(file))))
	task, blank := model.Task(), Row{Example: family.Example{Row: family.Row{Text: "I was charged twice for one order"}}}
	right := int32(slices.Index(task.Classes, "double_charge"))
	const beyondThePromise = 0.9999
	noiseModelFrom := func(fillCut float64) *noiseModel {
		return &noiseModel{task: task, precision: beyondThePromise, scaling: ensemble.Scaling{Scale: 1}, fillCut: fillCut}
	}
	for _, c := range []struct {
		taught  int32
		fillCut float64
		want    bool
	}{{right, 0, true}, {right, 2, false}, {right ^ 1, 0, false}} {
		fold := must.Get(linear.Default().Fit(t.Context(), family.Training{
			Task:     family.Task{Classes: task.Classes},
			Examples: family.InMemory{{Row: blank.Row, Labels: []int32{c.taught}}}, Host: fitting.Cores(1),
		}))
		cross := &crossFit{models: []family.Model{fold}, noise: noiseModelFrom(c.fillCut)}
		auditor := &Auditor{model: model, noise: noiseModelFrom(0), cross: cross, needsAgreement: true}
		opinion := must.Get(auditor.NewExaminer().Examine(t.Context(), []Row{blank}))[0]
		if opinion.Sure != c.want || opinion.Labels[0] != right {
			t.Errorf("%+v: %+v", c, opinion)
		}
	}
}

func TestASampleIsBoundedAndIgnoresOrderAndRepeats(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 2)), strings.Repeat("x", 64<<10)
	rows := make([]Row, 800)
	for i := range rows {
		rows[i] = Row{family.Example{Row: family.Row{Text: text}, Labels: []int32{int32(i % 3)}}, random.Uint64()}
	}
	var once, twice Sample
	for i, row := range rows {
		once.Add(row)
		twice.Add(rows[len(rows)-1-i])
		twice.Add(rows[len(rows)-1-i/2])
	}
	kept := once.shuffled()
	if size := len(kept) * len(text); size > sampleBytes || size < sampleBytes*3/4 {
		t.Errorf("%d bytes were kept", size)
	}
	if !slices.EqualFunc(kept, twice.shuffled(), func(a, b Row) bool { return a.Hash == b.Hash }) {
		t.Error("the samples differ")
	}
}

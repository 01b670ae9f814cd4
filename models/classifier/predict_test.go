package classifier_test

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family"
)

func storedClassifier() *classifier.Classifier {
	file, _ := storedModel("home-3")
	return must.Get(classifier.Read(bytes.NewReader(file), int64(len(file))))
}

func TestAPredictorWorksAgainAfterItsContextEnds(t *testing.T) {
	predictor := must.Get(storedClassifier().NewPredictor(nil))
	inputs := []classifier.Input{{Text: []string{"my package is late"}, Options: []string{"web"}}}
	want := predictor.Predict(inputs, 3)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if predictions, err := predictor.PredictContext(ended, inputs, 3); predictions != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("the predictions are %v, and the error %v", predictions, err)
	}
	if diff := cmp.Diff(want, must.Get(predictor.PredictContext(t.Context(), inputs, 3))); diff != "" {
		t.Error(diff)
	}
}

// watched is a member that notes the texts that it is asked about.
type watched struct {
	family.Model
	asked []string
}

func (w *watched) NewScorer() family.Scorer { return w }

func (w *watched) Score(ctx context.Context, rows []family.Row, out []float32) error {
	for _, row := range rows {
		w.asked = append(w.asked, row.Text)
	}
	return w.Model.NewScorer().Score(ctx, rows, out)
}

func TestMembersAreNotAskedAboutCrossFittedRows(t *testing.T) {
	model := storedClassifier()
	texts := []string{"charged twice", "a late package", "a damaged box", "my password", "an invoice"}
	rows := make([]classifier.HeldOut, len(texts))
	for i, text := range texts {
		rows[i].Example = family.Example{Row: family.Row{Text: text, Options: []string{"web"}}, Labels: []int32{0}}
	}
	confidences := func() (byVisit [][2]float64) {
		must.Succeed(t, model.NewDecider().DecideHeldOut(t.Context(), rows, 1, func(i int, verdict classifier.Verdict) {
			byVisit = append(byVisit, [2]float64{float64(i), verdict.Confidence})
		}))
		return byVisit
	}
	want := confidences()
	must.Succeed(t, model.CrossFit.Add(t.Context(), model, []classifier.HeldOut{rows[0], rows[2], rows[4]}))
	first := &watched{Model: model.Text.Members[0].Model}
	model.Text.Members[0].Model = first
	if diff := cmp.Diff(want, confidences()) + cmp.Diff([]string{texts[1], texts[3]}, first.asked); diff != "" {
		t.Error(diff)
	}
}

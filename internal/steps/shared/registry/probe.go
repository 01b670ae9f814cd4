package registry

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/entities"
)

const probeText = "Can Sluice still score 1 row with this model?"

// Probe loads a version's model from the store and scores one row with it, as whoever follows an alias will.
func Probe(ctx context.Context, s *store.Store, version store.Version) error {
	if version.Kind == store.Entities {
		model, err := store.Load(ctx, s, version.Model, entities.Load)
		if err == nil {
			model.NewFinder().Find([]string{probeText})
		}
		return err
	}
	model, err := store.Load(ctx, s, version.Model, classifier.Load)
	if err != nil {
		return err
	}
	predictor, err := model.NewPredictor([]byte(probeText)) // The text has nobody in it, so any key for pseudonyms will do.
	if err != nil {
		return err
	}
	texts := slices.Repeat([]string{probeText}, len(model.Inputs.Text))
	row := classifier.Input{Text: texts, Options: make([]string, len(model.Inputs.Options))}
	row.Numbers = make([]float64, len(model.Inputs.Numbers))
	predictions, err := predictor.PredictContext(ctx, []classifier.Input{row}, 1)
	if err == nil && math.IsNaN(predictions[0].Confidence) {
		err = store.Refuse(s.Locate(version.Model), fmt.Errorf("%w: its scores are not numbers", bundle.ErrCorrupt))
	}
	return err
}

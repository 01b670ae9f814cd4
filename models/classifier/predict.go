package classifier

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/models/family"
)

// SpotCheckOneIn is how many automatic rows there are to each one that is marked for a person to check.
const SpotCheckOneIn = 50

// Prediction is the decision on one row.
type Prediction struct {
	// Labels holds the label, or the tags with the likeliest first. In a cascade it is empty if the branch ends
	// above the last stage.
	Labels      []string
	Confidence  float64  // the probability that the whole answer is right
	Auto        bool     // whether the row needs no person, under the model's promise
	Suggestions []string // the likeliest first
	// SpotCheck marks a stable random share of the automatic rows, on which live precision can be measured without bias.
	SpotCheck bool
	Path      []string // in a cascade, the answer at each stage; it belongs to the classifier
	DecidedTo string   // in a cascade, the finest label column that is sure, if any
	// UnseenOption marks a row that goes to review for an option value that neither training nor calibration covered.
	UnseenOption bool
}

// Predictor holds one goroutine's scratch space. A row's result depends on no other row, and on no earlier call.
type Predictor struct {
	*Decider
	preparer  *Preparer
	prepared  []Prepared
	rows      []family.Row
	explainer *explainer // made on first use
}

// NewPredictor returns a predictor. The key is needed only by a model that was trained on pseudonyms.
func (c *Classifier) NewPredictor(key []byte) (*Predictor, error) {
	preparer, err := c.Inputs.NewPreparer(key)
	if err != nil {
		return nil, err
	}
	return &Predictor{Decider: c.NewDecider(), preparer: preparer}, nil
}

// Predict returns one prediction for each input, with top suggestions. It panics where PredictContext would fail.
func (p *Predictor) Predict(inputs []Input, top int) []Prediction {
	predictions, err := p.PredictContext(context.Background(), inputs, top)
	if err != nil {
		panic(err)
	}
	return predictions
}

// PredictContext is Predict that returns an error if ctx ends or a member fails. The predictor can then be used again.
func (p *Predictor) PredictContext(ctx context.Context, inputs []Input, top int) ([]Prediction, error) {
	return p.PredictPrepared(ctx, p.Prepare(inputs), top, func(int, Verdict) {})
}

// Prepared is a row that is anonymized, and has all that a prediction needs of its input.
type Prepared struct {
	family.Row
	Sampled bool // whether it is a spot check, should it be automatic
}

// PrepareAll appends the inputs' prepared forms to rows.
func (p *Preparer) PrepareAll(rows []Prepared, inputs []Input) []Prepared {
	rows = slices.Grow(rows, len(inputs))
	for _, input := range inputs {
		rows = append(rows, Prepared{Row: p.Prepare(input, nil), Sampled: isSpotCheck(input)})
	}
	return rows
}

// Prepare returns the inputs' prepared forms, which are valid until the next call.
func (p *Predictor) Prepare(inputs []Input) []Prepared {
	p.prepared = p.preparer.PrepareAll(p.prepared[:0], inputs)
	return p.prepared
}

// PredictPrepared is PredictContext for rows that were prepared earlier, perhaps on another machine. It visits each verdict.
func (p *Predictor) PredictPrepared(ctx context.Context, inputs []Prepared, top int, visit func(int, Verdict)) ([]Prediction, error) {
	p.rows = p.rows[:0]
	for _, input := range inputs {
		p.rows = append(p.rows, input.Row)
	}
	policy := p.classifier.Text.Policy
	predictions := make([]Prediction, len(inputs))
	names := make([]string, 0, len(inputs)*(1+min(top, len(policy.Task.Classes)))) // shared, to spare allocations
	name := func(classes []int32) []string {
		start := len(names)
		for _, class := range classes {
			names = append(names, policy.Task.Classes[class])
		}
		return names[start:len(names):len(names)]
	}
	err := p.Decide(ctx, p.rows, top, func(i int, verdict Verdict) {
		predictions[i] = Prediction{
			Labels:       name(verdict.Labels),
			Confidence:   verdict.Confidence,
			Auto:         verdict.Auto,
			Suggestions:  name(verdict.Suggestions),
			SpotCheck:    verdict.Auto && inputs[i].Sampled,
			UnseenOption: verdict.UnseenColumn != "",
		}
		if stages := len(policy.Task.Stages); policy.Task.Paths != nil {
			predictions[i].Path, predictions[i].DecidedTo = verdict.Path, policy.DecidedTo(verdict.Decision)
			predictions[i].Labels = verdict.Path[min(stages-1, len(verdict.Path)):]
		}
		visit(i, verdict)
	})
	if err != nil {
		return nil, err
	}
	return predictions, nil
}

// isSpotCheck depends on the row alone, so that every interface and every version of a model marks the same rows.
func isSpotCheck(input Input) bool { return input.Hash(0)%SpotCheckOneIn == 0 }

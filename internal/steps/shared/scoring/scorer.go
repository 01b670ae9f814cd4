package scoring

import (
	"context"
	"math"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/priority"
)

// The values of the decision column.
const (
	Auto   = "auto"
	Review = "review"
)

// Extras are the columns that are written only if asked for.
type Extras struct {
	Scores  bool // each label's probability
	Explain bool
}

// Options says what a prediction holds beside the answer.
type Options struct {
	Top int
	Extras
	Rules *priority.Rules // nil if there are none
}

// Scorer turns inputs into the columns that users see. It holds one goroutine's scratch space.
type Scorer struct {
	model     Model
	options   Options
	predictor *classifier.Predictor
	judge     *priority.Judge
}

// NewScorer returns a scorer.
func NewScorer(model Model, options Options) (*Scorer, error) {
	predictor, err := model.Model.NewPredictor(steps.PseudonymKey())
	scorer := &Scorer{model: model, options: options, predictor: predictor}
	if options.Rules != nil {
		scorer.judge = options.Rules.NewJudge()
	}
	return scorer, err
}

// With returns a scorer that writes these extras. It shares the scratch space.
func (s Scorer) With(extras Extras) *Scorer {
	s.options.Extras = extras
	return &s
}

// Scored is the predictions for some rows.
type Scored struct {
	Predictions   []classifier.Prediction
	Auto          int                      // how many are automatic
	UnseenOptions int                      // and how many go to review for an option's value
	Scores        [][]float64              // by class, then row; nil unless asked for
	Explanations  []classifier.Explanation // nil unless asked for
	Outcomes      []priority.Outcome       // nil without rules
	model         Model
}

// Score predicts a batch of rows. Confidences and scores are rounded, the same for every interface.
// With rules, cells has one entry for each input. A rule that fails on a row gives a RowError.
func (s *Scorer) Score(ctx context.Context, inputs []classifier.Input, cells []priority.Cells) (Scored, error) {
	return s.ScorePrepared(ctx, s.predictor.Prepare(inputs), cells, func(classifier.Verdict) {})
}

// ScorePrepared is Score for rows that were prepared earlier. It visits each verdict.
func (s *Scorer) ScorePrepared(ctx context.Context, inputs []classifier.Prepared, cells []priority.Cells,
	visit func(classifier.Verdict),
) (scored Scored, err error) {
	scored.model = s.model
	if s.judge != nil {
		scored.Outcomes = make([]priority.Outcome, len(inputs))
	}
	if s.options.Scores {
		for range s.model.Model.Task().Classes {
			scored.Scores = append(scored.Scores, make([]float64, len(inputs)))
		}
	}
	record := func(i int, verdict classifier.Verdict) {
		for class, scores := range scored.Scores {
			scores[i] = Rounded(float64(verdict.Probabilities[class]))
		}
		if s.judge != nil && err == nil {
			row := priority.Row{
				Labels: verdict.Labels, Probabilities: verdict.Probabilities, Confidence: Rounded(verdict.Confidence),
				Auto: verdict.Auto, Cells: cells[i],
			}
			if scored.Outcomes[i], err = s.judge.Apply(row); err != nil {
				err = &RowError{Row: i, Err: err}
			}
		}
		visit(verdict)
	}
	var failed error
	if s.options.Explain {
		scored.Predictions, scored.Explanations, failed = s.predictor.Explain(ctx, inputs, s.options.Top, record)
	} else {
		scored.Predictions, failed = s.predictor.PredictPrepared(ctx, inputs, s.options.Top, record)
	}
	if failed != nil {
		return Scored{model: s.model}, failed
	}
	for i := range scored.Predictions {
		prediction := &scored.Predictions[i]
		if prediction.Confidence = Rounded(prediction.Confidence); prediction.Auto {
			scored.Auto++
		} else if prediction.UnseenOption {
			scored.UnseenOptions++
		}
	}
	return scored, err
}

// Rounded returns a probability as every output shows it.
func Rounded(probability float64) float64 { return math.Round(probability*1e6) / 1e6 }

// Decision returns the value of the decision column.
func Decision(prediction *classifier.Prediction) string {
	if prediction.Auto {
		return Auto
	}
	return Review
}

// Values returns the output columns.
func (s Scored) Values() []datasets.Values {
	type row = classifier.Prediction
	task := s.model.Model.Task()
	values := []datasets.Values{
		datasets.Text("predicted", steps.Pluck(s.Predictions, func(p row) string { return strings.Join(p.Labels, "|") })),
		datasets.Number("confidence", steps.Pluck(s.Predictions, func(p row) float64 { return p.Confidence })),
		datasets.Text("decision", steps.Pluck(s.Predictions, func(p row) string { return Decision(&p) })),
		datasets.Text("suggestions", steps.Pluck(s.Predictions, func(p row) string { return strings.Join(p.Suggestions, "|") })),
		datasets.Bool("spot_check", steps.Pluck(s.Predictions, func(p row) bool { return p.SpotCheck })),
		datasets.Text("model", steps.Pluck(s.Predictions, func(row) string { return s.model.ID })),
	}
	if task.Paths != nil {
		for stage, name := range task.Stages[:len(task.Stages)-1] {
			answers := steps.Pluck(s.Predictions, func(p row) string { return AtStage(&p, stage) })
			values = append(values, datasets.Text("predicted_"+name, answers))
		}
		values = append(values, datasets.Text("decided_to", steps.Pluck(s.Predictions, func(p row) string { return p.DecidedTo })))
	}
	if s.Explanations != nil {
		values = append(values, s.explanationValues()...)
	}
	if s.Outcomes != nil {
		values = append(values, OutcomeValues(s.Outcomes)...)
	}
	for class, scores := range s.Scores {
		values = append(values, datasets.Number("score_"+task.Classes[class], scores))
	}
	return values
}

func (s Scored) explanationValues() []datasets.Values {
	type row = classifier.Explanation
	column := func(name string, of func(row) string) datasets.Values {
		return datasets.Text(name, steps.Pluck(s.Explanations, of))
	}
	values := []datasets.Values{column("because", func(e row) string { return strings.Join(e.Words, "|") })}
	if len(s.model.Model.Inputs.BesideText()) > 0 {
		values = append(values, column("because_columns", func(e row) string { return strings.Join(e.Columns, "|") }))
	}
	return append(values,
		column("read_as", func(e row) string { return e.ReadAs }), column("review_reason", func(e row) string { return e.ReviewReason }))
}

// AtStage returns a cascade's answer at a stage, or "" if its branch ends above that.
func AtStage(prediction *classifier.Prediction, stage int) string {
	if stage < len(prediction.Path) {
		return prediction.Path[stage]
	}
	return ""
}

// OutcomeValues returns the columns that rules add.
func OutcomeValues(outcomes []priority.Outcome) []datasets.Values {
	return []datasets.Values{
		datasets.Text("priority", steps.Pluck(outcomes, func(o priority.Outcome) string { return o.Priority })),
		datasets.Text("queue", steps.Pluck(outcomes, func(o priority.Outcome) string { return o.Queue })),
		datasets.Bool("no_reply", steps.Pluck(outcomes, func(o priority.Outcome) bool { return o.NoReply })),
	}
}

package predict

import (
	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/steps/shared/shards"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/priority"
)

// verdicts is what rules need of a batch's predictions. Rules may also read raw columns, which no shard holds, so they
// are applied when the output is written.
type verdicts struct {
	labels        datasets.Lists[int32]
	probabilities datasets.Lists[float32]
}

// The first columns of the results of a job that has rules. Those of Scored.Values follow the verdicts.
const (
	labelsColumn datasets.Column = iota
	probabilitiesColumn
	predictedColumn
	confidenceColumn
	decisionColumn
)

func (v *verdicts) add(verdict classifier.Verdict) {
	v.labels.Add(verdict.Labels)
	v.probabilities.Add(verdict.Probabilities)
}

func (v *verdicts) values() datasets.Values {
	return datasets.Join(v.labels.Values("labels"), v.probabilities.Values("probabilities"))
}

// output returns the kept columns and the predictions, with the rules' outcomes before any scores.
func output(t scoring.TableRules, spec job.Predict, model scoring.Model, keep func(*datasets.Batch) datasets.Values) shards.Output {
	if t.Rules == nil {
		return shards.Beside(keep)
	}
	return func(source, results *datasets.Batch) (datasets.Values, error) {
		outcomes, err := applyRules(t, source, results)
		if err != nil {
			return datasets.Values{}, scoring.AtRow(source, err)
		}
		var scores datasets.Values
		_, predictions := datasets.Added(results).Split(int(predictedColumn))
		if spec.Scores {
			predictions, scores = predictions.Split(-len(model.Model.Task().Classes))
		}
		return datasets.Join(keep(source), predictions, datasets.Join(scoring.OutcomeValues(outcomes)...), scores), nil
	}
}

func applyRules(t scoring.TableRules, source, results *datasets.Batch) ([]priority.Outcome, error) {
	cells, err := t.Cells(source)
	if err != nil {
		return nil, err
	}
	confidences, err := results.Floats(confidenceColumn)
	if err != nil {
		return nil, err
	}
	labels, probabilities := datasets.ListsIn[int32](results, labelsColumn), datasets.ListsIn[float32](results, probabilitiesColumn)
	judge, outcomes := t.Rules.NewJudge(), make([]priority.Outcome, len(cells))
	for i, decision := range results.Strings(decisionColumn) {
		row := priority.Row{
			Labels: labels(i), Probabilities: probabilities(i), Confidence: confidences[i], Auto: decision == scoring.Auto, Cells: cells[i],
		}
		if outcomes[i], err = judge.Apply(row); err != nil {
			return nil, &scoring.RowError{Row: i, Err: err}
		}
	}
	return outcomes, nil
}

package classifier

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

// Explanation says what one prediction rests on.
type Explanation struct {
	// Words are those of ReadAs without which the answer is less likely, the weightiest first.
	Words []string
	// Columns are the option and number columns of which the same holds.
	Columns []string
	ReadAs  string // the text after stripping and anonymizing
	// ReviewReason says why the row goes to review. It is "" if the row is automatic.
	ReviewReason string
}

// Explain is PredictPrepared that also explains each prediction. It takes a few times as long.
//
// A word's weight is how much the answer's log-odds fall when the word is taken out (Li et al., "Understanding neural
// networks through representation erasure", 2016). Only the few words that speak most for the answer on their own are
// tried. Every text is scored by the members that decided the row, so this holds for every family.
func (p *Predictor) Explain(ctx context.Context, inputs []Prepared, top int, visit func(int, Verdict)) (
	[]Prediction, []Explanation, error,
) {
	if p.explainer == nil {
		p.explainer = &explainer{classifier: p.classifier, scorer: p.scorer, alone: map[soloWord][]float32{}, numbers: map[string]int{}}
	}
	explanations, answers := make([]Explanation, len(inputs)), make([]answer, len(inputs))
	predictions, err := p.PredictPrepared(ctx, inputs, top, func(i int, verdict Verdict) {
		explanations[i] = Explanation{ReadAs: verdict.Row.Text, ReviewReason: verdict.whyReview()}
		answers[i] = answer{Explanation: &explanations[i], row: verdict.Row, labels: slices.Clone(verdict.Labels), asked: verdict.asked}
		answers[i].odds = p.explainer.logOdds(verdict.Probabilities, verdict.Labels)
		visit(i, verdict)
	})
	answers = slices.DeleteFunc(answers, func(a answer) bool { return a.asked == 0 || len(a.labels) == 0 })
	for len(answers) > 0 && err == nil {
		count := p.explainer.affordable(answers)
		err = p.explainer.explain(ctx, answers[:count])
		clear(answers[:count])
		answers = answers[count:]
	}
	return predictions, explanations, err
}

// answer is a row that is being explained.
type answer struct {
	*Explanation
	row    family.Row
	labels []int32
	odds   float64 // the log-odds of the labels
	asked  int     // members
	words  []word
}

// explainer holds one goroutine's scratch space.
type explainer struct {
	classifier *Classifier
	scorer     *scorer
	splitter   tokenize.Splitter
	numbers    map[string]int         // of one text's words
	alone      map[soloWord][]float32 // the classes' probabilities; words recur, so most are scored only once
}

// erasure is a row with one word or one column taken out.
type erasure struct {
	answer   *answer
	name     string
	isColumn bool
	fall     float64 // of the answer's log-odds
}

// affordable returns how many answers to explain at a time, so that the scores of their words fit in memory.
func (e *explainer) affordable(answers []answer) int {
	const mostRows, bytesPerWord = 512, 4
	count, cells := 0, 0
	for ; count < min(len(answers), mostRows) && cells < mostCells; count++ {
		cells += len(answers[count].row.Text) / bytesPerWord * e.cellsPerWord()
	}
	return count
}

func (e *explainer) explain(ctx context.Context, answers []answer) error {
	for i := range answers {
		e.findWords(&answers[i])
	}
	if err := e.scoreAlone(ctx, answers); err != nil {
		return err
	}
	var erasures []erasure
	var rows []family.Row
	var counts []int
	columns := e.classifier.Inputs.BesideText()
	for i := range answers {
		a := &answers[i]
		for _, w := range a.candidates() {
			erasures = append(erasures, erasure{answer: a, name: a.row.Text[w.places[0].start:w.places[0].end]})
			rows = append(rows, family.Row{Text: erase(a.row.Text, w.places), Options: a.row.Options})
		}
		for column, name := range columns[:min(len(columns), len(a.row.Options))] {
			erasures = append(erasures, erasure{answer: a, name: name, isColumn: true})
			rows = append(rows, family.Row{Text: a.row.Text, Options: slices.Clone(a.row.Options)})
			rows[len(rows)-1].Options[column] = family.Withheld
		}
		counts = append(counts, slices.Repeat([]int{a.asked}, len(rows)-len(counts))...)
	}
	err := e.vote(ctx, rows, counts, func(i int, probabilities []float32) {
		erasures[i].fall = erasures[i].answer.odds - e.logOdds(probabilities, erasures[i].answer.labels)
	})
	keepWeightiest(erasures)
	return err
}

// keepWeightiest adds to each explanation the erasures that matter, beside its weightiest one.
func keepWeightiest(erasures []erasure) {
	const leastShare, leastFall = 0.1, 0.01
	slices.SortStableFunc(erasures, func(a, b erasure) int { return cmp.Compare(b.fall, a.fall) })
	most := map[*answer]float64{}
	for _, erased := range erasures {
		a := erased.answer
		switch most[a] = max(most[a], erased.fall); {
		case erased.fall < max(leastShare*most[a], leastFall):
		case erased.isColumn:
			a.Columns = append(a.Columns, erased.name)
		default:
			a.Words = append(a.Words, erased.name)
		}
	}
}

func (e *explainer) vote(ctx context.Context, rows []family.Row, counts []int, visit func(i int, probabilities []float32)) error {
	for start := 0; start < len(rows); start += e.scorer.chunk {
		end := min(start+e.scorer.chunk, len(rows))
		outcomes, err := e.scorer.text.VoteOfFirst(ctx, rows[start:end], counts[start:end])
		if err != nil {
			return err
		}
		for i, outcome := range outcomes {
			visit(start+i, outcome.Probabilities)
		}
	}
	return nil
}

// logOdds returns those of a label against all others, or the sum of those of some tags.
func (e *explainer) logOdds(probabilities []float32, labels []int32) (odds float64) {
	for _, label := range labels {
		against := 1 - float64(probabilities[label])
		if !e.classifier.Text.Vote.MultiLabel { // The sum keeps its digits where the label is all but sure.
			against = sum(probabilities[:label]) + sum(probabilities[label+1:])
		}
		odds += math.Log(max(float64(probabilities[label]), 1e-30) / max(against, 1e-30))
	}
	return odds
}

func sum(values []float32) (total float64) {
	for _, value := range values {
		total += float64(value)
	}
	return total
}

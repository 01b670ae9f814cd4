package predict

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/columns"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/priority"
)

// readRules reads a rules file and checks it against a model's labels. With no path there are no rules: nil.
func readRules(path string, model Model) (*priority.Rules, error) {
	if path == "" {
		return nil, nil
	}
	text, err := datasets.ReadText(path, "")
	if err != nil {
		return nil, err
	}
	return CompileRules(path, text, model)
}

// CompileRules checks the text of a rules file against a model's labels.
func CompileRules(path string, text []byte, model Model) (*priority.Rules, error) {
	settings, err := job.ParseRules(path, text)
	if err != nil {
		return nil, err
	}
	rules, err := priority.Compile(settings, model.Model.Task())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return rules, nil
}

// tableRules is a rules file with its columns in one table. Its zero value is no rules.
type tableRules struct {
	rules          *priority.Rules
	texts, numbers []datasets.Column
}

// needRules is what a table must be opened with for findRules.
func needRules(rules *priority.Rules) datasets.Need {
	if rules == nil {
		return datasets.Named()
	}
	return datasets.Named(slices.Concat(rules.TextColumns, rules.NumberColumns)...)
}

func findRules(path string, rules *priority.Rules, table *datasets.Reader) (found tableRules, err error) {
	if found.rules = rules; rules == nil {
		return found, nil
	}
	if found.texts, err = columns.FindAll(table, found.rules.TextColumns, ""); err == nil {
		found.numbers, err = columns.FindAll(table, found.rules.NumberColumns, "")
	}
	if err != nil {
		return found, fmt.Errorf("%s reads a column that is missing: %w", path, err)
	}
	return found, nil
}

// cells returns what the rules read of each row.
func (t tableRules) cells(batch *datasets.Batch) ([]priority.Cells, error) {
	if t.rules == nil {
		return nil, nil
	}
	cells, texts := make([]priority.Cells, batch.Len()), columns.ByRow(batch, t.texts)
	for i := range cells {
		cells[i].Texts = texts(i)
	}
	for _, column := range t.numbers {
		numbers, err := batch.Floats(column)
		if err != nil {
			return nil, err
		}
		for i, number := range numbers {
			cells[i].Numbers = append(cells[i].Numbers, number)
		}
	}
	return cells, nil
}

// RowError is a fault in one of the rows that were scored together.
type RowError struct {
	Row int // counted from 0
	Err error
}

func (e *RowError) Error() string { return e.Err.Error() }
func (e *RowError) Unwrap() error { return e.Err }

// atRow puts the table's own row number before a RowError.
func atRow(batch *datasets.Batch, err error) error {
	var fault *RowError
	if errors.As(err, &fault) {
		return fmt.Errorf("row %d: %w", batch.Row(fault.Row), fault.Err)
	}
	return err
}

// newRulesTally returns a tally, nil without rules, and the function that adds a batch's labelled rows to it.
func (l *labelled) newRulesTally() (*priority.Tally, func(judgedBatch) error) {
	rules := l.rules.rules
	if rules == nil {
		return nil, func(judgedBatch) error { return nil }
	}
	tally, judge, index := rules.NewTally(), rules.NewJudge(), classifier.NewIndex(l.model.Model.Task())
	return tally, func(judged judgedBatch) error {
		for i, answer := range judged.answers {
			if answer.Unusable != "" {
				continue
			}
			deserved, err := judge.Deserved(index.Classes(answer.Labels), judged.cells[i])
			if err != nil {
				return atRow(judged.batch, &RowError{Row: i, Err: err})
			}
			tally.Add(judged.outcomes[i], deserved)
		}
		return nil
	}
}

package scoring

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/models/priority"
)

// ReadRules reads a rules file and checks it against a model's labels. With no path there are no rules: nil.
func ReadRules(path string, model Model) (*priority.Rules, error) {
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

// TableRules is a rules file with its columns in one table. Its zero value is no rules.
type TableRules struct {
	Rules          *priority.Rules
	texts, numbers []datasets.Column
}

// NeedRules is what a table must be opened with for FindRules.
func NeedRules(rules *priority.Rules) datasets.Need {
	if rules == nil {
		return datasets.Named()
	}
	return datasets.Named(slices.Concat(rules.TextColumns, rules.NumberColumns)...)
}

// FindRules looks up the columns that the rules of the file at path read.
func FindRules(path string, rules *priority.Rules, table *datasets.Reader) (found TableRules, err error) {
	if found.Rules = rules; rules == nil {
		return found, nil
	}
	if found.texts, err = columns.FindAll(table, found.Rules.TextColumns, ""); err == nil {
		found.numbers, err = columns.FindAll(table, found.Rules.NumberColumns, "")
	}
	if err != nil {
		return found, fmt.Errorf("%s reads a column that is missing: %w", path, err)
	}
	return found, nil
}

// Cells returns what the rules read of each row.
func (t TableRules) Cells(batch *datasets.Batch) ([]priority.Cells, error) {
	if t.Rules == nil {
		return nil, nil
	}
	numbers, err := columns.NumbersByRow(batch, t.numbers)
	if err != nil {
		return nil, err
	}
	cells, texts := make([]priority.Cells, batch.Len()), columns.ByRow(batch, t.texts)
	for i := range cells {
		cells[i] = priority.Cells{Texts: texts(i), Numbers: numbers(i)}
	}
	return cells, nil
}

// ReadsColumns reports whether the rules need more of a row than its prediction.
func (t TableRules) ReadsColumns() bool { return len(t.texts)+len(t.numbers) > 0 }

// RowError is a fault in one of the rows that were scored together.
type RowError struct {
	Row int // counted from 0
	Err error
}

func (e *RowError) Error() string { return e.Err.Error() }
func (e *RowError) Unwrap() error { return e.Err }

// AtRow puts the table's own row number before a RowError.
func AtRow(batch *datasets.Batch, err error) error {
	var fault *RowError
	if errors.As(err, &fault) {
		return fmt.Errorf("row %d: %w", batch.Row(fault.Row), fault.Err)
	}
	return err
}

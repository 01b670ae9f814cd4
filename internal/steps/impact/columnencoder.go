package impact

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/mixed"
	"github.com/sluiceml/sluice/models/mixed/formula"
)

const (
	maxLevelBytes = 256 // longer cells are free text, which is never stored
	missingCode   = -1

	rowsEntry    = "rows"
	numbersEntry = "numbers"
	codesEntry   = "codes"
)

func columnEntries(b *bundle.Bundle, column int) *bundle.Bundle { return b.Sub(strconv.Itoa(column)) }

// columnEncoder turns one column's cells into numbers or level codes.
type columnEncoder struct {
	mixed.Column
	flag      string
	source    datasets.Column
	role      formula.Role // Either until the cells settle it
	codes     map[string]int32
	durations bool // its numbers are their seconds
	response  bool // yes and no are then read as 1 and 0
	measured  bool // it has a number other than 0 and 1
}

func newColumnEncoder(input formula.Input, flag string) *columnEncoder {
	return &columnEncoder{Column: mixed.Column{Input: input}, flag: flag, role: input.Role, codes: map[string]int32{}}
}

func (e *columnEncoder) encode(batch *datasets.Batch, into *bundle.Bundle) error {
	switch e.role {
	case formula.Month:
		return e.encodeMonths(batch, into)
	case formula.Category:
		return e.encodeLevels(batch, into)
	}
	numbers, err := batch.Floats(e.source)
	if err != nil && e.response && !mostlyNumbers(batch.Strings(e.source)) && !batch.HasDurations(e.source) {
		numbers, err = e.readYesNo(batch)
	}
	e.measured = e.measured || slices.ContainsFunc(numbers, func(x float64) bool { return x != 0 && x != 1 && !math.IsNaN(x) })
	if e.role == formula.Either {
		switch {
		case err != nil && !mostlyNumbers(batch.Strings(e.source)), err == nil && namesPeriods(batch, e.source):
			e.role = formula.Category
			return e.encodeLevels(batch, into)
		case err == nil && !slices.ContainsFunc(numbers, func(x float64) bool { return !math.IsNaN(x) }):
			// "none" may yet prove to be a level. If numbers follow instead, these codes are read as missing.
			return e.encodeLevels(batch, into)
		}
		e.role, e.Levels = formula.Number, nil
	}
	if bad := (*usererr.Error)(nil); e.Role == formula.Either && errors.As(err, &bad) {
		return bad.Then("%s; if the column is a category, write factor(%s) in a --formula", bad.Next, formula.Quote(e.Column.Column))
	}
	e.durations = e.durations || batch.HasDurations(e.source)
	bundle.PutTensor(into, numbersEntry, numbers)
	return err
}

func (e *columnEncoder) readYesNo(batch *datasets.Batch) ([]float64, error) {
	numbers := make([]float64, batch.Len())
	for i, cell := range batch.Strings(e.source) {
		switch cell = strings.TrimSpace(cell); strings.ToLower(cell) {
		case "yes", "y", "true", "t", "1":
			numbers[i] = 1
		case "no", "n", "false", "f", "0":
		default:
			if numbers[i] = math.NaN(); !cells.IsMissing(cell) {
				return nil, usererr.New("%s is not a number, nor yes or no", batch.Where(i, e.source)).
					Then("write the whole column as numbers, as yes and no, or as true and false")
			}
		}
	}
	return numbers, nil
}

// namesPeriods is true of a column such as a service level, whose "1 day" and "4 hours" are categories.
func namesPeriods(batch *datasets.Batch, column datasets.Column) bool {
	isClock := func(cell string) bool { return strings.Contains(cell, ":") }
	return batch.HasDurations(column) && !slices.ContainsFunc(batch.Strings(column), isClock)
}

// mostlyNumbers tells a column of numbers with a slip in it, which R would silently make a category, from a category.
func mostlyNumbers(texts []string) bool {
	balance := 0
	for _, cell := range texts {
		switch cell = strings.TrimSpace(cell); {
		case cell == "":
		case strings.Trim(strings.TrimLeft(cell, "+-"), "0123456789., ") == "":
			balance++
		default:
			balance--
		}
	}
	return balance > 0
}

func (e *columnEncoder) encodeLevels(batch *datasets.Batch, into *bundle.Bundle) error {
	codes := make([]int32, batch.Len())
	for i, cell := range batch.Strings(e.source) {
		cell = strings.TrimSpace(cell)
		if len(cell) > maxLevelBytes {
			return usererr.New("%s has more than %d bytes, too many for a category", batch.Where(i, e.source), maxLevelBytes).
				Then("name a column of ids or labels with %s", e.flag)
		}
		codes[i] = e.code(cell)
	}
	if len(e.Levels) > mixed.MaxLevels {
		return usererr.New("the column %q has more than %d different values", e.Column.Column, mixed.MaxLevels).
			Then("name a column that many rows share with %s", e.flag)
	}
	bundle.PutTensor(into, codesEntry, codes)
	return nil
}

func (e *columnEncoder) code(level string) int32 {
	if level == "" {
		return missingCode
	}
	code, known := e.codes[level]
	if !known {
		code, level = int32(len(e.Levels)), strings.Clone(level)
		e.codes[level], e.Levels = code, append(e.Levels, level)
	}
	return code
}

func (e *columnEncoder) encodeMonths(batch *datasets.Batch, into *bundle.Bundle) error {
	times, err := batch.Times(e.source)
	codes, known := make([]int32, len(times)), map[int]int32{}
	for i, t := range times {
		if t.IsZero() {
			codes[i] = missingCode
			continue
		}
		t = t.UTC() // An instant has one month, however its zone is written.
		year, month, _ := t.Date()
		code, found := known[12*year+int(month)]
		if !found {
			code = e.code(t.Format("2006-01"))
			known[12*year+int(month)] = code
		}
		codes[i] = code
	}
	bundle.PutTensor(into, codesEntry, codes)
	return err
}

// notes points out levels that may not be what the user meant. Ids stay as typed.
func (e *columnEncoder) notes() []string {
	var notes []string
	if e.durations {
		notes = append(notes, fmt.Sprintf("%s holds durations, which are read as seconds.", e.Column.Column))
	}
	if e.flag == "--adjust" && e.role == formula.Number && e.measured && !e.durations {
		notes = append(notes, fmt.Sprintf("%s is adjusted for as a number, with one slope. If its values are codes, write factor(%s) in "+
			"a --formula.", e.Column.Column, formula.Quote(e.Column.Column)))
	}
	if _, found := e.codes["NA"]; found && len(e.Levels) > 0 {
		notes = append(notes, fmt.Sprintf("NA in %s is read as a value; leave the cell blank if it means missing.", e.Column.Column))
	}
	folded := make(map[string]string, len(e.Levels))
	for _, level := range e.Levels {
		if other, found := folded[strings.ToLower(level)]; found {
			const note = "%s has values that differ only in case, such as %q and %q; they are kept apart."
			return append(notes, fmt.Sprintf(note, e.Column.Column, other, level))
		}
		folded[strings.ToLower(level)] = level
	}
	return notes
}

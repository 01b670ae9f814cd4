package snapshots

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/usererr"
)

// valueShapes counts a column's different values by their looks, to tell a measurement from codes that are written in digits.
type valueShapes struct {
	values, numbers, fractions int
	lengths                    map[int]bool
	largest                    float64
}

// add takes a value that it has not had before.
func (s *valueShapes) add(value string) {
	s.values++
	number, ok := datasets.ReadNumber(value)
	isPadded := len(value) > 1 && value[0] == '0' && !strings.ContainsAny(value[1:2], ".,") // as in 00712
	if !ok || math.IsNaN(number) || isPadded {
		return
	}
	if s.lengths == nil {
		s.lengths = map[int]bool{}
	}
	s.numbers, s.lengths[len(value)], s.largest = s.numbers+1, true, max(s.largest, number)
	if number != math.Trunc(number) {
		s.fractions++
	}
}

// mayBeMeasured is true of amounts and ages, and false of a few levels, and of long codes of one length such as postcodes.
func (s valueShapes) mayBeMeasured() bool {
	const fewLevels, longCode = 20, 1000
	areCodes := s.fractions == 0 && len(s.lengths) == 1 && s.largest >= longCode
	return s.numbers > fewLevels && s.numbers >= s.values*9/10 && !areCodes
}

// isMeasured is true of numbers with fractions that seldom repeat in so many rows. Whole numbers might be ids.
func (s valueShapes) isMeasured(rows int) bool {
	return s.mayBeMeasured() && s.fractions > s.numbers/2 && s.values > rows/2
}

// areClassNumbers is true of labels such as 0 to 76, each with several of so many rows.
func (s valueShapes) areClassNumbers(rows int) bool {
	return s.fractions == 0 && s.largest < 1.5*float64(s.numbers) && rows >= 5*s.values
}

const (
	measuredOption = "looks like a measurement, and --option makes each of its values a category of its own"
	measuredLabel  = "looks like a measurement, and --label makes each of its values a class of its own"
	labelAdvice    = "to predict it, group its values into a few classes; to use it as an input, name it with --number"
)

// Notes points out the option columns that may be measurements.
func (o OptionValues) Notes() (notes []string) {
	for column, name := range o.columns {
		if o.shapes[column].mayBeMeasured() {
			notes = append(notes, fmt.Sprintf("The column %q %s. Unless they are codes, name it with --number.", name, measuredOption))
		}
	}
	return notes
}

func (c *LabelCounts) shapes() (shapes valueShapes) {
	for label := range c.spellings {
		shapes.add(label)
	}
	return shapes
}

func (c *LabelCounts) measurementNotes() []string {
	if shapes := c.shapes(); !shapes.mayBeMeasured() || shapes.areClassNumbers(c.Rows) || c.Described > 0 {
		return nil
	}
	return []string{fmt.Sprintf("The column %q %s. Unless they are codes: %s.", c.column(), measuredLabel, labelAdvice)}
}

// labelsError refuses labels that are too many or too different to be classes.
func (c *LabelCounts) labelsError(problem string) error {
	if c.shapes().mayBeMeasured() {
		return usererr.New("%s %s", c.name(), problem).Then("if it is a measurement: %s", labelAdvice)
	}
	return usererr.New("%s %s", c.name(), problem).Then("check that it holds labels, and not ids or free text")
}

// checkMeasurements refuses an option or label column whose first rows leave no doubt that it is a measurement.
func checkMeasurements(ctx context.Context, reading Reading, spec job.Train) error {
	const enoughRows = 1000
	t, err := reading.open(ctx, spec.Data, false)
	if err != nil {
		return err
	}
	defer t.Close()
	options, labelCounts, rows := NewOptionValues(reading.Inputs.Options), NewLabelCounts(reading.Labels), 0
	err = t.Each(func(batch *datasets.Batch) error {
		batch = batch.Slice(0, min(batch.Len(), enoughRows-rows))
		inputs, err := t.inputs.Read(batch)
		if err != nil {
			return err
		}
		for i, answer := range t.answers.Read(batch) {
			err := options.Add(batch.Row(i), inputs[i].BesideText())
			if err == nil && answer.Unusable == "" {
				err = labelCounts.Add(answer.Labels)
			}
			if err != nil {
				return err
			}
		}
		if rows += batch.Len(); rows == enoughRows {
			return ErrEnough
		}
		return nil
	})
	if err = ignoreEnough(err); err != nil {
		return err
	}
	for column, name := range options.columns {
		if options.shapes[column].isMeasured(rows) {
			return usererr.New("the column %q %s", name, measuredOption).Then("name it with --number instead")
		}
	}
	if !spec.HasOtherRows() && labelCounts.shapes().isMeasured(rows) {
		return usererr.New("%s %s", labelCounts.name(), measuredLabel).Then("%s", labelAdvice)
	}
	return nil
}

package spans

import (
	"context"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/entities"
)

// row is what a row of a table comes to.
type row struct {
	example *entities.Example
	leftOut string // why it is no example, if it is none
	// Of the rows that share a task, only the one with the highest annotation counts.
	task       string
	annotation int
}

const unannotated = "left out for having no annotation"

type rowReader func(*datasets.Batch) ([]row, error)

func (c *Collector) readTable(ctx context.Context, source datasets.Source) error {
	table, err := datasets.Open(ctx, source, datasets.Named(c.asked, c.preferred, UsualColumn), datasets.All())
	if err != nil {
		return err
	}
	defer table.Close()
	defer func() { c.notes = append(c.notes, table.Notes()...) }()
	if table.Has("data") && table.Has("annotations") {
		read, err := c.newTaskReader(table)
		if err != nil {
			return err
		}
		return c.addRows(table, read)
	}
	reader := spanReader{table: table}
	if reader.text, err = findText(table, c.asked, c.preferred); err != nil {
		return err
	}
	if err := c.addRows(table, reader.read); err != nil {
		return err
	}
	// The table may hold spans in a form that Sluice does not read. Training on it would teach that its texts have none.
	if !reader.annotated && len(table.Columns()) > 1 {
		return usererr.New("%s has no column of spans, and no typed span (its columns: %s)", source, strings.Join(table.Columns(), ", ")).
			Then(`give it a column spans, such as [[3, 7, "city"]], which is [] for a text that has none`)
	}
	return nil
}

func (c *Collector) addRows(table *datasets.Reader, read rowReader) error {
	type taken struct{ example, annotation, row int }
	tasks := map[string]taken{}
	return table.Each(func(batch *datasets.Batch) error {
		rows, err := read(batch)
		if err != nil {
			return err
		}
		for i, r := range rows {
			const superseded = "left out because their task has a later annotation"
			earlier, repeated := tasks[r.task]
			if repeated && r.annotation < earlier.annotation {
				r.leftOut = superseded
			}
			if r.leftOut != "" {
				c.rowNotes.Add(c.source, r.leftOut, batch.Row(i))
				continue
			}
			at := len(c.Examples)
			err := c.add(*r.example, batch.Row(i))
			if r.task != "" && len(c.Examples) > at {
				if repeated {
					c.rowNotes.Add(c.source, superseded, earlier.row)
					c.Examples[earlier.example], c.Examples, at = c.Examples[at], c.Examples[:at], earlier.example
				}
				tasks[r.task] = taken{at, r.annotation, batch.Row(i)}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// usualSpanColumns settle which column counts if several hold spans, or none does.
var usualSpanColumns = []string{"spans", "entities", "ents", "label", "labels"}

// spanReader reads a table that has a column of text, and either a column of spans or spans typed into the text.
type spanReader struct {
	table     *datasets.Reader
	text      datasets.Column
	spans     *datasets.Column // once a column has been seen to hold some
	annotated bool             // whether the table has shown either form
}

func (s *spanReader) read(batch *datasets.Batch) ([]row, error) {
	spans, err := s.spanColumn(batch)
	if err != nil {
		return nil, err
	}
	rows, texts := make([]row, batch.Len()), batch.Strings(s.text)
	if spans == nil {
		for i, text := range texts {
			rows[i].example = new(entities.ParseTyped(text))
			s.annotated = s.annotated || len(rows[i].example.Spans) > 0
		}
	} else {
		s.annotated = true
		for i, cell := range batch.Strings(*spans) {
			where := func() string { return batch.Where(i, *spans) }
			regions, ok := parseRegions(cell)
			if !ok {
				return nil, usererr.New("%s is not a list of spans, each with a start, an end and a label", where()).
					Then(`write spans as [{"start": 0, "end": 4, "label": "PERSON"}], counting characters from 0`)
			}
			if rows[i].example, err = locate(texts[i], regions, where); err != nil {
				return nil, err
			}
		}
	}
	markAnnotations(s.table, batch, rows)
	for i, answer := range optionalCells(s.table, batch, "answer") {
		if answer == "reject" || answer == "ignore" { // as Prodigy writes them
			rows[i].leftOut = "left out because their answer is reject or ignore"
		}
	}
	return rows, nil
}

// spanColumn goes by content, since Label Studio names the column as each project's configuration does.
func (s *spanReader) spanColumn(batch *datasets.Batch) (*datasets.Column, error) {
	if s.spans != nil {
		return s.spans, nil
	}
	var usual, holding []datasets.Column
	for _, name := range usualSpanColumns {
		if column, found := optionalColumn(s.table, name); found {
			usual = append(usual, column)
		}
	}
	for column := range datasets.Column(len(s.table.Columns())) {
		if column != s.text && slices.ContainsFunc(batch.Strings(column), holdsSpans) {
			holding = append(holding, column)
		}
	}
	switch at := slices.IndexFunc(usual, func(column datasets.Column) bool { return slices.Contains(holding, column) }); {
	case at >= 0:
		s.spans = &usual[at]
	case len(holding) > 1:
		return nil, usererr.New("both %q and %q hold spans", s.table.Columns()[holding[0]], s.table.Columns()[holding[1]]).
			Then("rename the column that counts to spans")
	case len(holding) == 1:
		s.spans = &holding[0]
	case len(usual) > 0:
		return &usual[0], nil
	}
	return s.spans, nil
}

func holdsSpans(cell string) bool {
	regions, ok := parseRegions(cell)
	return ok && len(regions) > 0
}

func optionalColumn(table *datasets.Reader, name string) (column datasets.Column, found bool) {
	column, err := table.Find(name, "")
	return column, err == nil
}

// optionalCells returns nil if the table has no such column.
func optionalCells(table *datasets.Reader, batch *datasets.Batch, name string) []string {
	if column, found := optionalColumn(table, name); found {
		return batch.Strings(column)
	}
	return nil
}

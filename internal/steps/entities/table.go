package entities

import (
	"context"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/entities"
)

// rowReader returns the example of each row of a batch, or nil for a row that nobody has annotated.
type rowReader func(*datasets.Batch) ([]*entities.Example, error)

func (c *collector) readTable(ctx context.Context, source datasets.Source) error {
	table, err := datasets.Open(ctx, source)
	if err != nil {
		return err
	}
	defer table.Close()
	read, err := c.newRowReader(table)
	if err != nil {
		return err
	}
	err = table.Each(func(batch *datasets.Batch) error {
		examples, err := read(batch)
		for i := 0; i < len(examples) && err == nil; i++ {
			if examples[i] == nil {
				c.rowNotes.Add(c.source, "left out for having no annotation", batch.Row(i))
			} else {
				err = c.add(*examples[i], batch.Row(i))
			}
		}
		return err
	})
	c.notes = append(c.notes, table.Notes()...)
	return err
}

func (c *collector) newRowReader(table *datasets.Reader) (rowReader, error) {
	if table.Has("data") && table.Has("annotations") {
		return c.newTaskReader(table)
	}
	text, err := findText(table, c.asked, c.preferred)
	if err != nil {
		return nil, err
	}
	names := []string{"spans", "entities", "label", "labels"}
	at := slices.IndexFunc(names, table.Has)
	if at < 0 {
		return func(batch *datasets.Batch) (examples []*entities.Example, _ error) {
			for _, line := range batch.Strings(text) {
				examples = append(examples, new(entities.ParseTyped(line)))
			}
			return examples, nil
		}, nil
	}
	spans, err := table.Find(names[at], "")
	return func(batch *datasets.Batch) ([]*entities.Example, error) { return readSpans(batch, text, spans) }, err
}

func readSpans(batch *datasets.Batch, text, spans datasets.Column) ([]*entities.Example, error) {
	texts := batch.Strings(text)
	examples := make([]*entities.Example, len(texts))
	for i := range examples {
		examples[i] = &entities.Example{Text: texts[i]}
	}
	// Label Studio's short exports have a list of labels in each span.
	if cells := batch.Strings(spans); slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, `"labels":`) }) {
		for i, cell := range cells {
			var ok bool
			if examples[i].Spans, ok = parseRegions(texts[i], cell); !ok {
				return nil, usererr.New("%s is not a list of Label Studio's spans", batch.Where(i, spans)).Then("export the project again, as JSON")
			}
		}
		return examples, nil
	}
	lists, err := batch.Spans(spans)
	for i, list := range lists {
		for _, span := range list {
			examples[i].Spans = append(examples[i].Spans, entities.Span(span))
		}
	}
	return examples, err
}

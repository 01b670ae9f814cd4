package spans

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/entities"
)

// maxLinesBytes allows for the columns of a CoNLL file that are not text.
const maxLinesBytes = 8 * maxTextBytes

func (c *Collector) readLines(_ context.Context, source datasets.Source) error {
	if info, err := os.Stat(source.Path); err == nil && info.Size() > maxLinesBytes {
		return usererr.New("%s is larger than %d MiB", source, maxLinesBytes>>20).Then("use a sample of it")
	}
	content, err := datasets.ReadText(source.Path, source.Encoding)
	if err != nil {
		return err
	}
	return c.parseLines(string(content))
}

// parseLines reads typed examples, one a line, or if there are none, CoNLL columns.
func (c *Collector) parseLines(content string) error {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content), "\n")
	typed := func(line string) bool {
		return strings.Contains(line, "](") && !strings.HasPrefix(line, "#") && len(entities.ParseTyped(line).Spans) > 0
	}
	if slices.ContainsFunc(lines, typed) {
		return c.addTyped(lines)
	}
	return c.parseColumns(lines)
}

// ReadTyped adds all the examples that were typed on the command line or in a job file.
func (c *Collector) ReadTyped(lines []string) error {
	c.source, c.Limit = "the typed examples", 0
	return c.addTyped(lines)
}

func (c *Collector) addTyped(lines []string) error {
	for i, line := range lines {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		example := entities.ParseTyped(line)
		if strings.Contains(example.Text, "](") || strings.Contains(example.Text, "] (") {
			c.rowNotes.Add(c.source, "with brackets that are read as text, because they are not of the form [text](type)", i+1)
		}
		if err := c.add(example, i+1); err != nil {
			return err
		}
	}
	return nil
}

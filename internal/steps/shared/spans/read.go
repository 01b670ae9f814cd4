package spans

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/entities"
)

// maxTextBytes is the most text that one job may read as examples, since they are held in memory.
const maxTextBytes = 64 << 20

// CheckedExamples is how many examples of each file are read to check it before a run.
const CheckedExamples = 200

// errEnough ends a reading that has seen all that it wanted.
var errEnough = errors.New("enough examples")

// Collector gathers examples from any number of sources, and makes them fit to learn from.
type Collector struct {
	asked, preferred string // the column of text
	Limit            int    // of examples from each source; 0 for none

	Examples []entities.Example
	labels   map[string]string // by folded label: its first spelling
	rowNotes datasets.RowNotes
	notes    []string
	source   string
	first    int // the first example of the source
	bytes    int
}

// NewCollector returns one that spells labels as known does.
func NewCollector(asked, preferred string, known []string) *Collector {
	c := &Collector{asked: asked, preferred: preferred, labels: map[string]string{}}
	for _, label := range known {
		c.labels[fold(label)] = label
	}
	return c
}

func fold(label string) string { return strings.ToLower(norm.NFKC.String(label)) }

// Notes returns the remarks on all that was read.
func (c *Collector) Notes() []string { return append(c.notes, c.rowNotes.Lines()...) }

// Read adds the examples of each source.
func (c *Collector) Read(ctx context.Context, sources ...datasets.Source) error {
	for _, source := range sources {
		c.source, c.first = source.String(), len(c.Examples)
		read := c.readTable
		if isLines(ctx, source, cmp.Or(c.asked, c.preferred, UsualColumn)) {
			read = c.readLines
		}
		if err := read(ctx, source); err != nil && !errors.Is(err, errEnough) {
			return err
		}
		if len(c.Examples) == c.first {
			return usererr.New("%s has no example", source)
		}
	}
	return nil
}

// isLines reports whether a source is CoNLL columns or typed examples, rather than a table.
func isLines(ctx context.Context, source datasets.Source, textColumn string) bool {
	if info, err := os.Stat(source.Path); source.Format == "" && (err != nil || info.IsDir()) {
		return false
	}
	extension := strings.TrimPrefix(filepath.Ext(strings.TrimSuffix(strings.ToLower(source.Path), ".gz")), ".")
	format := strings.ToLower(cmp.Or(source.Format, extension))
	if format == "tsv" || format == "txt" && source.Format == "" { // CoNLL files are often named so, and so are Excel's tables.
		table, err := datasets.Open(ctx, source)
		if err != nil {
			return true
		}
		defer table.Close()
		return !table.Has(textColumn) || format == "txt" && len(table.Columns()) == 1
	}
	return format == "" || format == "txt" || datasets.Source{Path: source.Path, Format: format}.Check() != nil
}

// add takes the example of a row, whose spans may be in any order.
func (c *Collector) add(example entities.Example, row int) error {
	if c.bytes += len(example.Text); c.bytes > maxTextBytes {
		return usererr.New("with %s the examples come to more than %d MiB of text", c.source, maxTextBytes>>20).Then("use a sample of them")
	}
	text := []rune(example.Text)
	for _, span := range example.Spans {
		if span.Start < 0 || span.End <= span.Start || span.End > len(text) {
			const problem = "%s, row %d has a span from %d to %d, but its text has %d characters"
			return usererr.New(problem, c.source, row, span.Start, span.End, len(text)).
				Then("count characters (code points), not bytes, from 0, with the end exclusive")
		}
	}
	if strings.TrimSpace(example.Text) == "" {
		c.rowNotes.Add(c.source, "left out for having no text", row)
		return nil
	}
	c.Examples = append(c.Examples, entities.Example{Text: strings.Clone(example.Text), Spans: c.tidy(text, example.Spans, row)})
	if len(c.Examples)-c.first == c.Limit {
		return errEnough
	}
	return nil
}

// tidy trims spans and puts them in order. Of two that overlap, the one that starts first or is longer stays.
func (c *Collector) tidy(text []rune, spans []entities.Span, row int) (kept []entities.Span) {
	var blank, respelled, overlapped, split bool
	slices.SortStableFunc(spans, func(a, b entities.Span) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	for _, span := range spans {
		for span.Start < span.End && unicode.IsSpace(text[span.Start]) {
			span.Start++
		}
		for span.Start < span.End && unicode.IsSpace(text[span.End-1]) {
			span.End--
		}
		label := strings.TrimSpace(span.Label)
		if span.Start == span.End || label == "" {
			blank = true
			continue
		}
		folded := fold(label)
		c.labels[folded] = cmp.Or(c.labels[folded], label)
		respelled = respelled || c.labels[folded] != span.Label
		span.Label, span.Confidence = c.labels[folded], 0
		if last := len(kept) - 1; last >= 0 && span.Start < kept[last].End {
			overlapped = overlapped || span != kept[last]
			continue
		}
		split = split || splitsWord(text, span.Start) || splitsWord(text, span.End)
		kept = append(kept, span)
	}
	note := func(holds bool, what string) {
		if holds {
			c.rowNotes.Add(c.source, what, row)
		}
	}
	note(blank, "with a span that is left out because it or its label is blank")
	note(respelled, "with a label that differs from another only in case or spaces, and counts as that one")
	note(overlapped, "with a span that is left out because it overlaps an earlier or longer one")
	note(split, "with a span that starts or ends inside a word (offsets count characters from 0, the end exclusive)")
	return kept
}

func splitsWord(text []rune, at int) bool {
	spaced := func(r rune) bool { return unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Digit) }
	return at > 0 && at < len(text) && spaced(text[at-1]) && spaced(text[at])
}

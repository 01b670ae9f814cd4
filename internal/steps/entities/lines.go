package entities

import (
	"context"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/entities"
)

// maxLinesBytes allows for the columns of a CoNLL file that are not text.
const maxLinesBytes = 8 * maxTextBytes

func (c *collector) readLines(_ context.Context, source datasets.Source) error {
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
func (c *collector) parseLines(content string) error {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content), "\n")
	typed := func(line string) bool {
		return strings.Contains(line, "](") && !strings.HasPrefix(line, "#") && len(entities.ParseTyped(line).Spans) > 0
	}
	if slices.ContainsFunc(lines, typed) {
		return c.addTyped(lines)
	}
	return c.parseColumns(lines)
}

func (c *collector) addTyped(lines []string) error {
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

// tokenLine is one line of a CoNLL file.
type tokenLine struct {
	fields []string
	number int
}

func (c *collector) parseColumns(lines []string) error {
	sentences := splitSentences(lines)
	word, tag, found := findColumns(sentences)
	if !found {
		return usererr.New("%s has no typed span, and no CoNLL column of tags", c.source).
			Then("type examples as: upgrade me to [Unlimited Plus](plan); or give a token and its tag on each line, such as: Paris B-LOC")
	}
	for _, sentence := range sentences {
		var builder spanBuilder
		for _, line := range sentence {
			if len(line.fields) <= tag {
				return usererr.New("%s, line %d has no tag in column %d", c.source, line.number, tag+1).Then("give every token a tag, such as O or B-LOC")
			}
			builder.add(line.fields[word], line.fields[tag])
		}
		if err := c.add(entities.Example{Text: builder.text.String(), Spans: builder.spans}, sentence[0].number); err != nil {
			return err
		}
	}
	return nil
}

// splitSentences cuts at blank lines, and leaves out comments and document marks. A token may itself start with #.
func splitSentences(lines []string) (sentences [][]tokenLine) {
	open := false
	for i, line := range lines {
		fields := strings.Fields(line)
		if strings.Contains(strings.TrimSpace(line), "\t") {
			fields = strings.Split(strings.TrimRight(line, " \t"), "\t")
		}
		switch {
		case len(fields) == 0 || fields[0] == "-DOCSTART-":
			open = false
		case !open && strings.HasPrefix(line, "#") && isComment(fields):
		case !open:
			sentences, open = append(sentences, []tokenLine{{fields, i + 1}}), true
		default:
			sentences[len(sentences)-1] = append(sentences[len(sentences)-1], tokenLine{fields, i + 1})
		}
	}
	return sentences
}

func isComment(fields []string) bool {
	return slices.Contains(fields, "=") || !slices.ContainsFunc(fields[1:], isTag)
}

func isTag(field string) bool {
	prefix, _ := cutTag(field)
	return prefix != 0
}

// cutTag splits B-LOC. Its prefix is 'O' outside, and 0 in a bare LOC.
func cutTag(tag string) (prefix byte, label string) {
	tag = strings.TrimSpace(tag)
	switch {
	case tag == "O":
		return 'O', ""
	case len(tag) > 2 && (tag[1] == '-' || tag[1] == '_') && strings.IndexByte("BIESLUM", tag[0]) >= 0:
		return tag[0], tag[2:]
	}
	return 0, tag
}

// findColumns takes the tags from the last column that is mostly tags, since chunks come before names. Bare labels are
// not known as tags, so the Os among them must do. The words are first, unless that column numbers them.
func findColumns(sentences [][]tokenLine) (word, tag int, found bool) {
	var tags []int
	total, numbered := 0, true
	for _, sentence := range sentences {
		numbered = numbered && (sentence[0].fields[0] == "1" || sentence[0].fields[0] == "0")
		for _, line := range sentence {
			total++
			tags = append(tags, make([]int, max(len(line.fields)-len(tags), 0))...)
			for column, field := range line.fields {
				if isTag(field) {
					tags[column]++
				}
			}
		}
	}
	for tag = len(tags) - 1; tag > 0; tag-- {
		if 3*tags[tag] > total {
			if numbered && tag > 1 {
				word = 1
			}
			return word, tag, true
		}
	}
	return 0, 0, false
}

// spanBuilder joins tokens by spaces, and their IO, BIO, BIOES or BILOU tags into spans.
type spanBuilder struct {
	text   strings.Builder
	length int
	spans  []entities.Span
	open   bool // the next token may extend the last span
}

func (b *spanBuilder) add(word, tag string) {
	if word = strings.TrimSpace(word); word == "" {
		return
	}
	if b.length > 0 {
		b.text.WriteByte(' ')
		b.length++
	}
	b.text.WriteString(word)
	start := b.length
	b.length += utf8.RuneCountInString(word)
	prefix, label := cutTag(tag)
	switch {
	case prefix == 'O':
	case b.open && strings.IndexByte("BSU", prefix) < 0 && b.spans[len(b.spans)-1].Label == label:
		b.spans[len(b.spans)-1].End = b.length
	default:
		b.spans = append(b.spans, entities.Span{Start: start, End: b.length, Label: label})
	}
	b.open = strings.IndexByte("OESLU", prefix) < 0
}

package spans

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/entities"
)

// tokenLine is one line of a CoNLL file.
type tokenLine struct {
	fields []string
	number int
}

func (c *Collector) parseColumns(lines []string) error {
	sentences := splitSentences(lines)
	word, tag, found := findColumns(sentences)
	if !found {
		return usererr.New("%s has no typed span, and no CoNLL column of tags", c.source).
			Then("type examples as: upgrade me to [Unlimited Plus](plan); or give a token and its tag on each line, such as: Paris B-LOC")
	}
	respell := findSpelling(columnOf(sentences, tag))
	for _, sentence := range sentences {
		var builder spanBuilder
		for _, line := range sentence {
			if len(line.fields) <= tag || !isTag(line.fields[tag]) && !strings.ContainsFunc(line.fields[tag], unicode.IsLetter) {
				return usererr.New("%s, line %d has no tag in column %d", c.source, line.number, tag+1).
					Then("give every token a tag, such as O or B-LOC")
			}
			builder.add(line.fields[word], respell(line.fields[tag]))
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

// spellings turn the ways in which files write a tag into B-LOC: that one, b-loc and LOC-B.
var spellings = []func(string) string{strings.TrimSpace, strings.ToUpper, func(tag string) string {
	if tag = strings.TrimSpace(tag); len(tag) > 2 {
		return tag[len(tag)-1:] + tag[len(tag)-2:len(tag)-1] + tag[:len(tag)-2]
	}
	return tag
}}

func isTag(field string) bool {
	return slices.ContainsFunc(spellings, func(respell func(string) string) bool { return hasPrefix(respell(field)) })
}

func hasPrefix(tag string) bool {
	prefix, _ := entities.CutTag(tag)
	return prefix != 0
}

// findSpelling returns the one that all of a column's tags share. A bare label such as e-mail or PLAN-B is none of them.
func findSpelling(tags []string) func(string) string {
	for _, respell := range spellings {
		if !slices.ContainsFunc(tags, func(tag string) bool { return !hasPrefix(respell(tag)) }) {
			return respell
		}
	}
	return spellings[0]
}

func columnOf(sentences [][]tokenLine, column int) (fields []string) {
	for _, sentence := range sentences {
		for _, line := range sentence {
			field := outside
			if column < len(line.fields) {
				field = line.fields[column]
			}
			fields = append(fields, field)
		}
	}
	return fields
}

// isNested reports whether inner tags only some of the tokens that outer does, as GermEval's last column marks the
// names inside names. Chunks such as NP also hold names, but are none themselves.
func isNested(inner, outer []string) bool {
	fewer := false
	for i := range outer {
		_, label := entities.CutTag(findSpelling(outer[i : i+1])(outer[i]))
		if slices.Contains([]string{"NP", "NC"}, label) || !isTag(outer[i]) || isOutside(outer[i]) && !isOutside(inner[i]) {
			return false
		}
		fewer = fewer || isOutside(inner[i]) && !isOutside(outer[i])
	}
	return fewer
}

const outside = "O"

func isOutside(tag string) bool {
	prefix, _ := entities.CutTag(tag)
	return prefix == 'O'
}

// findColumns finds the columns of words and of tags. The tags are in the last column that is mostly tags, since chunk tags come
// before entity tags, unless that column holds nested entities. Labels with no B- or I- are not recognized as tags, so such a
// column is known by its O tags. The words are in the first column, unless that one numbers the tokens.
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
			for tag > 1 && isNested(columnOf(sentences, tag), columnOf(sentences, tag-1)) {
				tag--
			}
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
	prefix, label := entities.CutTag(tag)
	switch {
	case prefix == 'O':
	case b.open && strings.IndexByte("BSU", prefix) < 0 && b.spans[len(b.spans)-1].Label == label:
		b.spans[len(b.spans)-1].End = b.length
	default:
		b.spans = append(b.spans, entities.Span{Start: start, End: b.length, Label: label})
	}
	b.open = strings.IndexByte("OESLU", prefix) < 0
}

package entities

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/entities"
)

// region is a span in a Label Studio export.
type region struct {
	Start  int      `json:"start"`
	End    int      `json:"end"`
	Text   string   `json:"text"`
	Labels []string `json:"labels"`
}

type annotation struct {
	Cancelled bool `json:"was_cancelled"`
	Result    []struct {
		Type  string          `json:"type"`
		Value json.RawMessage `json:"value"`
	} `json:"result"`
}

// newTaskReader reads Label Studio's full export. Of a task's annotations, the last that was not skipped counts.
func (c *collector) newTaskReader(table *datasets.Reader) (rowReader, error) {
	data, dataErr := table.Find("data", "")
	annotations, err := table.Find("annotations", "")
	return func(batch *datasets.Batch) ([]*entities.Example, error) {
		examples, cells := make([]*entities.Example, batch.Len()), batch.Strings(annotations)
		for i, cell := range batch.Strings(data) {
			text, ok := taskText(cell, cmp.Or(c.asked, c.preferred, usualColumn))
			if !ok {
				return nil, usererr.New("%s has no key that holds the text", batch.Where(i, data)).Then("name the key with --text")
			}
			if examples[i], ok = parseAnnotations(text, cells[i]); !ok {
				return nil, usererr.New("%s is not a list of Label Studio's annotations", batch.Where(i, annotations)).Then("export the project again, as JSON")
			}
		}
		return examples, nil
	}, cmp.Or(dataErr, err)
}

// taskText returns the value of the named key, or of the only one.
func taskText(data, key string) (text string, ok bool) {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(data), &fields) != nil {
		return "", false
	}
	if len(fields) == 1 {
		key = slices.Collect(maps.Keys(fields))[0]
	}
	err := json.Unmarshal(fields[key], &text)
	return text, err == nil
}

func parseAnnotations(text, cell string) (example *entities.Example, ok bool) {
	var annotations []annotation
	if json.Unmarshal([]byte(cmp.Or(cell, "[]")), &annotations) != nil {
		return nil, false
	}
	annotations = slices.DeleteFunc(annotations, func(a annotation) bool { return a.Cancelled })
	if len(annotations) == 0 {
		return nil, true
	}
	example = &entities.Example{Text: text}
	for _, result := range annotations[len(annotations)-1].Result {
		if !strings.EqualFold(strings.TrimSpace(result.Type), "labels") {
			continue
		}
		var r region
		if json.Unmarshal(result.Value, &r) != nil {
			return nil, false
		}
		example.Spans = r.appendTo(example.Spans, text)
	}
	return example, true
}

func parseRegions(text, cell string) (spans []entities.Span, ok bool) {
	var regions []region
	if json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(cell), "[]")), &regions) != nil {
		return nil, false
	}
	for _, r := range regions {
		spans = r.appendTo(spans, text)
	}
	return spans, true
}

// appendTo adds a span for each label. A browser counts an emoji as two characters; the region's own text shows if it has.
func (r region) appendTo(spans []entities.Span, text string) []entities.Span {
	if units := utf16.Encode([]rune(text)); 0 <= r.Start && r.Start < r.End && r.End <= len(units) && string(utf16.Decode(units[r.Start:r.End])) == r.Text {
		r.Start, r.End = len(utf16.Decode(units[:r.Start])), len(utf16.Decode(units[:r.End]))
	}
	for _, label := range r.Labels {
		spans = append(spans, entities.Span{Start: r.Start, End: r.End, Label: label})
	}
	return spans
}

package spans

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
)

type annotation struct {
	Cancelled bool `json:"was_cancelled"`
	Result    []struct {
		Type  string          `json:"type"`
		Value json.RawMessage `json:"value"`
	} `json:"result"`
}

// newTaskReader reads Label Studio's full export. Of a task's annotations, the last that was not skipped counts.
func (c *Collector) newTaskReader(table *datasets.Reader) (rowReader, error) {
	data, dataErr := table.Find("data", "")
	annotations, err := table.Find("annotations", "")
	return func(batch *datasets.Batch) ([]row, error) {
		rows, cells := make([]row, batch.Len()), batch.Strings(annotations)
		for i, cell := range batch.Strings(data) {
			text, ok := taskText(cell, cmp.Or(c.asked, c.preferred, UsualColumn))
			if !ok {
				return nil, usererr.New("%s has no key that holds the text", batch.Where(i, data)).Then("name the key with --text")
			}
			var err error
			if rows[i], err = parseAnnotations(text, cells[i], func() string { return batch.Where(i, annotations) }); err != nil {
				return nil, err
			}
		}
		return rows, nil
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

func parseAnnotations(text, cell string, where func() string) (row, error) {
	damaged := func() error {
		return usererr.New("%s is not a list of Label Studio's annotations", where()).Then("export the project again, as JSON")
	}
	var annotations []annotation
	if json.Unmarshal([]byte(cmp.Or(cell, "[]")), &annotations) != nil {
		return row{}, damaged()
	}
	annotations = slices.DeleteFunc(annotations, func(a annotation) bool { return a.Cancelled })
	if len(annotations) == 0 {
		return row{leftOut: unannotated}, nil
	}
	var regions []region
	for _, result := range annotations[len(annotations)-1].Result {
		switch kind := strings.ToLower(strings.TrimSpace(result.Type)); kind {
		case "hypertextlabels", "paragraphlabels":
			return row{}, usererr.New("%s has %s, whose offsets do not count from the start of a text", where(), kind).
				Then("annotate plain text, with Label Studio's Text and Labels tags")
		case "labels":
			var r region
			if json.Unmarshal(result.Value, &r) != nil {
				return row{}, damaged()
			}
			regions = append(regions, r)
		}
	}
	example, err := locate(text, regions, where)
	return row{example: example}, err
}

// markAnnotations reads the columns that Label Studio's JSON-MIN and CSV exports add. These exports have one row for each
// annotation of a task, the newest first. A task that nobody has done has one row, with no annotation id.
func markAnnotations(table *datasets.Reader, batch *datasets.Batch, rows []row) {
	tasks, ids := optionalCells(table, batch, "id"), optionalCells(table, batch, "annotation_id")
	if ids == nil {
		return
	}
	for i, id := range ids {
		if rows[i].annotation = offset(json.Number(id)); id == "" {
			rows[i].leftOut = unannotated
		} else if tasks != nil {
			rows[i].task = strings.Clone(tasks[i])
		}
	}
}

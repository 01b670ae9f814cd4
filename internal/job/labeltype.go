package job

import "github.com/sluiceml/sluice/internal/usererr"

func (t *Train) checkLabelType() error {
	if columns := len(t.Answers().Columns); len(t.LabelType) > 0 && len(t.LabelType) != columns {
		return usererr.New("label_type has %d values, and the job has %d label columns", len(t.LabelType), columns).
			Then("give one for each")
	}
	return usererr.OneOf("label_type", []string{"text", "integer", "number", "boolean"}, t.LabelType...)
}

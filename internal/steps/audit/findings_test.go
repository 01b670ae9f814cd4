package audit

import (
	"testing"

	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/models/audit"
	"github.com/sluiceml/sluice/models/calibrate"
)

func TestFindings(t *testing.T) {
	cascade := calibrate.Task{Classes: []string{"refund"}, Stages: []string{"team", "topic"}, Paths: [][]string{{"billing", "refund"}}}
	tagged := calibrate.Task{Classes: []string{"urgent"}, MultiLabel: true, AllowEmpty: true}
	sure, unsure := audit.Opinion{Labels: []int32{0}, Sure: true}, audit.Opinion{Labels: []int32{0}}
	unknown := func(labels ...string) given { return given{columns.Answer{Labels: labels}, true} }
	for name, c := range map[string]struct {
		task    calibrate.Task
		answer  given
		opinion audit.Opinion
		want    string
	}{
		"a blank":                        {cascade, given{}, sure, Imputed},
		"a blank in doubt":               {cascade, given{}, unsure, Unresolved},
		"a path that stops short":        {cascade, unknown("Billing"), sure, Imputed},
		"the start of another path":      {cascade, unknown("delivery"), sure, Suspect},
		"a new label on an unclear text": {cascade, unknown("billing", "vat"), unsure, OK},
		"surely no tag":                  {tagged, given{}, audit.Opinion{Sure: true}, OK},
		"a missing tag":                  {tagged, given{}, sure, Imputed},
	} {
		if got := findingOf(c.task, c.answer, c.opinion); got != c.want {
			t.Errorf("%s is %s, want %s", name, got, c.want)
		}
	}
}

package label

import (
	"testing"

	"github.com/sluiceml/sluice/models/crowd"
)

func TestAnswersOfOneWholeNumberGetOneSpelling(t *testing.T) {
	answers := []crowd.Answer{{Label: "2.0"}, {Label: "2"}, {Label: "2"}, {Label: "2.5"}}
	unifyLabels(answers)
	for i, want := range []string{"2", "2", "2", "2.5"} {
		if answers[i].Label != want {
			t.Errorf("answer %d is %q, want %q", i, answers[i].Label, want)
		}
	}
}

package audit

import (
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/models/audit"
	"github.com/sluiceml/sluice/models/calibrate"
)

// The values of the finding column.
const (
	OK         = "ok"
	Suspect    = "suspect"
	Imputed    = "imputed"
	Unresolved = "unresolved"
)

func findingOf(task calibrate.Task, answer given, opinion audit.Opinion) string {
	missing := len(answer.Labels) == 0 || answer.unknown && stopsShortOf(task, answer.Labels, opinion.Labels)
	switch {
	case missing && !opinion.Sure:
		return Unresolved
	case missing && len(opinion.Labels) > 0:
		return Imputed
	case opinion.Suspect, answer.unknown && opinion.Sure:
		return Suspect
	default:
		return OK
	}
}

// stopsShortOf reports whether a cascade's given path is the start of the predicted one.
func stopsShortOf(task calibrate.Task, path []string, predicted []int32) bool {
	if task.Paths == nil {
		return false
	}
	whole := task.Paths[predicted[0]]
	return len(path) < len(whole) && slices.EqualFunc(path, whole[:len(path)], strings.EqualFold)
}

// valuesOf returns the columns that an audit adds.
func valuesOf(task calibrate.Task, opinions []audit.Opinion, findings []string) []datasets.Values {
	leaf := max(len(task.Stages)-1, 0)
	confidences := make([]float64, len(opinions))
	for i, opinion := range opinions {
		confidences[i] = scoring.Rounded(opinion.Confidence)
	}
	values := []datasets.Values{
		datasets.Text("predicted", predictedAt(task, leaf, opinions)),
		datasets.Number("confidence", confidences),
		datasets.Text("finding", findings),
	}
	for stage, name := range task.Stages[:leaf] {
		values = append(values, datasets.Text("predicted_"+name, predictedAt(task, stage, opinions)))
	}
	return values
}

func predictedAt(task calibrate.Task, stage int, opinions []audit.Opinion) []string {
	cells := make([]string, len(opinions))
	var names []string
	for i, opinion := range opinions {
		names = names[:0]
		for _, class := range opinion.Labels {
			if task.Paths == nil {
				names = append(names, task.Classes[class])
			} else if path := task.Paths[class]; stage < len(path) {
				names = append(names, path[stage])
			}
		}
		cells[i] = strings.Join(names, "|")
	}
	return cells
}

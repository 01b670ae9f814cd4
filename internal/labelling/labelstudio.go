package labelling

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/crowd"
)

// studioTask is a task in Label Studio's JSON. Label Studio replaces a task's id, so ours travels inside data.
type studioTask struct {
	Data struct {
		Task    string         `json:"task"`
		Text    string         `json:"text"`
		Options string         `json:"options"`
		Choices []studioChoice `json:"choices"`
	} `json:"data"`
	Annotations []studioAnnotation `json:"annotations,omitempty"`
}

type studioChoice struct {
	Value string `json:"value"`
	Hint  string `json:"hint,omitempty"`
}

type studioAnnotation struct {
	// By is never written: Label Studio refuses a file that names anybody but its own users.
	By          studioUser     `json:"completed_by,omitzero"`
	GroundTruth bool           `json:"ground_truth"` // Label Studio takes an imported annotation for the truth unless this is written.
	Cancelled   bool           `json:"was_cancelled"`
	Result      []studioResult `json:"result"`
}

type studioResult struct {
	From  string `json:"from_name"`
	To    string `json:"to_name"`
	Type  string `json:"type"`
	Value struct {
		Choices []string `json:"choices"`
	} `json:"value"`
	// Meta carries our worker through Label Studio, which stores a result as it comes.
	Meta struct {
		Worker string `json:"worker"`
	} `json:"meta"`
}

// studioUser is read from an object or from a bare id.
type studioUser struct {
	Email string      `json:"email"`
	ID    json.Number `json:"id"`
}

// UnmarshalJSON implements json.Unmarshaler.
func (u *studioUser) UnmarshalJSON(text []byte) error {
	type object studioUser
	switch text[0] {
	case '{':
		return json.Unmarshal(text, (*object)(u))
	case '"':
		return json.Unmarshal(text, &u.Email)
	}
	return json.Unmarshal(text, &u.ID)
}

// WriteLabelStudio writes tasks, and then the tasks of answers with their annotations. Answers must be grouped by task.
func (s Setup) WriteLabelStudio(w io.Writer, tasks []Item, answers []Given) error {
	hints := map[string]string{}
	for _, label := range s.Labels {
		hints[label.Name] = label.Description
	}
	out := []studioTask{}
	for _, task := range tasks {
		out = append(out, s.studioTask(task, hints))
	}
	for i, answer := range answers {
		if i == 0 || answer.Task.Key != answers[i-1].Task.Key {
			out = append(out, s.studioTask(answer.Task, hints))
		}
		result := studioResult{From: "label", To: "text", Type: "choices"}
		result.Value.Choices, result.Meta.Worker = []string{answer.Label}, answer.By.Name
		last := &out[len(out)-1]
		last.Annotations = append(last.Annotations, studioAnnotation{Result: []studioResult{result}})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(out)
}

func (s Setup) studioTask(item Item, hints map[string]string) (task studioTask) {
	var options []string
	for i, value := range item.Options {
		options = append(options, s.Options[i]+": "+value)
	}
	task.Data.Task, task.Data.Text, task.Data.Options = item.Key, item.Text, strings.Join(options, "; ")
	for _, choice := range slices.Concat(item.Choices, []string{crowd.NoneOfTheAbove}) {
		task.Data.Choices = append(task.Data.Choices, studioChoice{choice, hints[choice]})
	}
	return task
}

// ReadLabelStudio reads the annotations of a Label Studio export. It counts those that were skipped or chose nothing.
func ReadLabelStudio(r io.Reader, name string) (answers []Incoming, skipped int, err error) {
	const next = "export from Label Studio as JSON (not JSON-MIN), from tasks that `sluice label export` wrote"
	var tasks []studioTask
	if err := json.NewDecoder(r).Decode(&tasks); err != nil {
		return nil, 0, usererr.New("%s is not Label Studio JSON: %v", name, err).Then(next)
	}
	for i, task := range tasks {
		where := fmt.Sprintf("%s, task %d,", name, i+1)
		if task.Data.Task == "" {
			return nil, 0, usererr.New("%s has no data.task", where).Then(next)
		}
		for _, annotation := range task.Annotations {
			var choices []string
			worker := cmp.Or(annotation.By.Email, annotation.By.ID.String())
			for _, result := range annotation.Result {
				choices, worker = append(choices, result.Value.Choices...), cmp.Or(result.Meta.Worker, worker)
			}
			switch {
			case annotation.Cancelled || len(choices) == 0:
				skipped++
			case len(choices) > 1:
				return nil, 0, usererr.New("%s has an annotation with %d choices", where, len(choices)).Then("leave one label in each")
			case worker == "":
				return nil, 0, usererr.New("%s has an annotation with no completed_by", where).Then(next)
			default:
				answers = append(answers, Incoming{crowd.Answer{Task: task.Data.Task, Worker: worker, Label: choices[0]}, where})
			}
		}
	}
	return answers, skipped, nil
}

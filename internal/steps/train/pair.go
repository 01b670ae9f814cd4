package train

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/columns"
	"github.com/sluiceml/sluice/internal/steps/registry"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
)

// Rows returns the stored rows that the classifier is measured on.
func (in EvaluateInput) Rows() []store.Ref {
	return slices.DeleteFunc([]store.Ref{in.Calibration, in.Test}, func(ref store.Ref) bool { return ref == "" })
}

// Pair is the registry.Pairer of classifiers. A text that repeats counts once.
func Pair(ctx context.Context, env steps.Env, contest registry.Contest) (pairing registry.Pairing, err error) {
	newer, err := store.Load(ctx, env.Store, contest.New.Model, classifier.Load)
	if err != nil {
		return pairing, err
	}
	current, err := store.Load(ctx, env.Store, contest.Current.Model, classifier.Load)
	if err != nil {
		return pairing, err
	}
	if obstacle := otherInputs(newer, current); obstacle != "" {
		return registry.Pairing{Obstacles: []string{obstacle}}, nil
	}
	pairing = registry.Pairing{Obstacles: droppedLabels(newer.Task(), current.Task()), Promise: current.Promised()}
	seen := map[uint64]bool{}
	for _, rows := range contest.HeldOut {
		var ofCurrent []registry.Answer
		err := EachVerdict(ctx, env, current, rows, func(example *datasets.Example, verdict classifier.Verdict) {
			ofCurrent = append(ofCurrent, answerOf(current.Task(), example, verdict))
		})
		if err != nil {
			return pairing, err
		}
		err = EachVerdict(ctx, env, newer, rows, func(example *datasets.Example, verdict classifier.Verdict) {
			if hash := TextHash(example); !seen[hash] && !newer.Learned.Has(hash) && !current.Learned.Has(hash) {
				seen[hash] = hash != 0 // Blank texts are not copies of each other.
				pairing.Rows = append(pairing.Rows, registry.Paired{
					Truth: joinKeys(truthKeys(newer.Task(), example)), New: answerOf(newer.Task(), example, verdict), Current: ofCurrent[0],
				})
			}
			ofCurrent = ofCurrent[1:]
		})
		if err != nil {
			return pairing, err
		}
	}
	return pairing, nil
}

// otherInputs says why one classifier cannot be given the other's stored rows, or take its callers.
func otherInputs(newer, current *classifier.Classifier) string {
	same := func(a, b []string) bool {
		return slices.EqualFunc(a, b, func(a, b string) bool { return classifier.Fold(a) == classifier.Fold(b) })
	}
	switch ours, theirs := newer.Inputs, current.Inputs; {
	case !same(ours.Text, theirs.Text) || !same(ours.Options, theirs.Options):
		return fmt.Sprintf("It reads other input columns: %q, where the current version reads %q.",
			slices.Concat(ours.Text, ours.Options), slices.Concat(theirs.Text, theirs.Options))
	case ours.Strip != theirs.Strip || store.Digest(ours.Anonymize) != store.Digest(theirs.Anonymize):
		return "It strips or anonymizes its text otherwise than the current version, so the two cannot be given the same rows."
	case newer.Labels.MultiLabel != current.Labels.MultiLabel || len(newer.Labels.Columns) != len(current.Labels.Columns):
		return "Its answers have another form than the current version's: one label, tags, or so many stages of a cascade."
	}
	return ""
}

func droppedLabels(newer, current calibrate.Task) []string {
	const mostShown = 5
	var dropped []string
	index := classifier.NewIndex(newer)
	for class := range current.Classes {
		if path := pathOf(current, int32(class)); index.Classes(path)[0] < 0 {
			dropped = append(dropped, strings.Join(path, columns.PathSeparator))
		}
	}
	if len(dropped) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("It has dropped %d of the current version's labels: %q.", len(dropped), dropped[:min(len(dropped), mostShown)])}
}

func pathOf(task calibrate.Task, class int32) []string {
	if task.Paths != nil {
		return task.Paths[class]
	}
	return task.Classes[class : class+1]
}

// answerOf goes by the labels' names, since two versions number their classes differently.
func answerOf(task calibrate.Task, example *datasets.Example, verdict classifier.Verdict) registry.Answer {
	truth, given, shared := truthKeys(task, example), make([]string, len(verdict.Labels)), 0
	for i, class := range verdict.Labels {
		if given[i] = classifier.PathKey(pathOf(task, class)...); slices.Contains(truth, given[i]) {
			shared++
		}
	}
	answer := registry.Answer{Given: joinKeys(given), Quality: 1, Auto: verdict.Auto}
	if labels := len(truth) + len(given); labels > 0 {
		answer.Quality = 2 * float64(shared) / float64(labels)
	}
	return answer
}

func truthKeys(task calibrate.Task, example *datasets.Example) []string {
	if !task.MultiLabel {
		return []string{classifier.PathKey(example.Labels...)}
	}
	keys := make([]string, len(example.Labels))
	for i, tag := range example.Labels {
		keys[i] = classifier.PathKey(tag)
	}
	return keys
}

// joinKeys returns a string that shares no memory with the rows.
func joinKeys(keys []string) string {
	slices.Sort(keys)
	return strings.Join(keys, "\x00") + "\x00"
}

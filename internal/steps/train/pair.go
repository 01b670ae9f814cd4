package train

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
)

// Rows returns the stored rows that the classifier is measured on.
func (in EvaluateInput) Rows() []store.Ref {
	return slices.DeleteFunc([]store.Ref{in.Calibration, in.Test}, func(ref store.Ref) bool { return ref == "" })
}

// Pair is the registry.Pairer of classifiers. Each version answers a row as if it had not learned from it: by its
// cross-fit, or else not at all. Near-duplicates count once for quality, and as they come for coverage.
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
	pairing.OtherPromise = newer.Text.Promise.Since != 0 ||
		store.Digest(newer.Text.Policy.Targets) != store.Digest(current.Text.Policy.Targets)
	rows := stored(ctx, env, contest.HeldOut...)
	u, err := findUnits(rows)
	if err != nil {
		return pairing, err
	}
	ofNewer, err := unseenAnswers(ctx, newer, u, rows)
	if err != nil {
		return pairing, err
	}
	ofCurrent, err := unseenAnswers(ctx, current, u, rows)
	if err != nil {
		return pairing, err
	}
	counted := map[uint64]bool{}
	err = u.each(rows, func(number int, row *unitRow, example *datasets.Example) error {
		switch ours, theirs := ofNewer[number], ofCurrent[number]; {
		case ours == nil || theirs == nil:
		case counted[u.rootHash(row)]:
			pairing.Unscored = append(pairing.Unscored, registry.Unscored{New: ours.Auto, Current: theirs.Auto})
		default:
			counted[u.rootHash(row)] = true
			pairing.Rows = append(pairing.Rows, registry.Paired{Truth: joinKeys(truthKeys(newer.Task(), example)), New: *ours, Current: *theirs})
		}
		return nil
	})
	if err != nil || contest.Unlabelled.Rows == "" {
		return pairing, err
	}
	// The labelled rows that a version had seen were left out, so as large a share of the others is.
	contest.Unlabelled.Share *= float64(len(pairing.Rows)+len(pairing.Unscored)) / float64(max(len(u.rows), 1))
	return pairing, pairUnlabelled(ctx, env, newer, current, contest.Unlabelled, &pairing)
}

// unseenAnswers returns a version's answer to each row, or nil where it has memorized the row.
func unseenAnswers(ctx context.Context, model *classifier.Classifier, u *units, rows scan) ([]*registry.Answer, error) {
	recognizer := model.NewRecognizer()
	memorized, err := u.memorizedBy(model, rows, func(example *datasets.Example) bool {
		return recognizer != nil && recognizer.Learned(example.Text, nil, example.Options)
	})
	if err != nil {
		return nil, err
	}
	var waiting []int // the numbers of the rows whose verdicts are to come
	unseen := func(visit func(*datasets.Example) error) error {
		return u.each(rows, func(number int, _ *unitRow, example *datasets.Example) error {
			if memorized(number, example) {
				return nil
			}
			waiting = append(waiting, number)
			return visit(example)
		})
	}
	answers := make([]*registry.Answer, len(u.rows))
	err = eachVerdict(ctx, model, unseen, heldOut, func(example *datasets.Example, verdict classifier.Verdict) {
		answers[waiting[0]], waiting = new(answerOf(model.Task(), example, verdict)), waiting[1:]
	})
	return answers, err
}

// pairUnlabelled adds the rows that nobody labelled, in the same period and proportion as the labelled ones. People
// label the rows that go to review, so those alone would hide what a version automates.
func pairUnlabelled(ctx context.Context, env steps.Env, newer, current *classifier.Classifier, unlabelled registry.Unlabelled, pairing *registry.Pairing) error {
	sample := func(visit func(*datasets.Example) error) error {
		owed := 0.0
		return EachExample(ctx, env, unlabelled.Rows, func(example *datasets.Example) error {
			if owed += unlabelled.Share * indicator(Period{Since: unlabelled.Since}.holds(example.Time)); owed < 1 {
				return nil
			}
			owed--
			return visit(example)
		})
	}
	next := len(pairing.Unscored)
	err := eachVerdict(ctx, newer, sample, live, func(_ *datasets.Example, verdict classifier.Verdict) {
		pairing.Unscored = append(pairing.Unscored, registry.Unscored{New: verdict.Auto})
	})
	if err != nil {
		return err
	}
	return eachVerdict(ctx, current, sample, live, func(_ *datasets.Example, verdict classifier.Verdict) {
		pairing.Unscored[next].Current = verdict.Auto
		next++
	})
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

package registry

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
)

// PairClassifiers is the Pairer of classifiers. Each version answers a row as if it had not learned from it: by its
// cross-fit, or else not at all.
func PairClassifiers(ctx context.Context, env steps.Env, contest Contest) (pairing Pairing, err error) {
	newer, err := store.Load(ctx, env.Store, contest.New.Model, classifier.Load)
	if err != nil {
		return pairing, err
	}
	current, err := store.Load(ctx, env.Store, contest.Current.Model, classifier.Load)
	if err != nil {
		return pairing, err
	}
	if obstacle := otherInputs(newer, current); obstacle != "" {
		return Pairing{Obstacles: []string{obstacle}}, nil
	}
	pairing = Pairing{Obstacles: droppedLabels(newer.Task(), current.Task()), Promise: current.Promised()}
	pairing.OtherPromise = newer.Text.Promise.Since != 0 ||
		store.Digest(newer.Text.Policy.Targets) != store.Digest(current.Text.Policy.Targets)
	rows := snapshots.Stored(ctx, env, contest.HeldOut...)
	u, err := snapshots.FindUnits(rows)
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
	err = pairing.AddAnswers(newer.Task(), u, rows, ofNewer, ofCurrent)
	if err != nil || contest.Unlabelled.Rows == "" {
		return pairing, err
	}
	// The labelled rows that a version had seen were left out, so as large a share of the others is.
	contest.Unlabelled.Share *= float64(len(pairing.Rows)+len(pairing.Unscored)) / float64(max(len(u.Rows), 1))
	err = pairing.addUnlabelled(ctx, env, newer, current, contest.Unlabelled)
	return pairing, err
}

// AddAnswers pairs two versions' answers to each row, but for the rows on which either is nil. Near-duplicates count
// once for quality, and as they come for coverage.
func (p *Pairing) AddAnswers(task calibrate.Task, u *snapshots.Units, rows snapshots.Scan, ofNew, ofCurrent []*Answer) error {
	counted := map[uint64]bool{}
	return u.Each(rows, func(number int, row *snapshots.UnitRow, example *datasets.Example) error {
		switch ours, theirs := ofNew[number], ofCurrent[number]; {
		case ours == nil || theirs == nil:
		case counted[u.RootHash(row)]:
			p.Unscored = append(p.Unscored, Unscored{New: ours.Auto, Current: theirs.Auto})
		default:
			counted[u.RootHash(row)] = true
			p.Rows = append(p.Rows, Paired{Truth: joinKeys(truthKeys(task, example.Labels)), New: *ours, Current: *theirs})
		}
		return nil
	})
}

// unseenAnswers returns a version's answer to each row, or nil where it has memorized the row.
func unseenAnswers(ctx context.Context, model *classifier.Classifier, u *snapshots.Units, rows snapshots.Scan) ([]*Answer, error) {
	memorized, err := u.MemorizedBy(model, rows, snapshots.RecognizedBy(model))
	if err != nil {
		return nil, err
	}
	var waiting []int // the numbers of the rows whose verdicts are to come
	unseen := func(visit func(*datasets.Example) error) error {
		return u.Each(rows, func(number int, _ *snapshots.UnitRow, example *datasets.Example) error {
			if memorized(number, example) {
				return nil
			}
			waiting = append(waiting, number)
			return visit(example)
		})
	}
	answers := make([]*Answer, len(u.Rows))
	err = snapshots.EachVerdict(ctx, model, unseen, snapshots.HeldOut, func(example *datasets.Example, verdict classifier.Verdict) {
		answers[waiting[0]], waiting = new(AnswerOf(model.Task(), example.Labels, verdict)), waiting[1:]
	})
	return answers, err
}

// addUnlabelled adds the rows that nobody labelled, in the same period and proportion as the labelled ones. People
// label the rows that go to review, so those alone would hide what a version automates.
func (p *Pairing) addUnlabelled(ctx context.Context, env steps.Env, newer, current *classifier.Classifier, unlabelled Unlabelled) error {
	sample := func(visit func(*datasets.Example) error) error {
		owed := 0.0
		return snapshots.EachExample(ctx, env, unlabelled.Rows, func(example *datasets.Example) error {
			if unlabelled.Since != 0 && example.Time < unlabelled.Since {
				return nil
			}
			if owed += unlabelled.Share; owed < 1 {
				return nil
			}
			owed--
			return visit(example)
		})
	}
	next := len(p.Unscored)
	err := snapshots.EachVerdict(ctx, newer, sample, snapshots.Live, func(_ *datasets.Example, verdict classifier.Verdict) {
		p.Unscored = append(p.Unscored, Unscored{New: verdict.Auto})
	})
	if err != nil {
		return err
	}
	return snapshots.EachVerdict(ctx, current, sample, snapshots.Live, func(_ *datasets.Example, verdict classifier.Verdict) {
		p.Unscored[next].Current = verdict.Auto
		next++
	})
}

// otherInputs says why one classifier cannot be given the other's stored rows, or take its callers.
func otherInputs(newer, current *classifier.Classifier) string {
	same := func(a, b []string) bool {
		return slices.EqualFunc(a, b, func(a, b string) bool { return classifier.Fold(a) == classifier.Fold(b) })
	}
	switch ours, theirs := newer.Inputs, current.Inputs; {
	case !same(ours.Text, theirs.Text) || !same(ours.Options, theirs.Options) || !same(ours.Numbers, theirs.Numbers):
		return fmt.Sprintf("It reads other input columns: %q, where the current version reads %q.",
			ours.Columns(), theirs.Columns())
	case ours.Strip != theirs.Strip || store.Digest(ours.Anonymize) != store.Digest(theirs.Anonymize):
		return "It strips or anonymizes its text otherwise than the current version, so the two cannot be given the same rows."
	case !newer.Labels.SameForm(current.Labels):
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
	shown := dropped[:min(len(dropped), mostShown)]
	return []string{fmt.Sprintf("It has dropped %d of the current version's labels: %q.", len(dropped), shown)}
}

func pathOf(task calibrate.Task, class int32) []string {
	if task.Paths != nil {
		return task.Paths[class]
	}
	return task.Classes[class : class+1]
}

// AnswerOf judges a verdict by a row's labels. It goes by their names, since two versions number their classes differently.
func AnswerOf(task calibrate.Task, labels []string, verdict classifier.Verdict) Answer {
	truth, given, shared := truthKeys(task, labels), make([]string, len(verdict.Labels)), 0
	for i, class := range verdict.Labels {
		if given[i] = classifier.PathKey(pathOf(task, class)...); slices.Contains(truth, given[i]) {
			shared++
		}
	}
	answer := Answer{Given: joinKeys(given), Quality: 1, Auto: verdict.Auto}
	if total := len(truth) + len(given); total > 0 {
		answer.Quality = 2 * float64(shared) / float64(total)
	}
	return answer
}

func truthKeys(task calibrate.Task, labels []string) []string {
	if !task.MultiLabel {
		return []string{classifier.PathKey(labels...)}
	}
	keys := make([]string, len(labels))
	for i, tag := range labels {
		keys[i] = classifier.PathKey(tag)
	}
	return keys
}

// joinKeys returns a string that shares no memory with the rows.
func joinKeys(keys []string) string {
	slices.Sort(keys)
	return strings.Join(keys, "\x00") + "\x00"
}

package monitor

import (
	"context"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
)

// mostKnownVersions bounds the models that one run opens.
const mostKnownVersions = 400

// known is what the store says of a version.
type known struct {
	promise float64
	labels  classifier.Labels
	classes map[string]bool // and the stages of a cascade's paths
	bars    int             // the most that a class has in its name
}

// versions opens each version once. It has nil for one that is not in the store.
type versions map[string]*known

func (v versions) find(ctx context.Context, env steps.Env, version string) (*known, error) {
	found, seen := v[version]
	if seen || version == "" || job.IsModelFile(version) || len(v) == mostKnownVersions { // A table's cell must not name a file to open.
		return found, nil
	}
	model, err := scoring.Open(ctx, env, version)
	if err == nil {
		found = &known{promise: model.Model.Promised(), labels: model.Model.Labels, classes: map[string]bool{}}
		task := model.Model.Task()
		for _, class := range slices.Concat(task.Classes, slices.Concat(task.Paths...)) {
			found.classes[class], found.bars = true, max(found.bars, strings.Count(class, "|"))
		}
	} else if !usererr.Is(err) {
		return nil, err
	}
	v[strings.Clone(version)] = found
	return found, nil
}

// isOneLabel is true of a cell that every model reads alike.
func isOneLabel(cell string) bool { return !strings.ContainsAny(cell, "|[{(") }

// split reads a cell of the column predicted, where "|" joins tags and may also be part of one. With no model to ask,
// a bar with a space beside it is part of a label, since Sluice joins tags with none.
func (k *known) split(cell string) (labels []string) {
	if cell = strings.TrimSpace(cell); k != nil && k.classes[cell] {
		return []string{cell}
	}
	pieces := strings.Split(cell, "|")
	if len(pieces) == 1 || k != nil && k.bars == 0 || strings.HasPrefix(cell, "[") && strings.HasSuffix(cell, "]") {
		return datasets.SplitList(cell, "")
	}
	for len(pieces) > 0 {
		taken := k.firstLabel(pieces)
		if label := strings.TrimSpace(strings.Join(pieces[:taken], "|")); label != "" {
			labels = append(labels, label)
		}
		pieces = pieces[taken:]
	}
	return labels
}

// firstLabel returns how many of the pieces between bars make up the first label.
func (k *known) firstLabel(pieces []string) (taken int) {
	if k == nil {
		for taken = 1; taken < len(pieces) && (strings.HasSuffix(pieces[taken-1], " ") || strings.HasPrefix(pieces[taken], " ")); {
			taken++
		}
		return taken
	}
	for taken = min(len(pieces), k.bars+1); taken > 1 && !k.classes[strings.Join(pieces[:taken], "|")]; {
		taken--
	}
	return taken
}

// inUse returns the versions whose promise still matters: the current one, and any other that made a recent row,
// unless it is an older one from which the current one has taken over.
func (t *traffic) inUse(ctx context.Context, env steps.Env, recentHours int) (map[string]bool, error) {
	lastHours := map[string]int{}
	for hour, b := range t.hours {
		for version := range b.versions {
			lastHours[version] = hour
		}
	}
	var current store.Move
	var older []string
	if store.CheckName(t.name) == nil {
		var err error
		if current, err = env.Store.Alias(ctx, t.name, store.Current); err != nil && !usererr.Is(err) {
			return nil, err
		}
	}
	for number := 1; number < current.Version; number++ {
		older = append(older, store.ID(t.name, number))
	}
	used := map[string]bool{}
	if current.Version > 0 {
		used[store.ID(t.name, current.Version)] = true
	}
	for version, last := range lastHours {
		replaced := slices.Contains(older, version) && last < lastHours[store.ID(t.name, current.Version)]
		used[version] = used[version] || last >= len(t.hours)-recentHours && !replaced
	}
	return used, nil
}

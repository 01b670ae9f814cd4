package anonymize

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/shards"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/entities"
	"github.com/sluiceml/sluice/models/text/anonymize"
)

// personTypes are the names that corpora and checkpoints give to people, in lower case and with letters alone.
var personTypes = []string{
	"per", "pers", "person", "persons", "people", "name", "personname", "fullname",
	"firstname", "givenname", "middlename", "lastname", "familyname", "surname",
}

// detector is an entity model, or a checkpoint that classifies tokens, and what to replace of all that it finds.
type detector struct {
	pinned    shards.Model
	save      func(*bundle.Bundle) error // as in shards.Task
	types     []string
	newFinder func() func(texts []string) [][]entities.Span
	labels    map[string]string // the placeholder of each type that is replaced
	notes     []string
}

// openDetector returns an empty detector if the job has none.
func openDetector(ctx context.Context, env steps.Env, spec job.Anonymize, pinned shards.Model) (d detector, err error) {
	switch {
	case spec.Detector == "":
		return d, nil
	case spec.DetectorIsCheckpoint():
		d, err = openCheckpoint(ctx, env, spec.Detector, pinned)
	default:
		d, err = openEntityModel(ctx, env, spec.Detector, pinned)
	}
	if err != nil {
		return d, err
	}
	if d.labels, err = chooseLabels(d.types, spec.Detect); err != nil {
		return d, err
	}
	if len(spec.Detect) == 0 && len(d.labels) < len(d.types) {
		left := slices.DeleteFunc(slices.Clone(d.types), func(name string) bool { return d.labels[name] != "" })
		d.notes = []string{fmt.Sprintf("Of the detector's types, only %s counted. To replace others too, name each with --detect: %s.",
			strings.Join(slices.Sorted(maps.Keys(d.labels)), ", "), strings.Join(left, ", "))}
	}
	return d, nil
}

func openCheckpoint(ctx context.Context, env steps.Env, name string, pinned shards.Model) (d detector, err error) {
	if pinned.Ref == "" {
		pinned.ID = name
		if pinned.Ref, err = steps.ImportEncoder(ctx, env, name); err != nil {
			return d, err
		}
	}
	e, err := steps.OpenEncoder(ctx, env, pinned.Ref)
	if err != nil {
		return d, err
	}
	checkpoint, err := entities.NewCheckpoint(entities.Encoder{Name: name, Encoder: e})
	if err != nil {
		return d, err
	}
	newFinder := func() func([]string) [][]entities.Span { return checkpoint.NewFinder().Find }
	return detector{pinned: pinned, types: checkpoint.Types(), newFinder: newFinder}, nil
}

func openEntityModel(ctx context.Context, env steps.Env, name string, pinned shards.Model) (d detector, err error) {
	var opened steps.Opened[spans.Model]
	if pinned.Ref == "" {
		opened, err = spans.Open(ctx, env, name)
	} else {
		opened, err = shards.Load(ctx, env, pinned, spans.Load)
	}
	if err != nil {
		return d, err
	}
	newFinder := func() func([]string) [][]entities.Span { return opened.Model.NewFinder().Find }
	return detector{pinned: shards.Pin(opened), save: opened.Model.Save, types: opened.Model.Types(), newFinder: newFinder}, nil
}

// chooseLabels takes the types that were asked for, each as TYPE or TYPE=LABEL. By default it takes those of people, or
// all if there are none: such a model was taught for this job.
func chooseLabels(types, asked []string) (map[string]string, error) {
	labels := map[string]string{}
	if len(asked) == 0 {
		chosen := slices.DeleteFunc(slices.Clone(types), func(name string) bool { return usualLabel(name) != anonymize.Person })
		if len(chosen) == 0 {
			chosen = types
		}
		for _, name := range chosen {
			labels[name] = usualLabel(name)
		}
	}
	for _, entry := range asked {
		name, label, labelled := strings.Cut(entry, "=")
		at := slices.IndexFunc(types, func(other string) bool { return strings.EqualFold(other, name) })
		if at < 0 {
			return nil, usererr.New("the detector has no type %q (its types: %s)", name, strings.Join(types, ", ")).
				Then("did you mean %s?", usererr.Nearest(name, types))
		}
		if !labelled {
			label = usualLabel(name)
		}
		var err error
		if labels[types[at]], err = anonymize.CheckLabel(label); err != nil {
			return nil, err
		}
	}
	return labels, nil
}

// usualLabel is PERSON for a type of people, and otherwise the type's own name, if a placeholder can hold that.
func usualLabel(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	if slices.Contains(personTypes, strings.Join(words, "")) {
		return anonymize.Person
	}
	if label, err := anonymize.CheckLabel(strings.Join(words, "_")); err == nil {
		return label
	}
	return anonymize.Redacted
}

// newWorker returns one goroutine's function from texts to what is detected in each.
func (d detector) newWorker() func(texts []string) []anonymize.Detected {
	if d.newFinder == nil {
		return func(texts []string) []anonymize.Detected { return make([]anonymize.Detected, len(texts)) }
	}
	find := d.newFinder()
	detect := func(texts []string) [][]anonymize.Span {
		personal := make([][]anonymize.Span, len(texts))
		for i, spans := range find(texts) {
			for _, span := range spans {
				if label := d.labels[span.Label]; label != "" {
					personal[i] = append(personal[i], anonymize.Span{Start: span.Start, End: span.End, Label: label})
				}
			}
		}
		return personal
	}
	return func(texts []string) []anonymize.Detected { return anonymize.Detect(detect, texts) }
}

// Package scoring opens a stored classifier, and turns its decisions into the columns that users see.
package scoring

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/classifier"
)

// Model is a classifier with its identity.
type Model = steps.Opened[*classifier.Classifier]

// Open loads the classifier that a user named.
func Open(ctx context.Context, env steps.Env, name string) (Model, error) {
	return steps.OpenModel(ctx, env, name, func(b *bundle.Bundle) (*classifier.Classifier, error) {
		if !classifier.In(b) {
			return nil, usererr.New("%s is not a classifier", name).Then("see each model's kind with: sluice models list")
		}
		return classifier.Load(b)
	})
}

// ModelNotes returns what each command that relies on a model's promise says about it, once.
func ModelNotes(model Model) []string {
	if !model.Model.PromiseIsOutdated() {
		return nil
	}
	return []string{fmt.Sprintf("The promise of %s predates today's rules for stripping and anonymizing text. "+
		"To renew it, run sluice calibrate on labelled rows, or train again.", model.ID)}
}

// RefuseForEntities refuses what only a classifier can give.
func RefuseForEntities(rules string, extras Extras) error {
	switch {
	case rules != "" || extras.Scores:
		return usererr.New("an entity model gives spans, so it takes neither --rules nor --scores")
	case extras.Explain:
		return usererr.New("an entity model gives spans, which show its words already, so it does not take --explain")
	}
	return nil
}

// UnseenOptionNote says why so many rows went to review, and what to do about it.
func UnseenOptionNote(rows int64) string {
	return fmt.Sprintf("%s went to review for an option value that training never saw. To automate such rows, train or calibrate on some.",
		english.Plural(int(rows), "row", ""))
}

// Package classifier is a trained text classifier as a whole: raw text goes in, and a decision comes out.
// The predict, evaluate and serve commands all go through it, and so can any Go program: it does not import Temporal.
//
//	model, err := classifier.Read(file, size)   // a file from `sluice models export`
//	predictor, err := model.NewPredictor(nil)   // one for each goroutine
//	predictions := predictor.Predict(inputs, 3)
package classifier

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/ensemble"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/family/catalog"
	"github.com/sluiceml/sluice/models/novelty"
)

// Format is the version of the stored classifier that this build writes, and the newest that it reads.
// Format 3 added the repeated texts, covered options, numbers, Rewriting and nearness, which a reader of format 2 would overlook.
const Format = 3

const oldestFormat = 2

const manifestName = "classifier"

// Classifier is read-only once it is calibrated, and is then safe to share between goroutines.
type Classifier struct {
	Inputs       Inputs            `json:"inputs"`
	Labels       Labels            `json:"labels"`
	Descriptions map[string]string `json:"descriptions,omitempty"` // by label, from a codebook
	RestsOn      string            `json:"rests_on"`               // a sentence: for which rows the promise holds
	Group        string            `json:"group,omitempty"`        // the column whose rows count as one piece of evidence
	// The rules that rewrote the text that it learned from, and the text that set its thresholds.
	TrainedUnder    Rewriting `json:"trained_under"`
	CalibratedUnder Rewriting `json:"calibrated_under"`

	// Text decides the rows whose text can be read.
	Text Ensemble `json:"text"`
	// Blank decides the other rows, from their options alone. Without it they all go to review.
	Blank *Ensemble `json:"blank,omitempty"`

	Lexicon  *novelty.Lexicon `json:"-"`
	CrossFit CrossFit         `json:"-"`
	Memory   `json:"-"`
}

// Ensemble is a set of members, their vote, and the policy that turns it into decisions.
type Ensemble struct {
	Members []Member          `json:"members"` // in the order of the vote
	Vote    ensemble.Vote     `json:"vote"`
	Policy  *calibrate.Policy `json:"policy"`
	Promise calibrate.Promise `json:"promise"`
}

// Member is one fitted model.
type Member struct {
	Name   string         `json:"name"`
	Recipe catalog.Recipe `json:"recipe"`
	Model  family.Model   `json:"-"`
}

type manifest struct {
	Format int `json:"format"`
	*Classifier
}

// Task returns the classes, and how they relate.
func (c *Classifier) Task() calibrate.Task { return c.Text.Policy.Task }

// FamilyTask returns what its members were asked to predict.
func (c *Classifier) FamilyTask() family.Task {
	task := c.Task()
	return family.Task{
		Classes: task.Classes, MultiLabel: task.MultiLabel, Options: len(c.Inputs.BesideText()), Numbers: len(c.Inputs.Numbers),
	}
}

// UsesEncoder reports whether a member is a pretrained encoder, which takes hundreds of times as long as the others.
func (c *Classifier) UsesEncoder() bool {
	return slices.ContainsFunc(c.Text.Members, func(m Member) bool { return catalog.Named(m.Recipe.Family).UsesEncoder })
}

// ensembles returns the ensembles that exist, by the name under which each is stored.
func (c *Classifier) ensembles() map[string]*Ensemble {
	ensembles := map[string]*Ensemble{"text": &c.Text}
	if c.Blank != nil {
		ensembles["blank"] = c.Blank
	}
	return ensembles
}

// Save puts the classifier into b.
func (c *Classifier) Save(b *bundle.Bundle) error {
	for name, voters := range c.ensembles() {
		for place, member := range voters.Members {
			if err := member.Model.Save(b.Sub(name).Sub(strconv.Itoa(place))); err != nil {
				return err
			}
		}
	}
	if err := c.Lexicon.Save(b.Sub("lexicon")); err != nil {
		return err
	}
	if err := c.Memory.Save(b); err != nil {
		return err
	}
	c.CrossFit.save(b.Sub("crossfit"))
	return bundle.PutJSON(b, manifestName, manifest{Format: Format, Classifier: c})
}

// Read loads an exported model file of size bytes.
func Read(file io.ReaderAt, size int64) (*Classifier, error) {
	b, err := bundle.Read(file, size)
	if err != nil {
		return nil, err
	}
	return Load(b)
}

// In reports whether b holds a classifier, rather than another kind of model.
func In(b *bundle.Bundle) bool { return b.Has(manifestName) }

// Load returns the classifier that Save put into b.
func Load(b *bundle.Bundle) (*Classifier, error) {
	// The format comes first, as the rest of a newer one may not decode.
	stored, err := bundle.JSON[struct{ Format int }](b, manifestName)
	if err != nil {
		return nil, err
	}
	if err := bundle.CheckFormat(stored.Format, Format); err != nil {
		return nil, err
	}
	if stored.Format < oldestFormat {
		return nil, fmt.Errorf("%w: no release wrote classifiers of format %d", bundle.ErrCorrupt, stored.Format)
	}
	c, err := bundle.JSON[*Classifier](b, manifestName)
	if err != nil {
		return nil, err
	}
	if !c.coherent() {
		return nil, fmt.Errorf("%w: its inputs, members, vote and policy do not match", bundle.ErrCorrupt)
	}
	for name, voters := range c.ensembles() {
		if err := voters.load(b.Sub(name)); err != nil {
			return nil, err
		}
	}
	if c.Lexicon, err = novelty.Load(b.Sub("lexicon")); err != nil {
		return nil, err
	}
	if c.Memory, err = LoadMemory(b); err != nil {
		return nil, err
	}
	return c, c.CrossFit.load(b.Sub("crossfit"), len(c.Task().Classes))
}

func (e *Ensemble) load(b *bundle.Bundle) (err error) {
	for place := range e.Members {
		member := &e.Members[place]
		if member.Model, err = catalog.Load(member.Recipe.Family, b.Sub(strconv.Itoa(place))); err != nil {
			return err
		}
		if member.Model.Width() != e.Vote.Classes || member.Recipe.Config == nil {
			return fmt.Errorf("%w: a member does not match its recipe or its vote", bundle.ErrCorrupt)
		}
	}
	return nil
}

// coherent reports whether a stored manifest agrees with itself. Checksums cannot tell, and prediction relies on it.
func (c *Classifier) coherent() bool {
	if len(c.Inputs.Columns()) == 0 || len(c.Labels.Columns) == 0 || !c.Text.coherent(textSignals) {
		return false
	}
	return c.Blank == nil || c.Blank.coherent(0) && reflect.DeepEqual(c.Blank.Policy.Task, c.Task())
}

func (e *Ensemble) coherent(signals int) bool {
	weightless := func(member ensemble.Member) bool { return member.Weight <= 0 }
	stray := func(tag int32) bool { return tag < 0 || int(tag) >= e.Vote.Classes }
	if e.Policy == nil || !e.Policy.Coherent(signals) || e.Vote.Classes != len(e.Policy.Task.Classes) {
		return false
	}
	return len(e.Members) > 0 && len(e.Members) == len(e.Vote.Members) &&
		!slices.ContainsFunc(e.Vote.Members, weightless) && !slices.ContainsFunc(e.Vote.Rare, stray)
}

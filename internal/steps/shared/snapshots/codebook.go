package snapshots

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/metrics"
)

const codebookVersion = 1

// CodebookInput names a table with the column code and, optionally, description and parent.
type CodebookInput struct {
	Codebook datasets.Source `json:"codebook"`
	Reading  Reading         `json:"reading"`
}

// Codebook is the stored rows of a codebook.
type Codebook []codeEntry

type codeEntry struct {
	Code        string `json:"code"`
	Parent      string `json:"parent,omitempty"`
	Description string `json:"description"`
	Text        string `json:"text"` // the description as a model would see it
}

// ReadCodebook stores a codebook, with its codes renamed by the job's label map.
func ReadCodebook(ctx context.Context, env steps.Env, in CodebookInput) (store.Ref, error) {
	book, err := readCodebook(ctx, in)
	if err != nil {
		return "", err
	}
	ref := store.Name("codebook", codebookVersion, book)
	return ref, store.PutJSON(ctx, env.Store, ref, book)
}

func readCodebook(ctx context.Context, in CodebookInput) (Codebook, error) {
	const mostEntries = 20 * MostClasses
	preparer, err := in.Reading.Inputs.NewPreparer(steps.PseudonymKey())
	if err != nil {
		return nil, err
	}
	table, err := datasets.Open(ctx, in.Codebook, datasets.Named("code", "description", "parent"))
	if err != nil {
		return nil, err
	}
	defer table.Close()
	positions := map[int]datasets.Column{}
	// Any other column might hold the descriptions under another name.
	namesOnly := len(table.Columns()) == 1+int(metrics.Indicator(table.Has("parent")))
	for i, name := range []string{"code", "description", "parent"} {
		if name == "description" && namesOnly || name == "parent" && !table.Has(name) {
			continue
		}
		if positions[i], err = table.Find(name, ""); err != nil {
			return nil, err
		}
	}
	clean := in.Reading.Labels.Cleaner()
	rename := func(code string) string { return strings.Join(clean([]string{code}), "") }
	var book Codebook
	err = table.Each(func(batch *datasets.Batch) error {
		cells := [3][]string{1: make([]string, batch.Len()), 2: make([]string, batch.Len())}
		for i, position := range positions {
			cells[i] = batch.Strings(position)
		}
		for i := range batch.Len() {
			entry := codeEntry{Code: rename(cells[0][i]), Description: strings.TrimSpace(cells[1][i]), Parent: rename(cells[2][i])}
			entry.Text = preparer.Prepare(classifier.Input{Text: []string{entry.Description}}, nil).Text
			if entry.Code != "" {
				book = append(book, entry)
			}
		}
		if len(book) > mostEntries {
			return usererr.New("the codebook %s has more than %d rows", in.Codebook, mostEntries)
		}
		return nil
	})
	return book, err
}

// Examples returns one fit row for each description of a class, and each code's first description.
// A code that is not in the table becomes a class, unless it is the parent of others. If it has no description, its
// name stands in.
func (b Codebook) Examples(labelCounts *LabelCounts, options int) ([]datasets.Example, map[string]string) {
	h := newHierarchy(b, labelCounts)
	var examples []datasets.Example
	descriptions := map[string]string{}
	for _, entry := range b {
		if name := labelCounts.spelling(entry.Code); descriptions[name] == "" {
			descriptions[name] = entry.Description
		}
		text := entry.Text
		if _, inTable := h.classes[classifier.Fold(entry.Code)]; text == "" && !inTable {
			text = cmp.Or(family.Words(entry.Code), entry.Code) // "no" and "W2" are labels too.
		}
		if path := h.classOf(entry.Code); path != nil && text != "" {
			blank := make([]string, options)
			examples = append(examples, datasets.Example{
				Text: text, Options: blank, Labels: path, Unit: unitOf("", text, blank), FitOnly: true,
			})
		}
	}
	return examples, descriptions
}

// hierarchy places codes among the table's classes. Its maps are by folded label.
type hierarchy struct {
	stages   int
	parents  map[string]string
	isParent map[string]bool
	classes  map[string][]string // the path of each class in the table
	nodes    map[string][]string // the path down to each label in the table, at any stage
}

func newHierarchy(book Codebook, labelCounts *LabelCounts) hierarchy {
	h := hierarchy{
		stages:  len(labelCounts.labels.Columns),
		parents: map[string]string{}, isParent: map[string]bool{}, classes: map[string][]string{}, nodes: map[string][]string{},
	}
	for _, entry := range book {
		h.parents[classifier.Fold(entry.Code)] = entry.Parent
		h.isParent[classifier.Fold(entry.Parent)] = true
	}
	for _, key := range slices.Sorted(maps.Keys(labelCounts.classes)) {
		path := labelCounts.classes[key].path
		h.classes[classifier.Fold(path[len(path)-1])] = path
		for stage, label := range path {
			h.nodes[classifier.Fold(label)] = path[:stage+1]
		}
	}
	return h
}

// classOf returns the path of the class that a code's description trains, or nil if it trains none.
func (h hierarchy) classOf(code string) []string {
	folded := classifier.Fold(code)
	if path, inTable := h.classes[folded]; inTable {
		return path
	}
	if h.isParent[folded] || h.nodes[folded] != nil {
		return nil
	}
	path := []string{code}
	for len(path) < h.stages {
		parent := h.parents[classifier.Fold(path[0])]
		if known := h.nodes[classifier.Fold(parent)]; known != nil && len(known)+len(path) <= h.stages {
			return slices.Concat(known, path)
		}
		if parent == "" {
			return nil // A cascade has no place for a code whose ancestors are unknown.
		}
		path = slices.Insert(path, 0, parent)
	}
	return path
}

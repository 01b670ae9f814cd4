package classifier

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/neardup"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

// HashOf hashes a prepared row's normalized text and options; it is 0 for a blank text.
// Stored models hold these hashes and rows get their roles from them, so it must never change.
func HashOf(row family.Row) uint64 {
	return HashOfNormalized(tokenize.Normalize(row.Text), row.Options)
}

// HashOfNormalized is HashOf for a text that tokenize.Normalize has given.
func HashOfNormalized(text string, options []string) uint64 {
	if text == "" {
		return 0
	}
	return ExtendHash(xxh3.HashString(text), options)
}

// ExtendHash folds values into a hash, in order. As HashOf rests on it, it must never change.
func ExtendHash(hash uint64, values []string) uint64 {
	for _, value := range values {
		hash = xxh3.HashStringSeed(value, hash+1)
	}
	return hash
}

// Memory is what a classifier remembers of its table, as hashes and counts. One of format 2 has only Learned.
type Memory struct {
	// Learned holds the HashOf each row that it was fitted or tuned on, and Similar the keys of their near-duplicates
	// and their groups. They keep such rows out of later calibrations and comparisons.
	Learned, Similar neardup.Set
	// Repeated holds the labels of the texts that the table repeats, by rising hash.
	Repeated []calibrate.RepeatedText
	// Covered holds the option values for which the promise holds. If it is empty, that is all of them.
	Covered neardup.Set
}

const repeatedName = "repeated"

func (m *Memory) sets() map[string]*neardup.Set {
	return map[string]*neardup.Set{"learned": &m.Learned, "similar": &m.Similar, "covered": &m.Covered}
}

// Save puts the memory into b.
func (m *Memory) Save(b *bundle.Bundle) error {
	for name, set := range m.sets() {
		bundle.PutTensor(b, name, *set)
	}
	return bundle.PutJSON(b, repeatedName, m.Repeated)
}

// LoadMemory returns the memory of a stored classifier, without building its members.
func LoadMemory(b *bundle.Bundle) (m Memory, err error) {
	if !b.Has(repeatedName) {
		m.Learned, err = bundle.Tensor[uint32](b, "learned")
		return m, err
	}
	for name, set := range m.sets() {
		if *set, err = bundle.Tensor[uint32](b, name); err != nil {
			return m, err
		}
	}
	m.Repeated, err = bundle.JSON[[]calibrate.RepeatedText](b, repeatedName)
	uncounted := func(text calibrate.RepeatedText) bool {
		return len(text.Answers) == 0 || slices.ContainsFunc(text.Answers, func(answer calibrate.Answer) bool { return answer.Rows <= 0 })
	}
	if err == nil && slices.ContainsFunc(m.Repeated, uncounted) {
		err = fmt.Errorf("%w: a repeated text has no rows", bundle.ErrCorrupt)
	}
	return m, err
}

// Knows returns the function that a neardup.Matcher needs for a row with these options.
func (m *Memory) Knows(options []string) func(hash uint64) bool {
	// Learned serves for older classifiers. One may have had no option columns, or have kept the ".0" of whole numbers.
	written := make([]string, len(options))
	for i, value := range options {
		if written[i] = value; family.TrimZeroFraction(value+".0") == value {
			written[i] += ".0"
		}
	}
	return func(hash uint64) bool {
		return m.Similar.Has(hash) || m.Learned.Has(hash) ||
			len(options) > 0 && (m.Learned.Has(ExtendHash(hash, options)) || m.Learned.Has(ExtendHash(hash, written)))
	}
}

// repeated returns nil if the text with this hash is not among the repeated ones.
func (m *Memory) repeated(hash uint64) *calibrate.RepeatedText {
	byHash := func(text calibrate.RepeatedText, hash uint64) int { return cmp.Compare(text.Hash, hash) }
	at, found := slices.BinarySearchFunc(m.Repeated, hash, byHash)
	if !found {
		return nil
	}
	return &m.Repeated[at]
}

// remember adds a newer table's repeated texts.
func (m *Memory) remember(newer []calibrate.RepeatedText) {
	var added []calibrate.RepeatedText
	for _, text := range newer {
		known := m.repeated(text.Hash)
		if known == nil {
			added = append(added, text)
			continue
		}
		known.Frequent = known.Frequent || text.Frequent
		for _, answer := range text.Answers {
			known.Answers = calibrate.AddAnswer(known.Answers, answer)
		}
	}
	m.Repeated = append(m.Repeated, added...)
	slices.SortFunc(m.Repeated, func(a, b calibrate.RepeatedText) int { return cmp.Compare(a.Hash, b.Hash) })
}

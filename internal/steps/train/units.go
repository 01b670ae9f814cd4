package train

import (
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/neardup"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

// scan visits a table's rows, in the same order each time.
type scan func(visit func(*datasets.Example) error) error

// units says which of a table's rows are one piece of evidence: those of a group, or else copies and near-duplicates of
// one text. A stock phrase or a blank text will come again, so each of its rows is a unit. No label is looked at.
type units struct {
	rows  []unitRow
	texts []unitText
	index neardup.Index
	// A text with so many copies is a stock phrase.
	frequentFrom int32
}

type unitRow struct {
	unit    uint64
	order   uint64 // its place in the shuffle
	time    int64
	text    int32 // -1 if it is blank
	fitOnly bool
	chosen  bool
	grouped bool
}

type unitText struct {
	hash   uint64
	copies int32
	root   int32 // the text that stands for it and its near-duplicates
}

// findUnits scans the rows twice.
func findUnits(rows scan) (*units, error) {
	u, numbers := &units{}, map[uint64]int32{}
	err := rows(func(example *datasets.Example) error {
		text := tokenize.Normalize(example.Text)
		hash := classifier.HashOfNormalized(text, example.Options)
		number, seen := numbers[hash]
		if hash == 0 {
			number = -1
		} else if seen {
			u.texts[number].copies++
		} else {
			number, numbers[hash] = int32(len(u.texts)), int32(len(u.texts))
			u.texts = append(u.texts, unitText{hash: hash, copies: 1})
			u.index.Add(text, hash)
		}
		u.rows = append(u.rows, unitRow{
			unit: example.Unit, order: contentHash(example), time: example.Time, text: number,
			fitOnly: example.FitOnly, chosen: example.Chosen, grouped: example.Unit != hash,
		})
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = u.eachText(rows, func(number int, example *datasets.Example) {
		if u.index.Searches(number) {
			u.index.Search(number, tokenize.Normalize(example.Text))
		}
	})
	u.settle()
	return u, err
}

// each visits the rows with their numbers and what is known of them.
func (u *units) each(rows scan, visit func(number int, row *unitRow, example *datasets.Example) error) error {
	number := -1
	return rows(func(example *datasets.Example) error {
		number++
		return visit(number, &u.rows[number], example)
	})
}

// eachText visits the first row of each text.
func (u *units) eachText(rows scan, visit func(number int, example *datasets.Example)) error {
	next := 0
	return u.each(rows, func(_ int, row *unitRow, example *datasets.Example) error {
		if int(row.text) == next {
			visit(next, example)
			next++
		}
		return nil
	})
}

func (u *units) settle() {
	const timesUsual = 5 // If most texts have many copies, that is an accident of the export.
	copies := make([]int32, len(u.texts))
	for number, root := range u.index.Roots() {
		u.texts[number].root, copies[number] = root, u.texts[number].copies
	}
	if slices.Sort(copies); len(copies) > 0 {
		u.frequentFrom = max(calibrate.ManyCopies, timesUsual*copies[len(copies)/2])
	}
	earlier := u.identicalRows()
	for i := range u.rows {
		row := &u.rows[i]
		hash := row.order
		count, repeats := earlier[hash]
		if repeats {
			earlier[hash]++
		}
		row.order = mix(hash + uint64(count+1))
		switch {
		case row.grouped:
		case row.text < 0 || u.isFrequent(row):
			row.unit = row.order
		default:
			row.unit = u.rootHash(row)
		}
	}
}

// identicalRows returns a counter for each content that repeats, by which its rows are numbered so that they scatter
// in the shuffle. Identical rows are interchangeable, so their order is of no account.
func (u *units) identicalRows() map[uint64]uint32 {
	hashes := make([]uint64, len(u.rows))
	for i, row := range u.rows {
		hashes[i] = row.order
	}
	slices.Sort(hashes)
	counters := map[uint64]uint32{}
	for i := 1; i < len(hashes); i++ {
		if hashes[i] == hashes[i-1] {
			counters[hashes[i]] = 0
		}
	}
	return counters
}

func (u *units) isFrequent(row *unitRow) bool {
	return row.text >= 0 && u.texts[row.text].copies >= u.frequentFrom
}

// rootHash is the same for near-duplicates, whatever their groups. It is the row's own if its text is blank.
func (u *units) rootHash(row *unitRow) uint64 {
	if row.text < 0 {
		return row.order
	}
	return u.texts[u.texts[row.text].root].hash
}

// knownTo reports for each row whether a classifier has learned its group, its text or a near-duplicate of that.
// A stock phrase is never known, since the rows to come will repeat it too. Recognizes, unless it is nil, names more
// texts that were learned.
func (u *units) knownTo(memory *classifier.Memory, rows scan, recognizes func(*datasets.Example) bool) ([]bool, error) {
	var matcher neardup.Matcher
	var recognized []bool
	err := u.eachText(rows, func(_ int, example *datasets.Example) {
		matcher.Add(tokenize.Normalize(example.Text), memory.Knows(example.Options))
		recognized = append(recognized, recognizes != nil && recognizes(example))
	})
	if err != nil {
		return nil, err
	}
	roots := make([]bool, len(u.texts))
	for number, matched := range matcher.Matched() {
		roots[u.texts[number].root] = roots[u.texts[number].root] || matched || recognized[number]
	}
	known := make([]bool, len(u.rows))
	for i := range u.rows {
		row := &u.rows[i]
		known[i] = row.grouped && memory.Similar.Has(row.unit) || row.text >= 0 && !u.isFrequent(row) && roots[u.texts[row.text].root]
	}
	return known, nil
}

// memorizedBy returns a test of whether a row cannot speak for a classifier: it is known to it, and has no cross-fit.
func (u *units) memorizedBy(model *classifier.Classifier, rows scan, recognizes func(*datasets.Example) bool,
) (func(number int, example *datasets.Example) bool, error) {
	index := classifier.NewIndex(model.Task())
	known, err := u.knownTo(&model.Memory, rows, recognizes)
	return func(number int, example *datasets.Example) bool {
		return known[number] && !model.CrossFit.Has(asExample(example, index))
	}, err
}

package snapshots

import (
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/neardup"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

// Units says which of a table's rows are one piece of evidence: those of a group, or else copies and near-duplicates of
// one text. A stock phrase or a blank text will come again, so each of its rows is a unit. No label is looked at.
type Units struct {
	Rows  []UnitRow
	Texts []UnitText
	Index neardup.Index
	// A text with so many copies is a stock phrase.
	frequentFrom int32
}

// UnitRow is what is kept of each row, without its text.
type UnitRow struct {
	Unit    uint64
	Order   uint64 // its place in the shuffle
	Time    int64
	Text    int32 // -1 if it is blank
	FitOnly bool
	Chosen  bool
	Grouped bool
}

// UnitText is one of the table's different texts.
type UnitText struct {
	Hash   uint64
	copies int32
	root   int32 // the text that stands for it and its near-duplicates
}

// FindUnits scans the rows twice.
func FindUnits(rows Scan) (*Units, error) {
	u, numbers := &Units{}, map[uint64]int32{}
	err := rows(func(example *datasets.Example) error {
		text := tokenize.Normalize(example.Text)
		hash := classifier.HashOfNormalized(text, example.Options)
		number, seen := numbers[hash]
		if hash == 0 {
			number = -1
		} else if seen {
			u.Texts[number].copies++
		} else {
			number, numbers[hash] = int32(len(u.Texts)), int32(len(u.Texts))
			u.Texts = append(u.Texts, UnitText{Hash: hash, copies: 1})
			u.Index.Add(text, hash)
		}
		u.Rows = append(u.Rows, UnitRow{
			Unit: example.Unit, Order: contentHash(example), Time: example.Time, Text: number,
			FitOnly: example.FitOnly, Chosen: example.Chosen, Grouped: example.Unit != hash,
		})
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = u.eachText(rows, func(number int, example *datasets.Example) {
		if u.Index.Searches(number) {
			u.Index.Search(number, tokenize.Normalize(example.Text))
		}
	})
	u.settle()
	return u, err
}

// Each visits the rows with their numbers and what is known of them.
func (u *Units) Each(rows Scan, visit func(number int, row *UnitRow, example *datasets.Example) error) error {
	number := -1
	return rows(func(example *datasets.Example) error {
		number++
		return visit(number, &u.Rows[number], example)
	})
}

// eachText visits the first row of each text.
func (u *Units) eachText(rows Scan, visit func(number int, example *datasets.Example)) error {
	next := 0
	return u.Each(rows, func(_ int, row *UnitRow, example *datasets.Example) error {
		if int(row.Text) == next {
			visit(next, example)
			next++
		}
		return nil
	})
}

func (u *Units) settle() {
	const timesUsual = 5 // If most texts have many copies, that is an accident of the export.
	copies := make([]int32, len(u.Texts))
	for number, root := range u.Index.Roots() {
		u.Texts[number].root, copies[number] = root, u.Texts[number].copies
	}
	if slices.Sort(copies); len(copies) > 0 {
		u.frequentFrom = max(calibrate.ManyCopies, timesUsual*copies[len(copies)/2])
	}
	earlier := u.identicalRows()
	for i := range u.Rows {
		row := &u.Rows[i]
		hash := row.Order
		count, repeats := earlier[hash]
		if repeats {
			earlier[hash]++
		}
		row.Order = Mix(hash + uint64(count+1))
		switch {
		case row.Grouped:
		case row.Text < 0 || u.IsFrequent(row):
			row.Unit = row.Order
		default:
			row.Unit = u.RootHash(row)
		}
	}
}

// identicalRows returns a counter for each content that repeats, by which its rows are numbered so that they scatter
// in the shuffle. Identical rows are interchangeable, so their order is of no account.
func (u *Units) identicalRows() map[uint64]uint32 {
	hashes := make([]uint64, len(u.Rows))
	for i, row := range u.Rows {
		hashes[i] = row.Order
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

// IsFrequent reports whether a row's text is a stock phrase.
func (u *Units) IsFrequent(row *UnitRow) bool {
	return row.Text >= 0 && u.Texts[row.Text].copies >= u.frequentFrom
}

// RootHash is the same for near-duplicates, whatever their groups. It is the row's own if its text is blank.
func (u *Units) RootHash(row *UnitRow) uint64 {
	if row.Text < 0 {
		return row.Order
	}
	return u.Texts[u.Texts[row.Text].root].Hash
}

// KnownTo reports for each row whether a classifier has learned its group, its text or a near-duplicate of that.
// A stock phrase is never known, since the rows to come will repeat it too. Recognizes, unless it is nil, names more
// texts that were learned.
func (u *Units) KnownTo(memory *classifier.Memory, rows Scan, recognizes func(*datasets.Example) bool) ([]bool, error) {
	var matcher neardup.Matcher
	var recognized []bool
	err := u.eachText(rows, func(_ int, example *datasets.Example) {
		matcher.Add(tokenize.Normalize(example.Text), memory.Knows(example.Options))
		recognized = append(recognized, recognizes != nil && recognizes(example))
	})
	if err != nil {
		return nil, err
	}
	roots := make([]bool, len(u.Texts))
	for number, matched := range matcher.Matched() {
		roots[u.Texts[number].root] = roots[u.Texts[number].root] || matched || recognized[number]
	}
	known := make([]bool, len(u.Rows))
	for i := range u.Rows {
		row := &u.Rows[i]
		known[i] = row.Grouped && memory.Similar.Has(row.Unit) || row.Text >= 0 && !u.IsFrequent(row) && roots[u.Texts[row.Text].root]
	}
	return known, nil
}

// MemorizedBy returns a test of whether a row cannot speak for a classifier: it is known to it, and has no cross-fit.
func (u *Units) MemorizedBy(model *classifier.Classifier, rows Scan, recognizes func(*datasets.Example) bool,
) (func(number int, example *datasets.Example) bool, error) {
	index := classifier.NewIndex(model.Task())
	known, err := u.KnownTo(&model.Memory, rows, recognizes)
	return func(number int, example *datasets.Example) bool {
		return known[number] && !model.CrossFit.Has(AsExample(example, index))
	}, err
}

// RecognizedBy returns a test of whether a classifier learned a row under other rules of anonymizing than today's.
func RecognizedBy(model *classifier.Classifier) func(*datasets.Example) bool {
	recognizer := model.NewRecognizer()
	return func(example *datasets.Example) bool {
		return recognizer != nil && recognizer.Learned(example.Text, nil, example.Options)
	}
}

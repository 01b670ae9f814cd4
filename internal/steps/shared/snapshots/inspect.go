package snapshots

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/models/classifier"
)

// inspectedRows keeps an inspection to seconds.
const inspectedRows = 200_000

// Inspect points out what would make a training table mislead. It stores nothing.
func Inspect(ctx context.Context, _ steps.Env, spec job.Train) ([]string, error) {
	if spec.Data.Path == "" {
		return nil, nil
	}
	reading := ReadingOf(spec)
	preparer, err := reading.Inputs.NewPreparer(steps.PseudonymKey())
	if err != nil {
		return nil, err
	}
	t, err := reading.open(ctx, spec.Data, false)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	in := &inspection{spec: spec, labelCounts: NewLabelCounts(reading.Labels), options: NewOptionValues(reading.Inputs.Options)}
	in.dates = t.findDates()
	err = t.Each(func(batch *datasets.Batch) error {
		read, err := t.read(batch, preparer)
		if err != nil {
			return err
		}
		return in.add(read)
	})
	if err = ignoreEnough(err); err != nil {
		return nil, err
	}
	// The rest of a long table, or the job's other tables, may bring more classes.
	if in.labelCounts.Rows < inspectedRows && !spec.HasOtherRows() {
		if err := spec.Check(in.labelCounts.Task()); err != nil {
			return nil, err
		}
	}
	return slices.Concat(in.overview(), t.Notes(), in.remarks.Lines(), in.labelCounts.Notes(), in.options.Notes(),
		in.conflicts(), in.tinyClasses(), in.comingsAndGoings(), in.givenAway()), nil
}

type inspection struct {
	spec        job.Train
	labelCounts *LabelCounts
	options     OptionValues
	dates       string
	rows        []inspectedRow
	remarks     datasets.RowNotes
}

type inspectedRow struct {
	number  int
	hash    uint64
	answer  string // the same for the same label, path or set of tags
	classes []*classCount
	options []string
	time    int64
}

func (in *inspection) add(read readBatch) error {
	if err := in.options.add(read); err != nil {
		return err
	}
	for _, r := range read.remarks {
		in.remarks.Add(in.spec.Data.String(), r.what, r.row)
	}
	for i := range read.examples {
		example := &read.examples[i]
		if err := in.labelCounts.Add(example.Labels); err != nil {
			return err
		}
		row := inspectedRow{number: read.numbers[i], hash: TextHash(example), options: CloneAll(example.Options), time: example.Time}
		var keys []string
		for _, path := range in.labelCounts.pathsOf(example.Labels) {
			row.classes, keys = append(row.classes, in.labelCounts.class(path)), append(keys, classifier.PathKey(path...))
		}
		slices.Sort(keys)
		row.answer = strings.Clone(strings.Join(keys, "|"))
		in.rows = append(in.rows, row)
	}
	if in.labelCounts.Rows >= inspectedRows {
		return ErrEnough
	}
	return nil
}

func (in *inspection) overview() []string {
	rows := report.Count(in.labelCounts.Rows) + " labelled rows"
	if in.labelCounts.Rows >= inspectedRows {
		rows = "The first " + rows
	}
	notes := []string{fmt.Sprintf("%s have %d classes.", rows, len(in.labelCounts.classes))}
	if in.dates != "" {
		notes = append(notes, fmt.Sprintf("Training will look at whether the newest rows, by %q, are harder than the rest.", in.dates))
	}
	return notes
}

func (in *inspection) conflicts() []string {
	first := map[uint64]inspectedRow{}
	var pairs []string
	for _, row := range in.rows {
		if earlier, seen := first[row.hash]; !seen {
			first[row.hash] = row
		} else if row.hash != 0 && earlier.answer != row.answer {
			pairs = append(pairs, fmt.Sprintf("%d and %d", earlier.number, row.number))
		}
	}
	return finding(pairs, "Duplicates have conflicting labels, in rows %s. No model can be right on both.")
}

func (in *inspection) tinyClasses() []string {
	const tinyBelow = 10
	var tiny []string
	for _, class := range in.sortedClasses() {
		if class.rows < tinyBelow {
			tiny = append(tiny, fmt.Sprintf("%s (%d)", class, class.rows))
		}
	}
	return finding(tiny, "Tiny classes will seldom be predicted: %s. Add rows, or merge them with label_map.")
}

// comingsAndGoings finds classes that are absent from the start or the end of the table for too long to be chance.
func (in *inspection) comingsAndGoings() []string {
	const expectedRows, leastShare = 12, 0.05 // Chance leaves a stretch that should hold 12 rows empty once in 160,000.
	dated := slices.DeleteFunc(slices.Clone(in.rows), func(row inspectedRow) bool { return row.time == 0 })
	slices.SortStableFunc(dated, func(a, b inspectedRow) int { return time.UnixMicro(a.time).Compare(time.UnixMicro(b.time)) })
	positions := map[*classCount][]int{}
	for position, row := range dated {
		for _, class := range row.classes {
			positions[class] = append(positions[class], position)
		}
	}
	var changes []string
	for _, class := range in.sortedClasses() {
		at := positions[class]
		if len(at) == 0 {
			continue
		}
		first, last := at[0], at[len(at)-1]
		note := func(verb string, position, gap int) {
			share := float64(gap) / float64(len(dated))
			isLong := share >= leastShare && share*float64(len(at)) >= expectedRows*(1-share)
			if isLong && len(at) >= expectedRows && dated[0].time != dated[len(dated)-1].time {
				day := time.UnixMicro(dated[position].time).UTC().Format(time.DateOnly)
				changes = append(changes, fmt.Sprintf("%s %s on %s", class, verb, day))
			}
		}
		note("starts", first, first)
		note("stops", last, len(dated)-1-last)
	}
	return finding(changes, "Labels start or stop in time: %s. If one was renamed, merge the two with label_map.")
}

// givenAway finds option columns whose value, as seen in earlier rows, nearly always tells the label.
func (in *inspection) givenAway() []string {
	const fewestRows, tooOften = 30, 0.98
	var leaks []string
	for option, name := range in.spec.Option {
		last, answers := map[string]string{}, map[string]int{}
		repeats, same := 0, 0
		for _, row := range in.rows {
			if earlier, seen := last[row.options[option]]; seen {
				if repeats++; earlier == row.answer {
					same++
				}
			}
			last[row.options[option]] = row.answer
			answers[row.answer]++
		}
		isSkewed := float64(slices.Max(append(slices.Collect(maps.Values(answers)), 0))) > 0.9*float64(len(in.rows))
		if repeats >= fewestRows && float64(same) >= tooOften*float64(repeats) && !isSkewed {
			leaks = append(leaks, fmt.Sprintf("%q", name))
		}
	}
	return finding(leaks, "The option column %s gives the label away. "+
		"If it is filled in after the label is, new rows will not have it: leave it out.")
}

func (in *inspection) sortedClasses() []*classCount {
	var classes []*classCount
	for _, key := range slices.Sorted(maps.Keys(in.labelCounts.classes)) {
		classes = append(classes, in.labelCounts.classes[key])
	}
	return classes
}

func (c *classCount) String() string { return strings.Join(c.path, columns.PathSeparator) }

func finding(items []string, format string) []string {
	if len(items) == 0 {
		return nil
	}
	return []string{fmt.Sprintf(format, someOf(items))}
}

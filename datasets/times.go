package datasets

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/sluiceml/sluice/datasets/cells"
)

const (
	dateOrderAdvice  = "set --date-order dmy or --date-order mdy"
	timeFormatAdvice = "set --time-format as for strptime, such as '%d/%b/%y %I:%M %p'"
)

// Times returns a column as times, with the zero Time where one is missing. A time with no zone is in UTC. The order
// of day and month is Source.DateOrder, or else the one that the column's own values show; a value such as
// 01/02/2026 with nothing to settle it is an error.
func (b *Batch) Times(column Column) ([]time.Time, error) {
	times := make([]time.Time, b.Len())
	if typed, ok := b.values(column).(*array.Timestamp); ok {
		for i := range times {
			if typed.IsValid(i) {
				times[i] = cells.TimeAt(typed, i)
			}
		}
		return times, nil
	}
	texts := b.Strings(column)
	parse, err := b.timeParser(column, texts)
	for i := 0; i < len(texts) && err == nil; i++ {
		if cell := strings.TrimSpace(texts[i]); !cells.IsMissing(cell) {
			times[i], err = parse(i, cell)
		}
	}
	if err != nil {
		return nil, err
	}
	return times, nil
}

// timeParser returns the function that reads cell i of a column.
func (b *Batch) timeParser(column Column, texts []string) (func(i int, cell string) (time.Time, error), error) {
	source := b.table.source
	if b.fitsTimeFormat(column, texts) {
		return func(i int, cell string) (time.Time, error) {
			if parsed, ok := cells.ParseTimeAs(source.TimeFormat, cell); ok {
				return parsed, nil
			}
			return time.Time{}, b.badValue(i, column, cell, "does not fit the time format, as the column's first time does").
				Then("correct it, or leave it blank")
		}, nil
	}
	parser := cells.TimeParser{Order: source.DateOrder}
	if on := (trait{column, "order of day and month"}); parser.Order == "" {
		parser.Order = b.spelling(on, texts, cells.DateOrderOf)
		if err := b.agree(on, parser.Order, dateOrderAdvice); err != nil {
			return nil, err
		}
	}
	return func(i int, cell string) (time.Time, error) {
		parsed, ok := parser.Parse(cell)
		switch {
		case ok && (parser.Order != "" || !cells.NeedsDateOrder(cell)):
			return parsed, nil
		case ok:
			return parsed, b.badValue(i, column, cell, "may have the day or the month first").Then("%s", dateOrderAdvice)
		case cells.IsDayCount(cell):
			return parsed, b.badValue(i, column, cell, "looks like a spreadsheet's count of days, which may start in 1900 or 1904").
				Then("give the column a date format in the spreadsheet, and save it again")
		case cells.NeedsDateOrder(cell) && cells.DateOrderOf(cell) != "" && cells.DateOrderOf(cell) != parser.Order:
			return parsed, b.badValue(i, column, cell, "is not a date with day and month in the order of the others").
				Then("correct it, or %s", dateOrderAdvice)
		default:
			return parsed, b.badValue(i, column, cell, "is not a date or time that Sluice knows").
				Then("%s; a zone's name in the format is passed over, and the time taken as UTC", timeFormatAdvice)
		}
	}, nil
}

// fitsTimeFormat reports whether a column's first time is written in Source.TimeFormat.
func (b *Batch) fitsTimeFormat(column Column, texts []string) bool {
	format := b.table.source.TimeFormat
	return cells.IsTimeFormat(format) && b.spelling(trait{column, "time format"}, texts, func(cell string) string {
		if cells.IsMissing(cell) {
			return ""
		}
		_, fits := cells.ParseTimeAs(format, cell)
		return strconv.FormatBool(fits)
	}) == "true"
}

// TimeColumns returns the columns in whose first batch Times finds times and no fault. Bare numbers are too often
// something else, and count only if they fit Source.TimeFormat. It needs a table that was opened for Times, or All.
// Those with the latest times come first.
func (r *Reader) TimeColumns() []Column { return r.table.first.timeColumns() }

func (b *Batch) timeColumns() (columns []Column) {
	medians := map[Column]time.Time{}
	for i, field := range b.fields {
		column := Column(i)
		if b.chunk.Columns[i] == nil || !mayHoldTimes(field) {
			continue
		}
		texts := b.Strings(column)
		first := slices.IndexFunc(texts, func(cell string) bool { return !cells.IsMissing(strings.TrimSpace(cell)) })
		if first < 0 {
			continue
		}
		_, isNumber := cells.ParseNumber(strings.TrimSpace(texts[first]), ".")
		isPlainNumber := isNumber && !b.fitsTimeFormat(column, texts)
		if isPlainNumber || !strings.ContainsAny(texts[first], "0123456789") {
			continue
		}
		if times, err := b.Times(column); err == nil {
			slices.SortFunc(times, time.Time.Compare)
			columns, medians[column] = append(columns, column), times[len(times)/2]
		}
	}
	slices.SortStableFunc(columns, func(a, b Column) int { return medians[b].Compare(medians[a]) })
	return columns
}

func mayHoldTimes(field arrow.Field) bool {
	kinds := []arrow.Type{arrow.STRING, arrow.LARGE_STRING, arrow.TIMESTAMP, arrow.DATE32, arrow.DATE64}
	return slices.Contains(kinds, cells.PortableType(field.Type).ID())
}

package datasets

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
)

// Times returns a column as times, with the zero Time where one is missing. A time with no zone is in UTC. The order
// of day and month is Source.DateOrder, or else the one that the column's own values show; a value such as
// 01/02/2026 with nothing to settle it is an error.
func (b *Batch) Times(column Column) ([]time.Time, error) {
	times := make([]time.Time, b.length)
	if typed, ok := b.columns[column].(*array.Timestamp); ok {
		for i := range times {
			if typed.IsValid(i) {
				times[i] = timeAt(typed, i)
			}
		}
		return times, nil
	}
	cells := b.Strings(column)
	order := b.table.source.DateOrder
	if order == "" {
		order = cmp.Or(firstEvidence(b.table.first.Strings(column), dateOrderOf), firstEvidence(cells, dateOrderOf))
	}
	parser := timeParser{order: cmp.Or(order, dayFirst)}
	for i, cell := range cells {
		if cell = strings.TrimSpace(cell); isMissing(cell) {
			continue
		}
		var ok bool
		if times[i], ok = parser.parse(cell); !ok && isDayCount(cell) {
			return nil, b.badValue(i, column, cell, "looks like a spreadsheet's count of days, which may start in 1900 or 1904").
				Then("give the column a date format in the spreadsheet, and save it again")
		} else if !ok {
			return nil, b.badValue(i, column, cell, "is not a date or time").
				Then("write it as 2026-01-31 or 2026-01-31 14:30:00; if day and month were misjudged, set --date-order dmy or mdy")
		}
		if first, second, _, numeric := splitNumericDate(cell); order == "" && numeric && first != second {
			return nil, b.badValue(i, column, cell, "may have the day or the month first").Then("set --date-order dmy or --date-order mdy")
		}
	}
	return times, nil
}

// isDayCount reports whether a cell could be Excel's serial number of a day from 1954 to 2091.
func isDayCount(cell string) bool {
	days, ok := parseFinite(strings.Replace(cell, ",", ".", 1))
	return ok && 20_000 <= days && days < 70_000
}

func timeAt(values *array.Timestamp, i int) time.Time {
	return values.Value(i).ToTime(values.DataType().(*arrow.TimestampType).Unit)
}

var numericDate = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d\d?)[/.-] ?(\d\d?)[/.-] ?(\d\d.*)$`) })

// splitNumericDate cuts a date such as 31/01/2026 14:30 before its year.
func splitNumericDate(cell string) (first, second int, rest string, ok bool) {
	if len(cell) < len("1/1/26") || cell[1] >= '0' && cell[2] >= '0' {
		return 0, 0, "", false
	}
	parts := numericDate().FindStringSubmatch(cell)
	if parts == nil {
		return 0, 0, "", false
	}
	first, _ = strconv.Atoi(parts[1]) // The pattern admits only digits.
	second, _ = strconv.Atoi(parts[2])
	return first, second, parts[3], true
}

// dateOrderOf returns the only order in which the cell can be read, or "".
func dateOrderOf(cell string) string {
	switch first, second, _, _ := splitNumericDate(cell); {
	case first > 12:
		return dayFirst
	case second > 12:
		return monthFirst
	default:
		return ""
	}
}

// timeLayouts are tried on a cell in upper case, with no commas, whose numeric date has become day/month/year.
var timeLayouts = sync.OnceValue(func() []string {
	layouts := []string{"2006-01", "2006/01", "Jan 2006", "January 2006", "20060102T150405Z0700", "20060102T150405", time.ANSIC, time.UnixDate, time.RubyDate}
	dates := []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2/1/2006", "2/1/06", "20060102", "2006年1月2日", "2-Jan-2006", "2-Jan-06", "2/Jan/2006",
		"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "Mon 2 Jan 2006", "Mon Jan 2 2006", "Monday January 2 2006", "Monday 2 January 2006",
	}
	for _, date := range dates {
		layouts = append(layouts, date)
		for _, clock := range []string{" 15:04:05", "T15:04:05", " 15:04", "T15:04", " 3:04:05 PM", " 3:04 PM", " 3:04PM"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT", " -0700 MST"} {
				layouts = append(layouts, date+clock+zone)
			}
		}
	}
	return layouts
})

// timeParser reads the usual spellings. It tries first those that have worked, since a column has few.
type timeParser struct {
	order string
	used  []string
}

func (p *timeParser) parse(cell string) (time.Time, bool) {
	const longest = 64
	if len(cell) > longest {
		return time.Time{}, false
	}
	if parsed, ok := parseEpoch(cell); ok {
		return parsed, true
	}
	if day, month, rest, numeric := splitNumericDate(cell); numeric {
		if p.order == monthFirst {
			day, month = month, day
		}
		cell = strconv.Itoa(day) + "/" + strconv.Itoa(month) + "/" + rest
	}
	cell = strings.ToUpper(strings.ReplaceAll(strings.ReplaceAll(cell, ", ", " "), "\u202f", " "))
	for _, layout := range p.used {
		if parsed, err := time.ParseInLocation(layout, cell, time.UTC); err == nil {
			return parsed, true
		}
	}
	for _, layout := range timeLayouts() {
		if parsed, err := time.ParseInLocation(layout, cell, time.UTC); err == nil {
			p.used = append(p.used, layout)
			return parsed, true
		}
	}
	return time.Time{}, false
}

// parseEpoch reads Unix time from 1973 to 2286, whose number of digits tells its unit.
func parseEpoch(cell string) (time.Time, bool) {
	whole, fraction, _ := strings.Cut(cell, ".")
	if len(whole) < 9 || strings.Trim(whole, "0123456789") != "" {
		return time.Time{}, false
	}
	count, err := strconv.ParseInt(whole, 10, 64)
	part, errPart := strconv.ParseFloat("0."+fraction, 64)
	if err != nil || errPart != nil {
		return time.Time{}, false
	}
	switch len(whole) {
	case 9, 10:
		return time.Unix(count, int64(part*1e9+0.5)).UTC(), true
	case 12, 13:
		return time.UnixMilli(count).UTC(), true
	case 15, 16:
		return time.UnixMicro(count).UTC(), true
	case 18, 19:
		return time.Unix(0, count).UTC(), true
	default:
		return time.Time{}, false
	}
}

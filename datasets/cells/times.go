package cells

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ncruces/go-strftime"
)

// The orders of day and month.
const (
	DayFirst   = "dmy"
	MonthFirst = "mdy"
)

const digits = "0123456789"

// IsDayCount reports whether a cell could be Excel's serial number of a day from 1954 to 2091.
func IsDayCount(cell string) bool {
	days, ok := parseFinite(strings.Replace(cell, ",", ".", 1))
	return ok && 20_000 <= days && days < 70_000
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

// DateOrderOf returns the only order in which the cell can be read, or "".
func DateOrderOf(cell string) string {
	switch first, second, _, _ := splitNumericDate(cell); {
	case first > 12:
		return DayFirst
	case second > 12:
		return MonthFirst
	default:
		return ""
	}
}

// NeedsDateOrder reports whether the cell's meaning depends on the order of day and month.
func NeedsDateOrder(cell string) bool {
	first, second, _, _ := splitNumericDate(cell)
	return first != second
}

// timeLayouts are tried on a cell in upper case, with no commas, whose numeric date has become day/month/year and
// whose zone has become an offset.
var timeLayouts = sync.OnceValue(func() []string {
	layouts := []string{
		"2006-01", "2006/01", "Jan 2006", "January 2006", "20060102T150405Z0700", "20060102T150405", "200601021504", "20060102150405",
		time.ANSIC, time.RubyDate, "Mon Jan _2 15:04:05 -0700 2006",
	}
	dates := []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2/1/2006", "2/1/06", "20060102", "2006年1月2日",
		"2-Jan-2006", "2-Jan-06", "2/Jan/2006", "2/Jan/06",
		"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006",
		"Mon 2 Jan 2006", "Mon Jan 2 2006", "Monday January 2 2006", "Monday 2 January 2006",
	}
	for _, date := range dates {
		layouts = append(layouts, date)
		for _, clock := range []string{" 15:04:05", "T15:04:05", " 15:04", "T15:04", " 3:04:05 PM", " 3:04 PM", " 3:04PM"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700"} {
				layouts = append(layouts, date+clock+zone)
			}
		}
	}
	return layouts
})

var (
	// zoneNames has the zones of RFC 5322, section 4.3, but for CST, which is also China's. Go's own parser would take
	// any name that it does not know for UTC.
	zoneNames = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer(" UTC+", " +", " UTC-", " -", " GMT+", " +", " GMT-", " -", " UTC", " +0000", " GMT", " +0000",
			" EST", " -0500", " EDT", " -0400", " CDT", " -0500", " MST", " -0700", " MDT", " -0600", " PST", " -0800", " PDT", " -0700")
	})
	// nameAfterOffset matches the needless end of "+0700 WIB" and "-0800 (Pacific Standard Time)".
	nameAfterOffset = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([+-]\d{4}) (?:[A-Z]{3,5}|\([^()]+\))$`) })
)

// withOffset writes a cell's zone as a number.
func withOffset(cell string) string {
	if last := len(cell) - 1; last > 0 && (cell[last] == ')' || cell[last] >= 'A') && strings.Contains(cell, " ") {
		cell = nameAfterOffset().ReplaceAllString(cell, "$1")
	}
	if strings.ContainsAny(cell, "UMSD") {
		cell = zoneNames().Replace(cell)
	}
	return cell
}

// ParseTimeAs reads a trimmed cell by a strptime format. A time with no zone is in UTC.
func ParseTimeAs(format, cell string) (time.Time, bool) {
	if strings.Contains(format, "%Z") {
		format, cell = strings.Replace(format, "%Z", "%z", 1), withOffset(cell)
	}
	format = strings.Replace(format, "%S.%f", "%S", 1) // Go takes a fraction of any length after the seconds.
	parsed, err := strftime.Parse(format, cell)
	if err != nil && strings.Contains(format, "%z") {
		parsed, err = strftime.Parse(strings.Replace(format, "%z", "%:z", 1), cell)
	}
	if err != nil && strings.Contains(format, "%p") {
		parsed, err = strftime.Parse(strings.Replace(format, "%p", "%P", 1), cell)
	}
	_, offset := parsed.Zone()
	return parsed.In(time.FixedZone("", offset)), err == nil
}

// IsTimeFormat reports whether ParseTimeAs could read a date by a format.
func IsTimeFormat(format string) bool {
	sample := time.Date(2026, 11, 22, 15, 44, 55, 0, time.UTC)
	parsed, ok := ParseTimeAs(format, strftime.Format(format, sample))
	return ok && parsed.Year() == sample.Year() && parsed.Month() == sample.Month()
}

// TimeParser reads the usual spellings. It tries first those that have worked, since a column has few.
type TimeParser struct {
	Order string // DayFirst if empty
	used  []string
}

// Parse reads a trimmed cell. A time with no zone is in UTC.
func (p *TimeParser) Parse(cell string) (time.Time, bool) {
	const longest = 80
	if len(cell) > longest {
		return time.Time{}, false
	}
	if parsed, ok := parseEpoch(cell); ok {
		return parsed, true
	}
	if day, month, rest, numeric := splitNumericDate(cell); numeric {
		if p.Order == MonthFirst {
			day, month = month, day
		}
		cell = strconv.Itoa(day) + "/" + strconv.Itoa(month) + "/" + rest
	}
	cell = withOffset(strings.ToUpper(strings.ReplaceAll(strings.ReplaceAll(cell, ", ", " "), "\u202f", " ")))
	for _, layout := range p.used {
		if parsed, ok := parseLayout(layout, cell); ok {
			return parsed, true
		}
	}
	for _, layout := range timeLayouts() {
		if parsed, ok := parseLayout(layout, cell); ok {
			p.used = append(p.used, layout)
			return parsed, true
		}
	}
	return time.Time{}, false
}

// parseLayout takes digits with nothing between them for a date only in the years 1900 to 2099. Any others, such as
// 310120261430, have their parts in another order.
func parseLayout(layout, cell string) (time.Time, bool) {
	parsed, err := time.ParseInLocation(layout, cell, time.UTC)
	return parsed, err == nil && (!strings.HasPrefix(layout, "20060102") || parsed.Year()/100 == 19 || parsed.Year()/100 == 20)
}

// parseEpoch reads Unix time, whose number of digits tells its unit. It leaves out the lengths that are more often
// something else: 12 digits are a date and a time run together, and 18 are Windows' ticks.
func parseEpoch(cell string) (time.Time, bool) {
	whole, fraction, _ := strings.Cut(cell, ".")
	if len(whole) < 9 || strings.Trim(whole, digits) != "" {
		return time.Time{}, false
	}
	count, err := strconv.ParseInt(whole, 10, 64)
	part, errPart := strconv.ParseFloat("0."+fraction, 64)
	if err != nil || errPart != nil {
		return time.Time{}, false
	}
	switch len(whole) {
	case 9, 10:
		return time.Unix(count, int64(part*1e9+0.5)).UTC(), !mayBeCompactTime(cell)
	case 13:
		return time.UnixMilli(count).UTC(), true
	case 16:
		return time.UnixMicro(count).UTC(), true
	case 19:
		return time.Unix(0, count).UTC(), true
	default:
		return time.Time{}, false
	}
}

// mayBeCompactTime is true of 2026013114 and 2601311430, which as Unix time would lie after 2033.
func mayBeCompactTime(cell string) bool {
	if cell[0] < '2' || len(cell) != len("2026013114") {
		return false
	}
	_, isHour := parseLayout("2006010215", cell)
	_, isMinute := parseLayout("0601021504", cell)
	return isHour || isMinute
}

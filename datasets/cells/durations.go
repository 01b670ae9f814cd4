package cells

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
)

// The time formats that settle a duration of two parts, such as 5:19.
const (
	MinutesAndSeconds = "%M:%S"
	HoursAndMinutes   = "%H:%M"
)

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

// DurationText spells a duration as 37:05:24, with a fraction of a second if it has one.
func DurationText(d time.Duration) string {
	if d < 0 && -d > 0 {
		return "-" + DurationText(-d)
	}
	text := fmt.Sprintf("%02d:%02d:%02d", d/time.Hour, d%time.Hour/time.Minute, d%time.Minute/time.Second)
	if fraction := d % time.Second; fraction > 0 {
		text += strings.TrimRight(fmt.Sprintf(".%09d", fraction), "0")
	}
	return text
}

// intervalText spells months apart, since they have no length in seconds.
func intervalText(interval arrow.MonthDayNanoInterval) string {
	text := DurationText(time.Duration(interval.Days)*day*time.Second + time.Duration(interval.Nanoseconds))
	if interval.Months != 0 {
		return fmt.Sprintf("%d months %s", interval.Months, text)
	}
	return text
}

var (
	// clockDuration matches 0:05:19, Python's "1 day, 2:03:04", pandas' "-1 days +23:59:00" and .NET's 1.02:03:04.
	clockDuration = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(-?\d+) days?,? |(\d+)\.)?([+-]?)(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?$`)
	})
	// isoDuration has no months or years, whose length varies.
	isoDuration = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(-?)P(?:(\d+)D)?(?:T(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?)?$`)
	})
	durationTerm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([a-zµ]+),? ?`) })
)

// ParseDuration reads a trimmed cell as seconds. format is MinutesAndSeconds, HoursAndMinutes or anything else; with
// neither of the two, 5:19 is not read.
func ParseDuration(cell, format string) (seconds float64, ok bool) {
	if parts := clockDuration().FindStringSubmatch(cell); parts != nil {
		seconds = hour*number(parts[4]) + minute*number(parts[5]) + number(parts[6])
		if parts[6] == "" && format == MinutesAndSeconds {
			seconds /= minute
		}
		if parts[3] == "-" {
			seconds = -seconds
		}
		ok = parts[6] != "" || parts[2] == "" && (format == MinutesAndSeconds || format == HoursAndMinutes)
		return day*number(parts[1]+parts[2]) + seconds, ok
	}
	if parts := isoDuration().FindStringSubmatch(cell); parts != nil {
		seconds = day*number(parts[2]) + hour*number(parts[3]) + minute*number(parts[4]) + number(parts[5])
		return number(parts[1]+"1") * seconds, strings.ContainsAny(cell, digits)
	}
	return parseTerms(cell)
}

// parseTerms reads 1h2m3s and "5 min 19 sec".
func parseTerms(cell string) (seconds float64, ok bool) {
	for rest := cell; rest != ""; {
		term := durationTerm().FindStringSubmatch(rest)
		if term == nil || secondsIn(term[2]) == 0 {
			return 0, false
		}
		seconds, rest = seconds+number(term[1])*secondsIn(term[2]), rest[len(term[0]):]
	}
	return seconds, cell != ""
}

func secondsIn(unit string) float64 {
	switch unit {
	case "w", "week", "weeks":
		return 7 * day
	case "d", "day", "days":
		return day
	case "h", "hr", "hrs", "hour", "hours":
		return hour
	case "m", "min", "mins", "minute", "minutes":
		return minute
	case "s", "sec", "secs", "second", "seconds":
		return 1
	case "ms", "millisecond", "milliseconds":
		return 1e-3
	case "us", "µs", "microsecond", "microseconds":
		return 1e-6
	case "ns", "nanosecond", "nanoseconds":
		return 1e-9
	}
	return 0
}

// number reads what a pattern has matched, and "" as 0.
func number(text string) float64 {
	value, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return value
}

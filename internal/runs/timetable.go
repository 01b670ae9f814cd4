package runs

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.temporal.io/sdk/client"
)

// Timetable says when a schedule fires: by Cron in Zone, or else at an interval.
type Timetable struct {
	Cron, Zone string
	Every      time.Duration
}

func (t Timetable) spec() client.ScheduleSpec {
	if t.Cron == "" {
		return client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: t.Every}}}
	}
	return client.ScheduleSpec{TimeZoneName: t.Zone, CronExpressions: eitherDay(t.Cron)}
}

// eitherDay returns the expressions that mean to Temporal what one means to cron. If neither the day nor the weekday
// starts with a star, cron fires when either matches, and Temporal only when both do.
func eitherDay(expression string) []string {
	bare, _, _ := strings.Cut(expression, "#")
	fields := strings.Fields(bare)
	day, count := 2, len(fields)
	if count > 0 && strings.Contains(fields[0], "TZ=") {
		day, count = day+1, count-1
	}
	if count == 7 { // The first field is the seconds.
		day++
	}
	weekday := day + 2
	if count < 5 || count > 7 || strings.HasPrefix(fields[day], "*") || strings.HasPrefix(fields[weekday], "*") {
		return []string{expression}
	}
	anyAt := func(at int) string { return strings.Join(slices.Replace(slices.Clone(fields), at, at+1, "*"), " ") }
	return []string{anyAt(weekday), anyAt(day)}
}

// describe puts into words the timetable that the server holds, which anyone may have edited there. The server does not keep the
// cron expression.
func describe(spec *client.ScheduleSpec) string {
	var parts []string
	if len(spec.Calendars) > 0 {
		parts = append(parts, describeCalendars(spec.Calendars)+" "+cmp.Or(spec.TimeZoneName, "UTC"))
	}
	for _, interval := range spec.Intervals {
		text := "every " + interval.Every.String()
		if interval.Offset != 0 {
			text += " offset by " + interval.Offset.String()
		}
		parts = append(parts, text)
	}
	text := cmp.Or(strings.Join(parts, " or "), "when triggered")
	if len(spec.Skip) > 0 {
		text += ", except " + describeCalendars(spec.Skip)
	}
	if !spec.StartAt.IsZero() {
		text += ", from " + spec.StartAt.Format(time.RFC3339)
	}
	if !spec.EndAt.IsZero() {
		text += ", until " + spec.EndAt.Format(time.RFC3339)
	}
	if spec.Jitter > 0 {
		text += ", up to " + spec.Jitter.String() + " late"
	}
	return text
}

func describeCalendars(calendars []client.ScheduleCalendarSpec) string {
	var texts []string
	for _, c := range calendars {
		day, weekday := cronField(c.DayOfMonth, 1, 31), cronField(c.DayOfWeek, 0, 6)
		fields := []string{cronField(c.Minute, 0, 59), cronField(c.Hour, 0, 23), day, cronField(c.Month, 1, 12), weekday}
		year := cmp.Or(cronField(c.Year, 0, 0), "*")
		if second := cronField(c.Second, 0, 59); second != "0" {
			fields = slices.Concat([]string{second}, fields, []string{year})
		} else if year != "*" {
			fields = append(fields, year)
		}
		text := strings.Join(fields, " ")
		if len(eitherDay(text)) > 1 {
			text += " (day and weekday)"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " or ")
}

func cronField(ranges []client.ScheduleRange, first, last int) string {
	var texts []string
	for _, r := range ranges {
		text := strconv.Itoa(r.Start)
		if r.Start <= first && r.End >= last && last > first {
			text = "*"
		} else if r.End > r.Start {
			text = fmt.Sprintf("%d-%d", r.Start, r.End)
		}
		if r.Step > 1 && r.End > r.Start {
			text += "/" + strconv.Itoa(r.Step)
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ",")
}

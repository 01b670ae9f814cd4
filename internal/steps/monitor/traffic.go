package monitor

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/predict"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/spikes"
)

// mostTags is far above any model's labels. It stops a column of free text from being taken for them.
const mostTags = 20_000

// bucket sums up some rows.
type bucket struct {
	rows             int
	confidence, auto spikes.Moments
	tags             map[int]int // by position in traffic.tags
}

func (b *bucket) merge(other bucket) {
	b.rows += other.rows
	b.confidence.Merge(other.confidence)
	b.auto.Merge(other.auto)
	for tag, rows := range other.tags {
		b.tags[tag] += rows
	}
}

// spotCheck is a row that was marked for a person to label.
type spotCheck struct {
	time               time.Time
	version, id, label string
	predicted          []string
}

// traffic is one model's predictions, hour by hour. Its memory follows the hours, tags and spot checks, not the rows.
type traffic struct {
	name     string
	tags     []string
	calendar spikes.Calendar
	hours    []bucket
	checks   []spotCheck
	notes    []string
}

// over adds up the given hours.
func (t *traffic) over(hours []int) bucket {
	sum := bucket{tags: map[int]int{}}
	for _, hour := range hours {
		sum.merge(t.hours[hour])
	}
	return sum
}

// span lists the hours from first up to but not including end.
func span(first, end int) []int {
	var hours []int
	for hour := max(first, 0); hour < end; hour++ {
		hours = append(hours, hour)
	}
	return hours
}

func (t *traffic) series(tag int) *spikes.Series {
	return t.calendar.NewSeries(steps.Pluck(t.hours, func(b bucket) int { return b.tags[tag] }))
}

// counter gathers rows in any order.
type counter struct {
	traffic
	spec      job.Monitor
	zone      *time.Location
	byHour    map[int64]*bucket // by the Unix time at which it begins
	positions map[string]int
}

func readTraffic(ctx context.Context, env steps.Env, spec job.Monitor) (*traffic, error) {
	zone, err := spec.Zone()
	if err != nil {
		return nil, err
	}
	table, err := openPredictions(ctx, spec)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	c := counter{traffic: traffic{name: spec.Name}, spec: spec, zone: zone, byHour: map[int64]*bucket{}, positions: map[string]int{}}
	var untimed datasets.RowNotes
	err = table.Each(func(batch *datasets.Batch) error {
		done, total := table.Progress()
		env.Host.Report(fitting.Status{Done: done, Total: total})
		return table.each(batch, func(i int, row prediction) error {
			if row.time.IsZero() {
				untimed.Add(spec.Data.String(), "left out for having no time", batch.Row(i))
				return nil
			}
			return c.add(row)
		})
	})
	if err != nil {
		return nil, err
	}
	if len(c.byHour) == 0 {
		return nil, usererr.New("%s has no row to watch", spec.Data).Then("check that the column %q is filled in, and that --name is a model in it", spec.Time)
	}
	c.notes = append(table.Notes(), untimed.Lines()...)
	c.layOut(time.Now())
	return &c.traffic, nil
}

func (c *counter) add(row prediction) error {
	if name, _, _ := strings.Cut(row.version, "@"); name != "" && name != c.name {
		switch {
		case c.spec.Name != "":
			return nil
		case c.name != "":
			return usererr.New("%s has predictions of several models, among them %.100q and %.100q", c.spec.Data, c.name, name).Then("choose one with --name")
		}
		c.name = strings.Clone(name)
	}
	_, offset := row.time.In(c.zone).Zone() // Some zones are off by half an hour.
	shift := time.Duration(offset) * time.Second
	begins := row.time.Add(shift).Truncate(time.Hour).Add(-shift).Unix()
	hour := c.byHour[begins]
	if hour == nil {
		hour = &bucket{tags: map[int]int{}}
		c.byHour[begins] = hour
	}
	hour.rows++
	if !math.IsNaN(row.confidence) {
		hour.confidence.Add(row.confidence)
	}
	switch row.decision {
	case predict.Auto:
		hour.auto.Add(1)
	case predict.Review:
		hour.auto.Add(0)
	}
	for i, label := range row.labels {
		position, known := c.positions[label]
		if !known {
			if position = len(c.tags); position == mostTags {
				return usererr.New("the column \"predicted\" of %s has more than %d labels", c.spec.Data, mostTags)
			}
			c.tags = append(c.tags, strings.Clone(label))
			c.positions[c.tags[position]] = position
		}
		hour.tags[position]++
		row.labels[i] = c.tags[position]
	}
	if row.spotCheck && row.decision != predict.Review {
		c.checks = append(c.checks, spotCheck{row.time, strings.Clone(row.version), strings.Clone(row.id), strings.Clone(row.label), row.labels})
	}
	return nil
}

// layOut puts the hours that matter in a row, ending with the newest.
func (c *counter) layOut(now time.Time) {
	const secondsInHour = 3600
	begins := slices.Sorted(maps.Keys(c.byHour))
	// One mistyped year would otherwise become "now", and push every real row out of sight.
	future, _ := slices.BinarySearch(begins, now.AddDate(0, 0, 1).Unix())
	if future > 0 && future < len(begins) && begins[future]-begins[future-1] > 24*secondsInHour {
		c.notes = append(c.notes, fmt.Sprintf("Rows dated %s or later are left out, as that is in the future.", time.Unix(begins[future], 0).In(c.zone).Format(time.DateOnly)))
		begins = begins[:future]
	}
	newest := begins[len(begins)-1]
	oldest, _ := slices.BinarySearch(begins, newest-int64(c.spec.Days+7*spikes.Weeks+1)*24*secondsInHour)
	begins = begins[oldest:]
	c.hours = make([]bucket, (newest-begins[0])/secondsInHour+1)
	for hour := range c.hours {
		c.hours[hour].tags = map[int]int{}
	}
	for _, at := range begins {
		c.hours[(at-begins[0])/secondsInHour].merge(*c.byHour[at])
	}
	c.calendar = spikes.NewCalendar(time.Unix(begins[0], 0).In(c.zone), len(c.hours))
}

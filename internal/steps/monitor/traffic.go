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
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/spikes"
)

// mostTags is far above any model's labels. It stops a column of free text from being taken for them.
const mostTags = 20_000

// Up to strayRows rows that follow a gap of strayGap are taken for wrong dates, and do not move "now".
const strayRows, strayGap = 5, 3 * time.Hour

// sums sums up some rows.
type sums struct {
	rows             int
	confidence, auto spikes.Moments
}

// add counts a share of other's rows. A negative share takes them away.
func (s *sums) add(other sums, share float64) {
	s.rows += int(math.Round(share * float64(other.rows)))
	s.confidence.Merge(other.confidence.Times(share))
	s.auto.Merge(other.auto.Times(share))
}

// bucket sums up some rows, and those of each tag.
type bucket struct {
	sums
	tags     map[int]sums // by position in traffic.tags
	versions map[string]bool
}

func newBucket() bucket { return bucket{tags: map[int]sums{}, versions: map[string]bool{}} }

func (b *bucket) addTag(tag int, rows sums, share float64) {
	own := b.tags[tag]
	own.add(rows, share)
	b.tags[tag] = own
}

func (b *bucket) merge(other bucket) {
	b.add(other.sums, 1)
	for tag, rows := range other.tags {
		b.addTag(tag, rows, 1)
	}
	maps.Copy(b.versions, other.versions)
}

// spotCheck is a row that was marked for a person to label.
type spotCheck struct {
	time               time.Time
	version, id, label string
	predicted          []string
	confidence         float64 // NaN if unknown
	text               string  // a key that the repeats of a text share; "" if unknown
}

// traffic is one model's predictions, hour by hour. Its memory follows the hours, tags and spot checks, not the rows.
type traffic struct {
	name     string
	tags     []string
	calendar spikes.Calendar
	hours    []bucket
	totals   *spikes.Series
	checks   []spotCheck
	notes    []string
	versions versions
}

// over adds up the given hours.
func (t *traffic) over(hours []int) bucket {
	sum := newBucket()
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
	return t.totals.Part(steps.Pluck(t.hours, func(b bucket) int { return b.tags[tag].rows }))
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
	c := counter{traffic: traffic{name: spec.Name, versions: versions{}}, spec: spec, zone: zone, byHour: map[int64]*bucket{},
		positions: map[string]int{}}
	var untimed datasets.RowNotes
	err = table.Each(func(batch *datasets.Batch) error {
		done, total := table.Progress()
		env.Host.Report(fitting.Status{Done: done, Total: total})
		return table.each(batch, func(i int, row prediction) error {
			if row.time.IsZero() {
				untimed.Add(spec.Data.String(), "left out for having no time", batch.Row(i))
				return nil
			}
			return c.add(ctx, env, row)
		})
	})
	if err != nil {
		return nil, err
	}
	if len(c.byHour) == 0 {
		return nil, usererr.New("%s has no row to watch", spec.Data).
			Then("check that the column %q is filled in, and that --name is a model in it", spec.Time)
	}
	c.notes = append(table.Notes(), untimed.Lines()...)
	c.layOut(time.Now())
	return &c.traffic, nil
}

func (c *counter) add(ctx context.Context, env steps.Env, row prediction) error {
	if name, _, _ := strings.Cut(row.Version, "@"); name != "" && name != c.name {
		switch {
		case c.spec.Name != "":
			return nil
		case c.name != "":
			return usererr.New("%s has predictions of several models, among them %.100q and %.100q", c.spec.Data, c.name, name).
				Then("choose one with --name")
		}
		c.name = strings.Clone(name)
	}
	_, offset := row.time.In(c.zone).Zone() // Some zones are off by half an hour.
	shift := time.Duration(offset) * time.Second
	begins := row.time.Add(shift).Truncate(time.Hour).Add(-shift).Unix()
	hour := c.byHour[begins]
	if hour == nil {
		hour = new(newBucket())
		c.byHour[begins] = hour
	}
	if !hour.versions[row.Version] {
		hour.versions[strings.Clone(row.Version)] = true
	}
	one := sums{rows: 1}
	if !math.IsNaN(row.Confidence) {
		one.confidence.Add(row.Confidence)
	}
	switch row.Decision {
	case scoring.Auto:
		one.auto.Add(1)
	case scoring.Review:
		one.auto.Add(0)
	}
	hour.add(one, 1)
	var model *known
	if !isOneLabel(row.Predicted) {
		var err error
		if model, err = c.versions.find(ctx, env, row.Version); err != nil {
			return err
		}
	}
	labels := model.split(row.Predicted)
	for i, label := range labels {
		position, known := c.positions[label]
		if !known {
			if position = len(c.tags); position == mostTags {
				return usererr.New("the column \"predicted\" of %s has more than %d labels", c.spec.Data, mostTags)
			}
			c.tags = append(c.tags, strings.Clone(label))
			c.positions[c.tags[position]] = position
		}
		hour.addTag(position, one, 1)
		labels[i] = c.tags[position]
	}
	if row.SpotCheck && row.Decision != scoring.Review {
		check := spotCheck{row.time, strings.Clone(row.Version), strings.Clone(row.id), strings.Clone(row.label), labels,
			row.Confidence, ""}
		if text := strings.TrimSpace(row.text); text != "" {
			check.text = store.Digest(text)
		}
		c.checks = append(c.checks, check)
	}
	return nil
}

const secondsInHour = 3600

// withoutWrongDates leaves out the last rows if they are set apart from the others, and are few or in the future.
// One mistyped date would otherwise become "now", and push every real row out of sight.
func (c *counter) withoutWrongDates(begins []int64, now time.Time) []int64 {
	const day, fewerBy = 24 * secondsInHour, 20
	after := make([]int, len(begins)+1) // the rows from each hour on
	for i, at := range slices.Backward(begins) {
		after[i] = after[i+1] + c.byHour[at].rows
	}
	for i := 1; i < len(begins); i++ {
		gap, ahead := begins[i]-begins[i-1], begins[i]-now.Unix()
		dayBefore, _ := slices.BinarySearch(begins, begins[i-1]-day+1)
		few := (after[i] <= strayRows || ahead > 0) && fewerBy*after[i] <= after[dayBefore]-after[i]
		if few && gap >= int64(strayGap.Seconds()) || gap > day && ahead > day && begins[i-1] < now.Unix()+day {
			c.notes = append(c.notes, fmt.Sprintf("Rows left out as their time may be wrong: %s, from %s on, %s hours after all the "+
				"others.",
				report.Count(after[i]), time.Unix(begins[i], 0).In(c.zone).Format("2 Jan 2006 15:04"), report.Count(gap/secondsInHour)))
			return begins[:i]
		}
	}
	return begins
}

// layOut arranges the hours that are needed in order, ending with the newest.
func (c *counter) layOut(now time.Time) {
	begins := c.withoutWrongDates(slices.Sorted(maps.Keys(c.byHour)), now)
	newest := begins[len(begins)-1]
	oldest, _ := slices.BinarySearch(begins, newest-int64(c.spec.Days+7*spikes.Weeks+1)*24*secondsInHour)
	begins = begins[oldest:]
	c.hours = make([]bucket, (newest-begins[0])/secondsInHour+1)
	for hour := range c.hours {
		c.hours[hour] = newBucket()
	}
	for _, at := range begins {
		c.hours[(at-begins[0])/secondsInHour].merge(*c.byHour[at])
	}
	c.calendar = spikes.NewCalendar(time.Unix(begins[0], 0).In(c.zone), len(c.hours))
	c.totals = c.calendar.NewSeries(steps.Pluck(c.hours, func(b bucket) int { return b.rows }))
}

package monitor

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/models/spikes"
)

const hourLayout = "Mon 2 Jan 15:04"

// Spike is a run of hours in which a tag was far above its usual level.
type Spike struct {
	Tag     string    `json:"tag"`
	From    time.Time `json:"from"`
	To      time.Time `json:"to"`
	Noticed time.Time `json:"noticed"` // the end of the first hour whose count gave it away
	Rows    int       `json:"rows"`
	Usual   float64   `json:"usual"`
	// Reviewed says that far more of its rows went to review than of the tag's others, as those of a new topic do.
	Reviewed bool `json:"reviewed,omitempty"`
}

// longestSpike is the most hours that a rise can last, up to now, before it is a new level and so counts as drift.
const longestSpike = 48

// surplus holds, by hour and tag, the rows that a spike added.
type surplus map[int]map[int]float64

// findSpikes returns the spikes that end after the hour from, the newest first. It also returns the rows that all spikes added,
// including earlier ones, so that the test for drift can leave them out.
func (t *traffic) findSpikes(from int, config spikes.Config) ([]Spike, surplus) {
	found, added := []Spike{}, surplus{}
	for tag, name := range t.tags {
		series := t.series(tag)
		own := series.Spikes(0, len(t.tags), config)
		for _, s := range own {
			if at := t.calendar.Time; s.Last >= from {
				found = append(found, Spike{
					Tag: name, From: at(s.First), To: at(s.Last + 1), Noticed: at(s.Noticed + 1),
					Rows: s.Rows, Usual: math.Round(10*s.Usual) / 10, Reviewed: t.isReviewed(tag, s.First, s.Last),
				})
			}
		}
		own = slices.DeleteFunc(own, func(s spikes.Spike) bool { return s.Last-s.First >= longestSpike && s.Last >= len(t.hours)-24 })
		for hour, rows := range series.Surplus(own, config) {
			if added[hour] == nil {
				added[hour] = map[int]float64{}
			}
			added[hour][tag] = rows
		}
	}
	slices.SortFunc(found, func(a, b Spike) int {
		return cmp.Or(b.To.Compare(a.To), cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.Tag, b.Tag))
	})
	return found, added
}

// isReviewed reports whether a tag's rows went to review far more often from the hour first to last than before.
func (t *traffic) isReviewed(tag, first, last int) bool {
	const leastFall = 0.15 // of the automatic share
	var during, before spikes.Moments
	for hour, rows := range t.hours[:last+1] {
		if hour < first {
			before.Merge(rows.tags[tag].auto)
		} else {
			during.Merge(rows.tags[tag].auto)
		}
	}
	return during.Count > 0 && before.Count > 0 && before.Mean()-during.Mean() >= leastFall && spikes.MeanChange(during, before).Sure
}

// without returns the traffic as it would have been with no spikes. It takes from an hour no more rows than the hour has
// beyond its usual total: a tag that rose as others fell is a change in the mix.
func (t *traffic) without(added surplus) *traffic {
	calm := *t
	calm.hours = slices.Clone(t.hours)
	for hour, tags := range added {
		level, _ := t.totals.Level(hour)
		beyond, all := max(float64(t.hours[hour].rows)-level, 0), 0.0
		for _, rows := range tags {
			all += rows
		}
		calm.hours[hour] = t.over([]int{hour})
		for tag, rows := range tags {
			if own := t.hours[hour].tags[tag]; rows > 0 {
				calm.hours[hour].addTag(tag, own, -min(rows, beyond)/float64(own.rows))
				calm.hours[hour].add(own, -rows*min(beyond/all, 1)/float64(own.rows))
			}
		}
	}
	return &calm
}

// findFall alerts if the newest hours have far fewer rows than usual.
func (t *traffic) findFall(spec job.Monitor) []Alert {
	fall, found := t.totals.Fall(spec.RecentHours, cmp.Or(spec.Drift.Volume, job.DefaultVolumeFall))
	if !found {
		return nil
	}
	from := t.calendar.Time(fall.First)
	return []Alert{{Kind: job.Volume, From: from, To: t.calendar.Time(len(t.hours)), Text: fmt.Sprintf(
		"Traffic has fallen by %.0f%%: there have been %s rows since %s, where about %s are usual.",
		math.Floor(100*(1-float64(fall.Rows)/fall.Usual)), report.Count(fall.Rows), from.Format(hourLayout+" MST"),
		report.Count(int(fall.Usual)))}}
}

func (s Spike) alert() Alert {
	alert := Alert{Kind: job.Spike, Subject: s.Tag, From: s.From, To: s.To, Text: fmt.Sprintf(
		"%s has had %s rows from %s to %s, where about %.0f are usual.",
		s.Tag, report.Count(s.Rows), s.From.Format(hourLayout), s.To.Format(hourLayout+" MST"), s.Usual)}
	if s.Reviewed {
		alert.Text += " " + discoverAdvice
	}
	return alert
}

// Drift compares the recent hours with the same hours of earlier weeks, or in the first week with all earlier hours.
type Drift struct {
	Rows       int      `json:"rows"`
	UsualRows  int      `json:"usual_rows"`
	LabelMix   float64  `json:"label_mix"` // the share of labels that would have to move to give the usual mix
	Confidence *Compare `json:"confidence,omitempty"`
	AutoShare  *Compare `json:"auto_share,omitempty"`
}

// Compare is a figure beside its usual value.
type Compare struct {
	Recent float64 `json:"recent"`
	Usual  float64 `json:"usual"`
}

// periods is the rows that drift compares.
type periods struct{ recent, usual bucket }

func (t *traffic) periods(recentHours int) periods {
	first := len(t.hours) - recentHours
	recent, usual := span(first, len(t.hours)), span(0, first)
	if first > 0 && len(t.calendar.Earlier(first, 1)) > 0 {
		usual = nil
		for _, hour := range recent {
			usual = append(usual, t.calendar.Earlier(hour, 1)...)
		}
	}
	return periods{t.over(recent), t.over(usual)}
}

// share is a tag's part of the rows.
type share struct {
	tag string
	Compare
}

// shares returns the tags, those that moved most first.
func (t *traffic) shares(p periods) []share {
	var shares []share
	for tag, name := range t.tags {
		if recent, usual := p.recent.tags[tag].rows, p.usual.tags[tag].rows; recent+usual > 0 {
			shares = append(shares, share{name, Compare{float64(recent) / float64(max(p.recent.rows, 1)),
				float64(usual) / float64(max(p.usual.rows, 1))}})
		}
	}
	slices.SortFunc(shares, func(a, b share) int {
		return cmp.Or(cmp.Compare(math.Abs(b.Recent-b.Usual), math.Abs(a.Recent-a.Usual)), cmp.Compare(a.tag, b.tag))
	})
	return shares
}

// findDrift alerts to the changes that are both large enough and beyond chance.
func (t *traffic) findDrift(spec job.Monitor) (drift Drift, alerts []Alert) {
	p := t.periods(spec.RecentHours)
	drift.Rows, drift.UsualRows = p.recent.rows, p.usual.rows
	alert := func(kind job.AlertKind, format string, args ...any) {
		from, to := t.calendar.Time(len(t.hours)-spec.RecentHours), t.calendar.Time(len(t.hours))
		text := fmt.Sprintf("In the last %d hours, ", spec.RecentHours) + fmt.Sprintf(format, args...)
		alerts = append(alerts, Alert{Kind: kind, From: from, To: to, Text: text})
	}
	recent, usual := make([]int, len(t.tags)), make([]int, len(t.tags))
	for tag := range t.tags {
		recent[tag], usual[tag] = p.recent.tags[tag].rows, p.usual.tags[tag].rows
	}
	mix := spikes.MixChange(recent, usual)
	if drift.LabelMix = mix.Size; mix.Sure && mix.Size >= spec.Drift.LabelMix {
		most := t.shares(p)[0]
		alert(job.LabelMix, "the mix of labels has moved by %s; most of all, %s is %s of the rows, and usually %s.",
			report.Percent(mix.Size), most.tag, report.Percent(most.Recent), report.Percent(most.Usual))
	}
	compare := func(kind job.AlertKind, what string, recent, usual spikes.Moments, least float64) *Compare {
		if recent.Count == 0 || usual.Count == 0 {
			return nil
		}
		if change := spikes.MeanChange(recent, usual); change.Sure && math.Abs(change.Size) >= least {
			alert(kind, "%s is %s, and usually %s.", what, report.Percent(recent.Mean()), report.Percent(usual.Mean()))
			if kind == job.AutoShare && recent.Mean() < usual.Mean() {
				alerts[len(alerts)-1].Text += " " + discoverAdvice
			}
		}
		return &Compare{recent.Mean(), usual.Mean()}
	}
	drift.Confidence = compare(job.Confidence, "the mean confidence", p.recent.confidence, p.usual.confidence, spec.Drift.Confidence)
	drift.AutoShare = compare(job.AutoShare, "the automatic share", p.recent.auto, p.usual.auto, spec.Drift.AutoShare)
	return drift, alerts
}

// discoverAdvice ends an alert about a rise in reviews.
const discoverAdvice = "More rows go to review, perhaps for a new topic. " +
	"To see, run: sluice discover RECENT_ROWS --model MODEL --out topics.csv"

package spikes

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/generate"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
)

const week = 7 * 24

func TestSimulatedTraffic(t *testing.T) {
	for _, c := range []struct {
		noise       float64
		weeks       int // of history
		leastCaught float64
	}{{0, 4, 0.99}, {0.15, 4, 0.95}, {0, 1, 0.8}, {0.3, 4, 0.5}} {
		const months = 8
		var alarms, bursts, caught int
		for seed := range uint64(months) {
			traffic := generate.Traffic{Days: 7*c.weeks + 30, Seed: seed, Busiest: 100, Noise: c.noise}
			counts, random := traffic.Counts(), rand.New(rand.NewPCG(seed, 0))
			calendar := NewCalendar(generate.TrafficStart(), len(counts[0]))
			for _, series := range counts {
				alarms += len(calendar.NewSeries(series).Spikes(c.weeks*week, len(counts), Default()))
			}
			// The hardest case that is promised: a tag with barely 20 rows an hour triples.
			for planted := 0; planted < 50; {
				tag, hour := random.IntN(len(counts)), c.weeks*week+2+random.IntN(week-4)
				if rate := min(traffic.Rate(tag, hour), traffic.Rate(tag, hour+1)); rate < 20 || rate > 25 {
					continue
				}
				series := slices.Clone(counts[tag][:hour+2])
				series[hour] = traffic.Draw(3*traffic.Rate(tag, hour), random)
				series[hour+1] = traffic.Draw(3*traffic.Rate(tag, hour+1), random)
				caught += len(NewCalendar(generate.TrafficStart(), len(series)).NewSeries(series).Spikes(hour, len(counts), Default()))
				planted, bursts = planted+1, bursts+1
			}
		}
		t.Logf("noise %.2f, %d weeks: %d false alarms in %d months; %d of %d triplings caught within two hours",
			c.noise, c.weeks, alarms, months, caught, bursts)
		if alarms > months || float64(caught) < c.leastCaught*float64(bursts) {
			t.Error("too many false alarms, or too few triplings caught")
		}
	}
}

func TestAnOutageInTheOnlyEarlierWeekGivesNoSpikesAndNormalTrafficNoFalls(t *testing.T) {
	const runs = 100
	var alarms, falls int
	for seed := range uint64(runs) {
		counts, random := generate.Traffic{Days: 14, Seed: seed, Busiest: 100, Noise: 0.1}.Counts(), rand.New(rand.NewPCG(seed, 0))
		first, hours, totals := random.IntN(week-24), 1+random.IntN(24), make([]int, 2*week)
		for _, series := range counts {
			clear(series[first:][:hours])
			for hour, count := range series {
				totals[hour] += count
			}
		}
		all := NewCalendar(generate.TrafficStart(), len(totals)).NewSeries(totals)
		for _, series := range counts {
			alarms += len(all.Part(series).Spikes(0, len(counts), Default()))
		}
		for end := week; end < 2*week; end += 7 {
			if _, found := NewCalendar(generate.TrafficStart(), end).NewSeries(totals[:end]).Fall(24, 0.7); found && end > first+hours+24 {
				falls++
			}
		}
	}
	// One alarm in a month is allowed, and each run has a week.
	if t.Logf("%d false spikes and %d false falls in %d weeks", alarms, falls, runs); alarms > runs/4 || falls > 0 {
		t.Fail()
	}
}

func steady(hours, level int) []int { return slices.Repeat([]int{level}, hours) }

func spikesOf(start time.Time, counts []int) []Spike {
	return NewCalendar(start, len(counts)).NewSeries(counts).Spikes(0, 19, Default())
}

func TestPastSpikesAndOutagesDoNotSetTheUsualLevel(t *testing.T) {
	counts := steady(5*week, 30)
	copy(counts[week+10:], steady(20, 0))
	copy(counts[3*week+12:], steady(3, 90))
	copy(counts[4*week+12:], steady(3, 90))
	want := []Spike{{3*week + 12, 3*week + 14, 3*week + 12, 270, 90}, {4*week + 12, 4*week + 14, 4*week + 12, 270, 90}}
	if got := spikesOf(generate.TrafficStart(), counts); !slices.Equal(got, want) {
		t.Errorf("got %v; want %v", got, want)
	}
}

func TestAWeeklyRushIsUsualAcrossAChangeOfTheClocks(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	start, counts := time.Date(2026, time.March, 2, 0, 0, 0, 0, zone), steady(6*week, 20)
	for hour := range counts {
		if at := start.Add(time.Duration(hour) * time.Hour); at.Weekday() == time.Monday && at.Hour() == 9 {
			counts[hour] = 200
		}
	}
	if local, utc := spikesOf(start, counts), spikesOf(start.UTC(), counts); len(local) > 0 || len(utc) == 0 {
		t.Errorf("got %v in local time, and %v in UTC; want spikes only in UTC", local, utc)
	}
}

// An alert that was posted must not vanish when more hours arrive.
func TestLaterHoursDoNotChangeWhenASpikeWasNoticed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		counts := steady(week+72, rapid.IntRange(0, 40).Draw(t, "level"))
		for hour, count := range rapid.MapOf(rapid.IntRange(0, len(counts)-1), rapid.IntRange(0, 1e6)).Draw(t, "changes") {
			counts[hour] = count
		}
		early := spikesOf(generate.TrafficStart(), counts[:rapid.IntRange(1, len(counts)).Draw(t, "cut")])
		all := spikesOf(generate.TrafficStart(), counts)
		for i, spike := range early {
			isMalformed := spike.First > spike.Last || math.IsNaN(spike.Usual)
			if i >= len(all) || all[i].Noticed != spike.Noticed || all[i].First != spike.First || isMalformed {
				t.Fatalf("%v became %v", early, all)
			}
		}
	})
}

func TestChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func(rows int, skew float64) (mix []int, values Moments) {
		mix = make([]int, 77)
		for range rows {
			value := math.Pow(random.Float64(), skew)
			mix[int(value*77)]++
			values.Add(value)
		}
		return mix, values
	}
	for range 200 {
		recentMix, recent := draw(300, 2)
		usualMix, usual := draw(1200, 2)
		if MixChange(recentMix, usualMix).Sure || MeanChange(recent, usual).Sure {
			t.Fatal("chance passes for a change")
		}
	}
	recentMix, recent := draw(1000, 1)
	usualMix, usual := draw(4000, 2)
	mix, mean := MixChange(recentMix, usualMix), MeanChange(recent, usual)
	if !mix.Sure || math.Abs(mix.Size-0.25) > 0.05 || !mean.Sure || math.Abs(mean.Size-1.0/6) > 0.03 {
		t.Errorf("got %+v and %+v; want sure changes of 1/4 and 1/6", mix, mean)
	}
}

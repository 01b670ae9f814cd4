package generate

import (
	"encoding/csv"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"gonum.org/v1/gonum/stat/distuv"
)

// Traffic describes generated predictions with a daily and weekly rhythm, under 19 tags.
type Traffic struct {
	Days int
	Seed uint64
	// Busiest is the mean rows an hour of the first tag. Each later one has a fifth fewer.
	Busiest float64
	// Noise is the relative spread of each hour's rate, beyond that of counting.
	Noise float64
	// Burst multiplies the rate of one tag for some hours.
	Burst Burst
	// Worse is how many hours before the end the model becomes less sure, and less often right.
	Worse int
}

// Burst is a rise in one tag.
type Burst struct {
	Tag, First, Hours int
	Times             float64
}

// TrafficStart is when generated traffic begins: a Monday.
func TrafficStart() time.Time { return time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC) }

// TrafficTags returns the tags, the busiest first.
func TrafficTags() []string {
	return []string{
		"order_status", "refund", "late_delivery", "password", "invoice", "damaged_item", "change_address", "cancel_order", "double_charge",
		"wrong_item", "voucher", "app_crash", "close_account", "warranty", "praise", "stock", "fraud", "privacy", "press",
	}
}

// Rate returns a tag's usual rows in an hour. Tags peak at different times of day, and half are quieter at weekends.
func (t Traffic) Rate(tag, hour int) float64 {
	rate := t.Busiest * math.Pow(0.8, float64(tag)) * (1 + 0.8*math.Cos(2*math.Pi*float64(hour%24-11-tag%7)/24))
	weekdays := [2][7]float64{{1.4, 1.2, 1.1, 1.1, 1.1, 0.6, 0.5}, {1, 0.9, 0.9, 0.9, 1, 1.2, 1.1}}
	return rate * weekdays[tag%2][hour/24%7]
}

// Draw returns an hour's rows at a given rate.
func (t Traffic) Draw(rate float64, source rand.Source) int {
	if t.Noise > 0 {
		shape := 1 / (t.Noise * t.Noise)
		rate *= distuv.Gamma{Alpha: shape, Beta: shape, Src: source}.Rand()
	}
	return int(distuv.Poisson{Lambda: rate, Src: source}.Rand())
}

// Counts returns the rows of each tag in each hour.
func (t Traffic) Counts() [][]int {
	source := rand.NewPCG(t.Seed, 3)
	counts := make([][]int, len(TrafficTags()))
	for tag := range counts {
		for hour := range 24 * t.Days {
			rate := t.Rate(tag, hour)
			if burst := t.Burst; tag == burst.Tag && hour >= burst.First && hour < burst.First+burst.Hours {
				rate *= burst.Times
			}
			counts[tag] = append(counts[tag], t.Draw(rate, source))
		}
	}
	return counts
}

// WriteCSV writes the columns of a prediction log, and in label a person's answer on each spot check.
func (t Traffic) WriteCSV(w io.Writer) error {
	random, tags, counts := rand.New(rand.NewPCG(t.Seed, 4)), TrafficTags(), t.Counts()
	table := [][]string{{"time", "id", "model", "predicted", "confidence", "decision", "spot_check", "label"}}
	for hour := range 24 * t.Days {
		doubt, wrong := 0.08, 0.02
		if hour >= 24*t.Days-t.Worse {
			doubt, wrong = 0.2, 0.25
		}
		for tag, name := range tags {
			for range counts[tag][hour] {
				when := TrafficStart().Add(time.Duration(hour)*time.Hour + time.Duration(random.IntN(3600))*time.Second)
				confidence, decision, label := math.Exp(-doubt*random.ExpFloat64()), "review", ""
				if confidence > 0.85 {
					decision = "auto"
				}
				if decision == "auto" && random.IntN(50) == 0 {
					if label = name; random.Float64() < wrong {
						label = tags[(tag+1)%len(tags)]
					}
				}
				table = append(table, []string{
					when.Format(time.DateTime), "T" + strconv.Itoa(len(table)), "generated@1", name,
					strconv.FormatFloat(confidence, 'f', 3, 64), decision, strconv.FormatBool(label != ""), label,
				})
			}
		}
	}
	return csv.NewWriter(w).WriteAll(table)
}

package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/geojson"

	"github.com/sluiceml/sluice/internal/generate/pickups"
	steps "github.com/sluiceml/sluice/internal/steps/gates"
	"github.com/sluiceml/sluice/models/gates"
)

// gatesCity clusters 200,000 real pickups as one place. The peer reports its fit alone, so both are also timed whole.
func gatesCity(b *bench) {
	city := b.data("geo/nyc_200k.csv")
	whole := func(path string) measured {
		return fastest(3, func() measured {
			b.freshHome()
			return b.sluice("gates", path, "--lat", "lat", "--lon", "lon", "--out", b.temp("gates.geojson"))
		})
	}
	ours, theirs := whole(city), b.peer("cluster.py", city, "--only", "dbscan")
	fit := decode[struct {
		DBSCAN struct {
			Seconds float64 `json:"cpu_seconds"`
		} `json:"dbscan"`
	}](b, theirs)
	b.seconds("gates, 200,000 pickups: clustering on one thread, against DBSCAN's fit", b.clusteringSeconds(city), fit.DBSCAN.Seconds)
	b.seconds("gates, 200,000 pickups: whole command", ours.wall, theirs.wall)

	var identical, distinct strings.Builder
	for i := range 100_000 {
		fmt.Fprintln(&identical, "40.75000,-73.99000")
		fmt.Fprintf(&distinct, "%.5f,%.5f\n", 40.75+float64(i/300)*1e-5, -73.99+float64(i%300)*1e-5)
	}
	b.must(os.WriteFile(b.temp("identical.csv"), []byte("lat,lon\n"+identical.String()), 0o600))
	b.must(os.WriteFile(b.temp("distinct.csv"), []byte("lat,lon\n"+distinct.String()), 0o600))
	b.alone("gates, 100,000 points: identical, distinct", "%.2f s, %.2f s",
		whole(b.temp("identical.csv")).wall, whole(b.temp("distinct.csv")).wall)
}

func (b *bench) clusteringSeconds(path string) float64 {
	table, err := os.ReadFile(path)
	b.must(err)
	var pins []gates.Pin
	for _, line := range strings.Fields(string(table))[1:] {
		var lat, lon float64
		_, err := fmt.Sscanf(line, "%f,%f", &lat, &lon)
		b.must(err)
		if pin, valid := gates.PinAt(lat, lon); valid {
			pins = append(pins, pin)
		}
	}
	return fastest(3, func() measured {
		start, collector := time.Now(), gates.NewCollector(gates.DefaultRules(), nil)
		for _, pin := range pins {
			collector.Add(gates.Record{Pin: pin})
		}
		_, places := collector.Finish(nil)
		gates.Cluster(places[0].Services[0], gates.DefaultRules())
		return measured{wall: time.Since(start).Seconds()}
	}).wall
}

// generatedGates finds and names the gates of generated bookings, a thousand at each place.
func (b *bench) generatedGates(places int, languages ...pickups.Language) (measured, pickups.Quality) {
	bookings, out := b.temp("bookings.csv"), b.temp("gates.geojson")
	truth, err := pickups.WriteCSV(bookings, pickups.Options{Seed: 100, Places: places, Bookings: 1000, Languages: languages})
	b.must(err)
	b.freshHome()
	run := b.sluice("gates", bookings, "--lat", "lat", "--lon", "lon", "--place", "place",
		"--service", "service", "--note", "note", "--out", out)
	written, err := os.ReadFile(out)
	b.must(err)
	var published []pickups.Published
	for _, feature := range decode[geojson.FeatureCollectionOf[steps.Properties]](b, measured{stdout: written}).Features {
		if gate, at := feature.Properties, feature.Geometry.(orb.Point); gate.Published {
			centre, _ := gates.PinAt(at.Lat(), at.Lon())
			published = append(published, pickups.Published{Place: gate.Place, Service: gate.Service, Name: gate.Name, Centre: centre})
		}
	}
	return run, pickups.Score(truth, published, languages)
}

func gatesMillion(b *bench) {
	for _, places := range []int{100, 1000} {
		run, _ := b.generatedGates(places, pickups.English, pickups.Spanish, pickups.Chinese)
		b.alone(fmt.Sprintf("gates with names, %d places of 1,000 bookings", places), "%.1f s, %.0f MiB", run.wall, run.peakMiB)
	}
}

func gatesQuality(b *bench) {
	for i, language := range []pickups.Language{pickups.English, pickups.Spanish, pickups.Chinese} {
		_, quality := b.generatedGates(100, language)
		name := []string{"English", "Spanish", "Chinese"}[i]
		b.alone("gates on generated bookings, "+name, "F1 %.3f, names %.3f", quality.F1, quality.NameAccuracy)
	}
}

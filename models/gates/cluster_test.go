package gates_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/generate/pickups"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/models/gates"
)

func TestGatesThatDifferAHundredfold(t *testing.T) {
	m := newMall()
	m.crowd(4000, 0, 0, 5)
	m.crowd(400, 25, 0, 4)
	m.crowd(40, -70, 40, 6)
	m.crowd(300, 0, 0, 250)
	m.wantGates(t, pinAt(0, 0), pinAt(25, 0), pinAt(-70, 40))
}

func TestAKerbIsOneGate(t *testing.T) {
	m := newMall()
	for metres := -40.0; metres <= 40; metres++ {
		m.crowd(12, metres, metres/2, 3)
	}
	m.wantGates(t, pinAt(0, 0))
	if got := m.published(t)[0].Bookings; got < len(m.records)*95/100 {
		t.Errorf("the kerb holds %d of %d bookings", got, len(m.records))
	}
}

func TestNotesRevealAGateOnTheFlankOfAnother(t *testing.T) {
	m := newMall()
	m.crowd(900, 0, 0, 14, "main doors", "", "cheers")
	m.crowd(120, 27, 0, 9, "pharmacy", "", "cheers")
	m.wantNames(t, "Main Doors", "Pharmacy")
}

func TestScatterIsNoGate(t *testing.T) {
	for _, count := range []int{60, 600, 6000} {
		m := newMall()
		for range count {
			m.crowd(1, 400*m.Float64(), 400*m.Float64(), 0)
		}
		m.wantGates(t)
	}
}

func TestDefaultPinIsNoGate(t *testing.T) {
	for _, wobble := range []float64{0, 0.3} {
		for _, riders := range []bool{false, true} {
			m := newMall()
			m.rules.Riders = riders
			m.crowd(200, 60, 0, 6, "fountain", "", "fountain please")
			for i := range 500 {
				m.crowd(1, 0, 0, wobble, fmt.Sprint("bus stop ", i))
			}
			m.wantGates(t, pinAt(60, 0))
		}
	}
}

func TestAHomeIsNeverShown(t *testing.T) {
	for name, c := range map[string]struct {
		riders bool
		spread float64
		note   string
	}{
		"saved pin": {false, 0, "yellow house"}, "saved pin, no note": {false, 0, ""},
		"wandering pin": {false, 4, "yellow house"}, "known rider": {true, 4, ""},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMall()
			m.rules.Riders = c.riders
			m.crowd(100, 0, 0, 6, "fountain", "", "fountain please")
			home := m.crowd(300, 150, 0, c.spread, c.note)
			for i := range home {
				home[i].Rider = "regular"
			}
			m.crowd(4, 150, 0, 10)
			o := process(t, m.records, m.rules, nil)
			if found := o.clusterings[0].Gates; len(found) != 1 || found[0].Name != "Fountain" {
				t.Errorf("found %+v", found)
			}
		})
	}
}

func TestAGateNeedsFiveRiders(t *testing.T) {
	for riders, want := range map[int]int{4: 0, 5: 1} {
		m := newMall()
		m.rules.Riders = true
		for i := range m.crowd(200, 0, 0, 5, "fountain") {
			m.records[i].Rider = fmt.Sprint(i % riders)
		}
		if got := m.published(t); len(got) != want {
			t.Errorf("%d riders: published %+v", riders, got)
		}
	}
}

func TestRoundedCoordinatesStillCount(t *testing.T) {
	m := newMall()
	m.crowd(2000, 0, 0, 7)
	m.crowd(300, 0, 45, 7)
	for i, record := range m.records {
		lat, lon := record.Pin.Degrees()
		m.records[i].Pin, _ = gates.PinAt(math.Round(lat*1e4)/1e4, math.Round(lon*1e4)/1e4)
	}
	m.wantGates(t, pinAt(0, 0), pinAt(0, 45))
}

func TestQualityOnGeneratedBookings(t *testing.T) {
	for _, language := range []pickups.Language{pickups.English, pickups.Spanish, pickups.Chinese} {
		options, rules := pickups.Options{Seed: 7, Places: 15, Bookings: 800, Languages: []pickups.Language{language}}, gates.DefaultRules()
		rules.Notes = true
		var records []gates.Record
		truth := pickups.Generate(options, func(record gates.Record) { records = append(records, record) })
		var published []pickups.Published
		process(t, records, rules, nil).each(func(place gates.Place, service gates.Service, clustering gates.Clustering) {
			for _, gate := range clustering.Gates {
				if gate.Published() {
					published = append(published, pickups.Published{
						Place: place.Name, Service: service.Name, Name: gate.Name, Centre: gate.Centre,
					})
				}
			}
		})
		if got := pickups.Score(truth, published, options.Languages); !(got.F1 >= 0.92 && got.NameAccuracy >= 0.85) {
			t.Errorf("%s: %+v", language.Town, got)
		}
	}
}

// Anywhere on the globe, with any notes: the order of the rows changes nothing, and the counts add up.
func TestAnyBookings(t *testing.T) {
	pieces := []string{"gate", "gaet", "gt", "3", "north", "di", "digate", "wait", "of", "东", "门", "", "07700 900123", "\xff"}
	words := rapid.SampledFrom(pieces)
	rapid.Check(t, func(rt *rapid.T) {
		m := newMall()
		m.rules.Riders, m.rules.Notes = rapid.Bool().Draw(rt, "riders"), true
		for range rapid.IntRange(1, 4).Draw(rt, "crowds") {
			lat := rapid.SampledFrom([]float64{-90, -33, 0.0001, 60, 60.0003, 90}).Draw(rt, "lat")
			lon := rapid.SampledFrom([]float64{-180, 0, 24.9999, 180}).Draw(rt, "lon")
			spread, notes := rapid.Float64Range(0, 3e-4).Draw(rt, "spread"), rapid.SliceOfN(words, 1, 8).Draw(rt, "words")
			for range rapid.IntRange(1, 80).Draw(rt, "count") {
				if pin, ok := gates.PinAt(lat+m.NormFloat64()*spread, lon+m.NormFloat64()*spread); ok {
					note := notes[m.IntN(len(notes))] + " " + notes[m.IntN(len(notes))]
					m.records = append(m.records, gates.Record{Pin: pin, Note: note, Rider: fmt.Sprint(m.IntN(30))})
				}
			}
		}
		first := process(t, m.records, m.rules, nil)
		slices.Reverse(m.records)
		if diff := cmp.Diff(first.clusterings, process(t, m.records, m.rules, nil).clusterings); diff != "" {
			rt.Fatal(diff)
		}
		first.each(func(place gates.Place, _ gates.Service, clustering gates.Clustering) {
			members := map[int32]int{}
			for _, gate := range clustering.GateOf {
				members[gate]++
			}
			for i, gate := range clustering.Gates {
				if members[int32(i)] != gate.Bookings || math.IsNaN(gate.Radius+gate.Width) {
					rt.Fatalf("%+v has %d members", gate, members[int32(i)])
				}
			}
			if heat := gates.NewHeat(place, first.clusterings); heat.Side <= 0 || max(heat.Columns, heat.Rows) > 400 {
				rt.Fatalf("map of %d by %d bins of %d steps", heat.Columns, heat.Rows, heat.Side)
			}
		})
	})
}

func BenchmarkCluster(b *testing.B) {
	for name, spread := range map[string]float64{"identical": 0, "one crowd": 30, "city": 2000} {
		m := newMall()
		m.crowd(100_000, 0, 0, spread)
		service := process(b, m.records, m.rules, nil).places[0].Services[0]
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				gates.Cluster(service, m.rules)
			}
		})
	}
}

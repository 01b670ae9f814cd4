package gates_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluiceml/sluice/models/gates"
	"github.com/sluiceml/sluice/models/text/anonymize"
)

// mall builds the bookings of one place by hand. Positions are in metres from its centre.
type mall struct {
	*rand.Rand
	rules   gates.Rules
	chatter []string
	records []gates.Record
}

func newMall() *mall {
	return &mall{Rand: rand.New(rand.NewPCG(1, 2)), rules: gates.DefaultRules()}
}

func pinAt(east, north float64) gates.Pin {
	const lat, lon, metresPerDegree = 60.2, 24.9, 111_195 // where a degree east is half a degree north
	pin, _ := gates.PinAt(lat+north/metresPerDegree, lon+east/metresPerDegree/math.Cos(lat*math.Pi/180))
	return pin
}

// crowd adds bookings by different riders around a point, who write the given notes in turn.
func (m *mall) crowd(count int, east, north, spread float64, notes ...string) []gates.Record {
	for i := range count {
		record := gates.Record{Pin: pinAt(east+m.NormFloat64()*spread, north+m.NormFloat64()*spread), Rider: fmt.Sprint(len(m.records))}
		if len(notes) > 0 {
			record.Note, m.rules.Notes = notes[i%len(notes)], true
		}
		m.records = append(m.records, record)
	}
	return m.records[len(m.records)-count:]
}

// outcome is what all stages make of some records.
type outcome struct {
	lexicon     gates.Lexicon
	places      []gates.Place
	clusterings []gates.Clustering // of each service of each place
}

func process(t testing.TB, records []gates.Record, rules gates.Rules, chatter []string) outcome {
	anonymizer, err := anonymize.New(anonymize.Settings{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	collector, usage := gates.NewCollector(rules, anonymizer), gates.NewUsage()
	for _, record := range records {
		collector.Add(record)
	}
	var o outcome
	o.lexicon, o.places = collector.Finish(chatter)
	for _, place := range o.places {
		for _, service := range place.Services {
			o.clusterings = append(o.clusterings, gates.Cluster(service, rules))
			usage.Add(service, o.clusterings[len(o.clusterings)-1])
		}
	}
	o.each(func(place gates.Place, service gates.Service, clustering gates.Clustering) {
		if rules.Notes {
			gates.Name(place.Name, service, clustering, o.lexicon, usage, rules)
		}
	})
	return o
}

func (o outcome) each(visit func(gates.Place, gates.Service, gates.Clustering)) {
	next := 0
	for _, place := range o.places {
		for _, service := range place.Services {
			visit(place, service, o.clusterings[next])
			next++
		}
	}
}

func (m *mall) all(t *testing.T) []gates.Gate {
	return process(t, m.records, m.rules, m.chatter).clusterings[0].Gates
}

func (m *mall) published(t *testing.T) []gates.Gate {
	return slices.DeleteFunc(m.all(t), func(g gates.Gate) bool { return !g.Published() })
}

// wantGates checks the published gates' positions, busiest first.
func (m *mall) wantGates(t *testing.T, want ...gates.Pin) {
	t.Helper()
	got := m.published(t)
	if !slices.EqualFunc(got, want, func(g gates.Gate, pin gates.Pin) bool { return g.Centre.Metres(pin) < 8 }) {
		t.Errorf("published %+v, want gates at %v", got, want)
	}
}

// wantNames checks the published gates' names, busiest first.
func (m *mall) wantNames(t *testing.T, want ...string) {
	t.Helper()
	if got := m.published(t); !slices.EqualFunc(got, want, func(g gates.Gate, name string) bool { return g.Name == name }) {
		t.Errorf("published %+v, want the names %q", got, want)
	}
}

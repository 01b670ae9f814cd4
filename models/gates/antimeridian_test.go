package gates_test

import (
	"math"
	"testing"

	"github.com/sluiceml/sluice/models/gates"
	"github.com/sluiceml/sluice/models/text/anonymize"
)

func TestAGateOnTheAntimeridianIsOneGate(t *testing.T) {
	m := newMall()
	m.crowd(300, 0, 0, 6)
	m.crowd(100, -90, 0, 6)
	m.crowd(200, 90, 0, 6)
	_, middle := pinAt(0, 0).Degrees()
	collector := gates.NewCollector(m.rules, &anonymize.Anonymizer{})
	for _, record := range m.records {
		lat, lon := record.Pin.Degrees()
		record.Pin, _ = gates.PinAt(lat, math.Remainder(lon-middle+180, 360))
		collector.Add(record)
	}
	_, places := collector.Finish(nil)
	clustering := gates.Cluster(places[0].Services[0], m.rules)
	if len(clustering.Gates) != 3 || clustering.Gates[0].Bookings < 290 || clustering.Gates[0].Radius > 15 {
		t.Fatalf("got %+v", clustering.Gates)
	}
	heat := gates.NewHeat(places[0], []gates.Clustering{clustering})
	if east, _ := heat.BinMetres(); east*float64(heat.Columns) > 400 || len(heat.Bins) == 0 {
		t.Errorf("the map is %.0f m wide, with %d bins", east*float64(heat.Columns), len(heat.Bins))
	}
	for _, gate := range clustering.Gates {
		if !heat.Contains(gate.Centre) {
			t.Errorf("%+v is off the map", gate)
		}
	}
	for _, lon := range []float64{180, -180, 179.99995, -179.99995} {
		was, _ := gates.PinAt(60.2, lon)
		if gates.KeepIDs("", "", clustering.Gates, []gates.Known{{ID: "old", Centre: was}}); clustering.Gates[0].ID != "old" {
			t.Errorf("the gate lost the id that it had at %g", lon)
		}
	}
}

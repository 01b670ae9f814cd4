package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/datasets/clickhousetest"
	"github.com/sluiceml/sluice/internal/generate/pickups"
	"github.com/sluiceml/sluice/internal/steps/gates"
)

func (u *user) writeBookings(places int) {
	u.t.Helper()
	options := pickups.Options{Seed: 3, Places: places, Bookings: 900, Languages: []pickups.Language{pickups.English, pickups.Spanish}}
	if _, err := pickups.WriteCSV(u.path("bookings.csv"), options); err != nil {
		u.t.Fatal(err)
	}
}

func gatesArgs(data string, more ...string) []string {
	args := []string{"gates", data, "--lat", "lat", "--lon", "lon", "--place", "place", "--service", "service", "--note", "note"}
	return append(args, more...)
}

func (u *user) readGates(name string) map[string]gates.Properties {
	u.t.Helper()
	var collection struct {
		Features []struct{ Properties gates.Properties }
	}
	if err := json.Unmarshal([]byte(u.read(name)), &collection); err != nil {
		u.t.Fatal(err)
	}
	byID := map[string]gates.Properties{}
	for _, feature := range collection.Features {
		byID[feature.Properties.ID] = feature.Properties
	}
	return byID
}

func TestGatesAndEachBookingsGate(t *testing.T) {
	u := newUser(t)
	u.writeBookings(4)
	u.write("bookings.csv", u.read("bookings.csv")+"x1,Nowhere,ride,0,0,r,\nx2,Nowhere,ride,unknown,3,r,\nx3,<b>Pole</b>,ride,90,180,r,\n")
	args := gatesArgs("bookings.csv", "--rider", "rider", "--out", "gates.geojson", "--bookings", "joined.csv")
	result := runJSON[gates.Result](u, args...)
	if result.Places != 5 || result.Published < 8 || result.Rows.Skipped != 2 || len(result.Notes) != 1 {
		t.Errorf("%+v", result)
	}
	members, joined := map[string]int{}, u.readCSV("joined.csv")
	for _, row := range joined {
		members[row["gate_id"]]++
	}
	for id, gate := range u.readGates("gates.geojson") {
		if members[id] != gate.Bookings || gate.Published != (gate.Reason == "") || gate.Published && gate.Name == "" {
			t.Errorf("%+v has %d bookings in the joined table", gate, members[id])
		}
	}
	if len(joined) != 4*900+3 {
		t.Errorf("the joined table has %d rows", len(joined))
	}
	page, err := os.ReadFile(result.Report)
	scaleBars := bytes.Count(page, []byte("100 m<")) + bytes.Count(page, []byte("200 m<"))
	if err != nil || scaleBars < 4 || bytes.Contains(page, []byte("<b>Pole")) {
		t.Errorf("the report lacks a map's scale, or holds a place's name as markup: %v", err)
	}
	err = filepath.WalkDir(u.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		for _, secret := range []string{"rider-", "wilhelmina", "07700", "running late"} {
			if bytes.Contains(bytes.ToLower(content), []byte(secret)) {
				t.Errorf("%s holds %q", path, secret)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestGatesKeepTheirIDsAndTakeTheUsersNames(t *testing.T) {
	u := newUser(t)
	u.writeBookings(3)
	u.run(gatesArgs("bookings.csv", "--out", "first.csv")...)
	first := u.readCSV("first.csv")
	u.write("names.csv", "id,name\n"+first[0]["id"]+",Main Rank\n")
	var fewer strings.Builder
	for i, line := range slices.Collect(strings.Lines(u.read("bookings.csv"))) {
		if i%4 != 3 {
			fewer.WriteString(line)
		}
	}
	u.write("fewer.csv", fewer.String())
	// With no notes, only a gate's position can tell which it is.
	u.run("gates", "fewer.csv", "--lat", "lat", "--lon", "lon", "--place", "place", "--service", "service",
		"--names", "names.csv", "--out", "second.geojson")
	second := u.readGates("second.geojson")
	if gate := second[first[0]["id"]]; gate.Name != "Main Rank" || !gate.Published {
		t.Errorf("the renamed gate is %+v", gate)
	}
	for id, gate := range second {
		if gate.Bookings >= 50 && !slices.ContainsFunc(first, func(row map[string]string) bool { return row["id"] == id }) {
			t.Errorf("the gate %+v has a new id", gate)
		}
	}
}

func TestGatesSurviveAKill(t *testing.T) {
	u := newUser(t)
	u.writeBookings(130)
	args := gatesArgs("bookings.csv", "--out", "gates.geojson")
	p := u.start(args...)
	p.await("Read the bookings")
	p.kill()
	u.run(args...)
	unbroken := newUser(t)
	unbroken.run(gatesArgs(u.path("bookings.csv"), "--out", "gates.geojson", "--threads", "1")...)
	if u.read("gates.geojson") != unbroken.read("gates.geojson") {
		t.Error("the gates differ from those of an unbroken run")
	}
}

func TestGatesRefuseBadInput(t *testing.T) {
	u := newUser(t)
	u.write("jakarta.csv", "a,b\n-6.2,106.8\n")
	u.write("york.csv", "a,b\n40.7,-73.9\n")
	u.write("paris.csv", "latitude,longitude\n48.8,2.3\n")
	u.write("none.csv", "a,b\n0,0\n,\n")
	u.write("names.csv", "id,name\ng1,Ring +44 7911 123456\n")
	u.refused("use --lat a --lon b", "gates", "jakarta.csv", "--lat", "b", "--lon", "a", "--out", "g.geojson")
	u.refused("swapped", "gates", "york.csv", "--lat", "b", "--lon", "a", "--out", "g.geojson")
	u.refused("swapped", "gates", "paris.csv", "--lat", "longitude", "--lon", "latitude", "--out", "g.geojson")
	u.refused("no row with valid coordinates", "gates", "none.csv", "--lat", "a", "--lon", "b", "--out", "g.geojson")
	u.refused("--note", "gates", "york.csv", "--lat", "a", "--lon", "b", "--note", "remark", "--out", "g.geojson")
	u.refused("would change the input", "gates", "york.csv", "--lat", "a", "--lon", "b", "--out", "york.csv")
	u.refused("personal data", "gates", "york.csv", "--lat", "a", "--lon", "b", "--names", "names.csv", "--out", "g.geojson")
	u.refused("--out", "gates", "york.csv", "--lat", "a", "--lon", "b")
}

func TestGatesFromAndToClickHouse(t *testing.T) {
	clickhousetest.Each(t, func(t *testing.T, server *clickhousetest.Server) {
		server.Exec(t, `CREATE TABLE pickups ENGINE = Memory AS SELECT number AS booking,
			1.3 + (toInt64(number % 13) - 6) * 0.00001 AS lat, 103.8 + (toInt64(number % 17) - 8) * 0.00001 AS lon, 'taxi rank' AS note
			FROM system.numbers LIMIT 200`)
		u := newUser(t)
		for range 2 { // The second run replaces the first one's rows.
			u.run("gates", "clickhouse:pickups", "--lat", "lat", "--lon", "lon", "--note", "note",
				"--out", "clickhouse:gates", "--bookings", "clickhouse:pickup_gates", "--id", "booking")
		}
		got := fmt.Sprint(server.Rows(t, "SELECT name FROM gates"), server.Rows(t, "SELECT toString(count()) FROM pickup_gates"))
		if !strings.Contains(got, "[Taxi Rank]") || !strings.Contains(got, "[200]") || strings.Count(got, "Taxi") != 1 {
			t.Error(got)
		}
	})
}

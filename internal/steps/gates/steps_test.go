package gates

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/gates"
)

// harbour takes a job up to its last step. Its one gate is the one in testdata's ledger, which the store holds.
func harbour(t *testing.T) (steps.Env, PublishInput) {
	folder := t.TempDir()
	must.Succeed(t, os.CopyFS(filepath.Join(folder, "store"), os.DirFS("testdata")))
	env := steps.Env{Store: store.InFolder(filepath.Join(folder, "store")), Host: fitting.Cores(1), Run: "run"}
	var spec job.Gates
	spec.SetDefaults()
	spec.Name, spec.Lat, spec.Lon, spec.Place, spec.Service = "malls", "lat", "lon", "place", "service"
	spec.Data.Path = filepath.Join(folder, "in.csv")
	spec.Out, spec.Bookings = filepath.Join(folder, "out.csv"), filepath.Join(folder, "joined.csv")
	table := "place,service,lat,lon\n,ride,1.3,103.8\nHARBOUR ,ride,1.3,103.8\n"
	for i := range 100 {
		table += fmt.Sprintf("Harbour,ride,%.5f,%.5f\n", 1.3+float64(i/10-5)*1e-5, 103.8+float64(i%10-5)*1e-5)
	}
	must.Succeed(t, os.WriteFile(spec.Data.Path, []byte(table), 0o600))
	snapshot, err := Read(t.Context(), env, spec)
	must.Succeed(t, err)
	batch, err := Cluster(t.Context(), env, ClusterInput{Places: snapshot.Batches[0], Rules: spec.Rules()})
	must.Succeed(t, err)
	return env, PublishInput{Job: spec, Snapshot: snapshot, Batches: []Batch{batch}}
}

func TestIDsOfAnEarlierReleaseAreKept(t *testing.T) {
	env, in := harbour(t)
	for range 2 { // as when the step is retried
		result, err := Publish(t.Context(), env, in)
		must.Succeed(t, err)
		out, err := os.ReadFile(in.Job.Out)
		must.Succeed(t, err)
		if !strings.Contains(string(out), "g00000000c0de,Harbour,ride") || result.Rows.AtGates != 101 || len(result.Notes) != 2 {
			t.Errorf("%+v\n%s", result, out)
		}
	}
}

func TestAChangedInputWritesNothing(t *testing.T) {
	env, in := harbour(t)
	must.Succeed(t, os.WriteFile(in.Job.Data.Path, []byte("place,service,lat,lon\nHarbour,ride,1.3,103.8\n"), 0o600))
	if _, err := Publish(t.Context(), env, in); !usererr.Is(err) || !strings.Contains(err.Error(), "changed") {
		t.Errorf("got %v", err)
	}
	for _, out := range []string{in.Job.Out, in.Job.Bookings} {
		if _, err := os.Stat(out); err == nil {
			t.Errorf("%s was written", out)
		}
	}
}

func TestADamagedBatchIsRefusedByName(t *testing.T) {
	env, in := harbour(t)
	path := env.Store.Locate(in.Batches[0].Places)
	must.Succeed(t, os.Truncate(path, 100))
	if _, err := Publish(t.Context(), env, in); !usererr.Is(err) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
}

func TestOneOddPlaceFailsAlone(t *testing.T) {
	sound := gates.Place{Name: "sound", Services: []gates.Service{{Bookings: make([]gates.Booking, 1)}}}
	places, findings := []gates.Place{sound, {Name: "with no services"}, sound}, make([]finding, 3)
	must.Succeed(t, eachPlace(t.Context(), steps.Env{Host: fitting.Cores(1)}, findings, func(i int) {
		findings[i].cluster(places[i], gates.DefaultRules(), gates.NewUsage())
	}))
	if findings[0].Failure != "" || findings[1].Failure == "" || findings[2].Failure != "" || findings[2].Place != "sound" {
		t.Errorf("%+v", findings)
	}
}

// Package gates holds the steps that find and name pickup gates: Read, then Cluster for each batch of places,
// LearnChatter, Name for each batch, and Publish.
package gates

import (
	"context"
	"errors"
	"math"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/gates"
)

// table is the user's bookings, open for reading.
type table struct {
	*datasets.Reader
	lat, lon, place, service, note, rider, id datasets.Column
}

// openTable decodes the job's columns, and any others that are needed.
func openTable(ctx context.Context, spec job.Gates, others ...datasets.Need) (*table, error) {
	named := datasets.Named(spec.Lat, spec.Lon, spec.Place, spec.Service, spec.Note, spec.Rider, spec.ID)
	reader, err := datasets.Open(ctx, spec.Data, append(others, named)...)
	if err != nil {
		return nil, err
	}
	find := func(name, flag string) (column datasets.Column) {
		if name == "" || err != nil {
			return steps.Absent
		}
		column, err = reader.Find(name, flag)
		return column
	}
	t := &table{reader, find(spec.Lat, "--lat"), find(spec.Lon, "--lon"), find(spec.Place, "--place"),
		find(spec.Service, "--service"), find(spec.Note, "--note"), find(spec.Rider, "--rider"), find(spec.ID, "--id")}
	if err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return t, nil
}

// rows is a batch of the table by column.
type rows struct {
	lats, lons                      []float64
	places, services, notes, riders []string
	needsPlace                      bool
}

func (t *table) rows(batch *datasets.Batch) (rows, error) {
	r := rows{
		places:     steps.Texts(batch, t.place),
		services:   steps.Texts(batch, t.service),
		notes:      steps.Texts(batch, t.note),
		riders:     steps.Texts(batch, t.rider),
		needsPlace: t.place != steps.Absent,
	}
	var err error
	if r.lats, err = batch.FloatsOrMissing(t.lat); err == nil {
		r.lons, err = batch.FloatsOrMissing(t.lon)
	}
	return r, err
}

// skipReason is why a row cannot be used, in words that complete "3 rows ...".
type skipReason string

const (
	usable     skipReason = ""
	noPosition skipReason = "skipped for coordinates that are missing, off the globe or (0, 0)"
	noPlace    skipReason = "skipped for having no place"
)

// record returns row i, with its place and service folded.
func (r rows) record(i int) (gates.Record, skipReason) {
	pin, valid := gates.PinAt(r.lats[i], r.lons[i])
	record := gates.Record{Place: fold(r.places[i]), Service: fold(r.services[i]), Pin: pin, Rider: r.riders[i], Note: r.notes[i]}
	switch {
	case !valid:
		return record, noPosition
	case r.needsPlace && record.Place == "":
		return record, noPlace
	}
	return record, usable
}

// fold makes one of the names that differ only in case, outer spaces or Unicode form.
func fold(name string) string {
	return strings.ToValidUTF8(strings.ToLower(norm.NFKC.String(strings.TrimSpace(name))), "\ufffd")
}

// swapTally counts the rows that make sense only with their coordinates exchanged.
type swapTally struct{ located, swapped int }

func (s *swapTally) add(r rows) {
	for i, lat := range r.lats {
		if lon := r.lons[i]; !math.IsNaN(lat+lon) && (lat != 0 || lon != 0) {
			if s.located++; !inhabited(lat) && math.Abs(lat) <= 180 && inhabited(lon) {
				s.swapped++
			}
		}
	}
}

// inhabited reports whether a latitude lies between the southernmost and the northernmost towns.
func inhabited(lat float64) bool { return lat > -56 && lat < 79 }

func (s swapTally) check(spec job.Gates) error {
	lat, lon := fold(spec.Lat), fold(spec.Lon)
	saysLon := func(name string) bool { return strings.Contains(name, "lon") || strings.Contains(name, "lng") }
	byName := saysLon(lat) && !strings.Contains(lat, "lat") && strings.Contains(lon, "lat") && !saysLon(lon)
	if 2*s.swapped <= s.located && !byName {
		return nil
	}
	return usererr.New("%s: the coordinates look swapped: %q seems to hold longitudes, and %q latitudes", spec.Data, spec.Lat, spec.Lon).
		Then("use --lat %s --lon %s", spec.Lon, spec.Lat)
}

// Check finds what is wrong with the job's columns, first rows, names and outputs.
func Check(ctx context.Context, _ steps.Env, spec job.Gates) error {
	if err := checkOutputs(spec); err != nil {
		return err
	}
	if _, err := readNames(ctx, spec); err != nil {
		return err
	}
	t, err := openTable(ctx, spec)
	if err != nil {
		return err
	}
	defer t.Close()
	batch, err := t.Next()
	if err != nil {
		return err
	}
	r, err := t.rows(batch)
	if err != nil {
		return err
	}
	var swaps swapTally
	if swaps.add(r); swaps.swapped < swaps.located && swaps.swapped > 0 { // mixed: let the whole table decide
		swaps = swapTally{}
	}
	return swaps.check(spec)
}

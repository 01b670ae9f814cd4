package gates

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/gates"
	"github.com/sluiceml/sluice/models/text/anonymize"
)

// Limits on a table of bookings. Past them it is refused.
const (
	MaxBookings  = 20_000_000
	MaxPlaces    = 200_000
	MaxServices  = 1_000
	MaxNameBytes = 500 // of a place or service
)

// bookingsPerBatch is the size at which a batch takes no more places.
const bookingsPerBatch = 100_000

// Snapshot is the bookings as they are stored: by place, with no rider's id, and of the notes only the words that
// several people use at that place.
type Snapshot struct {
	Lexicon  store.Ref   `json:"lexicon"`
	Batches  []store.Ref `json:"batches"`
	Bookings int         `json:"bookings"` // that are usable
	Skipped  int         `json:"skipped"`
	Checksum uint64      `json:"checksum,string"` // of the usable bookings' positions, in any order
	Notes    []string    `json:"notes,omitempty"`
}

// Read takes the snapshot.
func Read(ctx context.Context, env steps.Env, spec job.Gates) (Snapshot, error) {
	settings := spec.Anonymize
	settings.Pseudonyms = false // personal data is dropped, not replaced
	anonymizer, err := anonymize.New(settings, nil)
	if err != nil {
		return Snapshot{}, err
	}
	t, err := openTable(ctx, spec)
	if err != nil {
		return Snapshot{}, err
	}
	defer t.Close()
	in := snapshotBuilder{spec: spec, collector: gates.NewCollector(spec.Rules(), anonymizer), places: spellings{}, services: spellings{}}
	err = t.Each(func(batch *datasets.Batch) error {
		done, total := t.Progress()
		env.Host.Report(fitting.Status{Done: done, Total: total})
		return in.add(t, batch)
	})
	if err == nil {
		err = in.check()
	}
	if err != nil {
		return Snapshot{}, err
	}
	in.Notes = slices.Concat(t.Notes(), in.remarks.Lines(), in.mergers())
	return in.Snapshot, in.save(ctx, env.Store)
}

// snapshotBuilder gathers the rows of a snapshot.
type snapshotBuilder struct {
	Snapshot
	spec             job.Gates
	collector        *gates.Collector
	places, services spellings
	swaps            swapTally
	placeless        bool // whether a row has a position and no place
	remarks          datasets.RowNotes
}

func (in *snapshotBuilder) add(t *table, batch *datasets.Batch) error {
	r, err := t.rows(batch)
	if err != nil {
		return err
	}
	in.swaps.add(r)
	for i := range batch.Len() {
		record, reason := r.record(i)
		if reason != usable {
			in.Skipped, in.placeless = in.Skipped+1, in.placeless || reason == noPlace
			in.remarks.Add(in.spec.Data.String(), string(reason), batch.Row(i))
			continue
		}
		if max(len(record.Place), len(record.Service)) > MaxNameBytes {
			return usererr.New("%s, row %d: the place or service is longer than %d bytes", in.spec.Data, batch.Row(i), MaxNameBytes).
				Then("check that --place and --service name the right columns")
		}
		if t.rider != steps.Absent && strings.TrimSpace(record.Rider) == "" {
			in.remarks.Add(in.spec.Data.String(), "counted as one rider for having none", batch.Row(i))
		}
		in.places.add(r.places[i])
		in.services.add(r.services[i])
		in.collector.Add(record)
		in.Bookings, in.Checksum = in.Bookings+1, in.Checksum+checksum(record)
	}
	return in.checkLimits()
}

func checksum(record gates.Record) uint64 {
	hash := fnv.New64a()
	text := binary.LittleEndian.AppendUint64(nil, uint64(uint32(record.Pin.Lat))<<32|uint64(uint32(record.Pin.Lon)))
	_, _ = hash.Write(append(append(text, record.Place...), record.Service...)) // a hash never fails
	return hash.Sum64()
}

func (in *snapshotBuilder) checkLimits() error {
	switch {
	case in.Bookings > MaxBookings:
		return usererr.New("%s has more than %s bookings", in.spec.Data, report.Count(MaxBookings)).
			Then("run one job for each city, or on fewer weeks")
	case len(in.places) > MaxPlaces:
		return usererr.New("%s has more than %s places", in.spec.Data, report.Count(MaxPlaces)).
			Then("check that --place names places, not bookings")
	case len(in.services) > MaxServices:
		return usererr.New("%s has more than %s services", in.spec.Data, report.Count(MaxServices)).
			Then("check that --service names the right column")
	}
	return nil
}

func (in *snapshotBuilder) check() error {
	switch err := in.swaps.check(in.spec); {
	case err != nil || in.Bookings > 0:
		return err
	case in.placeless:
		return usererr.New("%s: the column %q is blank in every row with a position", in.spec.Data, in.spec.Place).
			Then("name another with --place, or leave it out")
	}
	return usererr.New("%s has no row with valid coordinates in %q and %q", in.spec.Data, in.spec.Lat, in.spec.Lon).
		Then("name columns of decimal degrees with --lat and --lon")
}

func (in *snapshotBuilder) mergers() []string {
	merged := in.places.merged() + in.services.merged()
	if merged == 0 {
		return nil
	}
	const note = "Spellings of a place or service that were merged, as they differ only in case or outer spaces: %d."
	return []string{fmt.Sprintf(note, merged)}
}

func (in *snapshotBuilder) save(ctx context.Context, s *store.Store) (err error) {
	lexicon, places := in.collector.Finish(in.spec.Chatter)
	in.Lexicon = store.Name("gates-lexicon", version, lexicon)
	if err := store.PutJSON(ctx, s, in.Lexicon, lexicon); err != nil {
		return err
	}
	placeNames, serviceNames := in.places.commonest(), in.services.commonest()
	first, bookings := 0, 0
	for i := range places {
		places[i].Name = placeNames[places[i].Name]
		for j, service := range places[i].Services {
			places[i].Services[j].Name, bookings = serviceNames[service.Name], bookings+len(service.Bookings)
		}
		if bookings >= bookingsPerBatch || i == len(places)-1 {
			batch, err := savePlaces(ctx, s, places[first:i+1])
			if err != nil {
				return err
			}
			clear(places[first : i+1])
			in.Batches, first, bookings = append(in.Batches, batch), i+1, 0
		}
	}
	return nil
}

// spellings counts the ways in which names are written.
type spellings map[string]*int

func (s spellings) add(name string) {
	if s[name] == nil {
		s[strings.Clone(name)] = new(int)
	}
	*s[name]++
}

// commonest returns the commonest spelling of each folded name.
func (s spellings) commonest() map[string]string {
	best, counts := map[string]string{}, map[string]int{}
	for name, count := range s {
		key, trimmed := fold(name), strings.TrimSpace(name)
		if *count > counts[key] || *count == counts[key] && trimmed < best[key] {
			best[key], counts[key] = trimmed, *count
		}
	}
	return best
}

func (s spellings) merged() int { return len(s) - len(s.commonest()) }

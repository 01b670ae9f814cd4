package gates

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/gates"
)

// gateLookup finds a booking's gate by its place, service and pin, so the order of the source's rows does not matter.
type gateLookup map[[2]string]servicePins

type servicePins struct {
	pins   []gates.Pin // in order
	gateOf []int32
	gates  []gates.Gate
}

// loadGateLookup joins the stored bookings to the final findings, which are those of all batches in order.
func loadGateLookup(ctx context.Context, env steps.Env, batches []Batch, final []finding) (gateLookup, error) {
	all := gateLookup{}
	for _, batch := range batches {
		places, findings, err := batch.load(ctx, env.Store)
		if err != nil {
			return nil, err
		}
		for i, f := range findings {
			for s, service := range f.Services {
				pins := steps.Pluck(places[i].Services[s].Bookings, func(b gates.Booking) gates.Pin { return b.Pin })
				all[[2]string{fold(f.Place), fold(service.Name)}] = servicePins{pins, service.GateOf, final[i].Services[s].Gates}
			}
		}
		final = final[len(findings):]
	}
	return all, nil
}

// find returns the record's gate, or one with no id.
func (d gateLookup) find(record gates.Record) gates.Gate {
	service := d[[2]string{record.Place, record.Service}]
	at, found := slices.BinarySearchFunc(service.pins, record.Pin, gates.Pin.Compare)
	if !found || service.gateOf[at] < 0 || service.gates == nil {
		return gates.Gate{}
	}
	return service.gates[service.gateOf[at]]
}

// writeBookings reads the source again, and writes each row with its gate.
func writeBookings(ctx context.Context, env steps.Env, in PublishInput, findings []finding) error {
	known, err := loadGateLookup(ctx, env, in.Batches, findings)
	if err != nil {
		return err
	}
	t, err := openTable(ctx, in.Job, columns.NeedKept(in.Job.ID))
	if err != nil {
		return err
	}
	defer t.Close()
	writer, err := datasets.Create(ctx, bookingsDestination(in.Job))
	if err != nil {
		return err
	}
	defer writer.Abort()
	var sum uint64
	err = t.Each(func(batch *datasets.Batch) error {
		done, total := t.Progress()
		env.Host.Report(fitting.Status{Done: done, Total: total})
		r, err := t.rows(batch)
		if err != nil {
			return err
		}
		ids, names, published := make([]string, batch.Len()), make([]string, batch.Len()), make([]bool, batch.Len())
		for i := range ids {
			if record, reason := r.record(i); reason == usable {
				gate := known.find(record)
				ids[i], names[i], published[i], sum = gate.ID, gate.Name, gate.ID != "" && gate.Published(), sum+checksum(record)
			}
		}
		return writer.Write(t.kept(batch),
			datasets.Text("gate_id", ids), datasets.Text("gate_name", names), datasets.Bool("gate_published", published))
	})
	if err != nil {
		return err
	}
	if sum != in.Snapshot.Checksum && in.Job.Data.IsLocal() { // a live table may grow between two queries
		return usererr.New("%s changed while the job ran", in.Job.Data).Then("run the job again")
	}
	return writer.Commit()
}

func (t *table) kept(batch *datasets.Batch) datasets.Values {
	if t.id == steps.Absent {
		return datasets.KeepAll(batch)
	}
	return datasets.Keep(batch, t.id)
}

package gates

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
)

// PublishInput is all that a run has found.
type PublishInput struct {
	Job      job.Gates `json:"job"`
	Snapshot Snapshot  `json:"snapshot"`
	Batches  []Batch   `json:"batches"`
}

// Result sums a run up.
type Result struct {
	Out         string         `json:"out"`
	BookingsOut string         `json:"bookings_out,omitempty"`
	Report      string         `json:"report"`
	Places      int            `json:"places"`
	Gates       int            `json:"gates"`
	Published   int            `json:"published"`
	Unpublished map[string]int `json:"unpublished"` // by reason
	Rows        Rows           `json:"rows"`
	Notes       []string       `json:"notes,omitempty"`
}

// Rows says what became of the table's rows.
type Rows struct {
	Used     int `json:"used"`
	Skipped  int `json:"skipped"`
	AtGates  int `json:"at_gates"`  // at published gates
	SetAside int `json:"set_aside"` // on a default pin, or one customer's
}

// Publish gives the gates their ids and the user's names, and writes the outputs and the report.
func Publish(ctx context.Context, env steps.Env, in PublishInput) (Result, error) {
	if err := checkOutputs(in.Job); err != nil {
		return Result{}, err
	}
	findings, remarks, err := finalize(ctx, env, in)
	if err != nil {
		return Result{}, err
	}
	all := listGates(findings)
	result := summarize(in, findings, all)
	result.Notes = append(result.Notes, remarks...)
	page := store.Name("gates-report", version, env.Run).With(".html")
	result.Report = env.Store.Locate(page)
	if err := env.Store.Put(ctx, page, newPage(in.Job, result, findings).Render); err != nil {
		return Result{}, err
	}
	if in.Job.Bookings != "" {
		if err := writeBookings(ctx, env, in, findings); err != nil {
			return Result{}, err
		}
	}
	return result, writeGates(ctx, in.Job, all)
}

// finalize returns the findings of all batches with their final ids and names.
func finalize(ctx context.Context, env steps.Env, in PublishInput) (findings []finding, remarks []string, err error) {
	names, err := readNames(ctx, in.Job)
	if err != nil {
		return nil, nil, err
	}
	for _, batch := range in.Batches {
		part, err := store.JSON[[]finding](ctx, env.Store, batch.Findings)
		if err != nil {
			return nil, nil, err
		}
		findings = append(findings, part...)
	}
	if !slices.ContainsFunc(findings, func(f finding) bool { return f.Failure == "" }) {
		return nil, nil, fmt.Errorf("no place could be worked on: %s", findings[0].Failure)
	}
	if err := keepIDs(ctx, env, in.Job.Name, findings); err != nil {
		return nil, nil, err
	}
	return findings, rename(findings, names), nil
}

func summarize(in PublishInput, findings []finding, all []Properties) Result {
	result := Result{
		Out: in.Job.Out, BookingsOut: in.Job.Bookings, Places: len(findings), Gates: len(all), Unpublished: map[string]int{},
		Rows: Rows{Used: in.Snapshot.Bookings, Skipped: in.Snapshot.Skipped}, Notes: slices.Clone(in.Snapshot.Notes),
	}
	for _, gate := range all {
		if gate.Published {
			result.Published++
			result.Rows.AtGates += gate.Bookings
		} else {
			result.Unpublished[gate.Reason]++
		}
	}
	failed := 0
	for _, f := range findings {
		for _, service := range f.Services {
			result.Rows.SetAside += service.SetAside
		}
		if f.Failure != "" {
			failed++
		}
	}
	if failed > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("Places left out after an internal error, which the report lists: %d.", failed))
	}
	if len(all) == 0 {
		const note = "No spot has enough different people behind it. A gate needs many pins, with four decimals or more."
		result.Notes = append(result.Notes, note)
	}
	return result
}

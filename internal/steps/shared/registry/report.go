package registry

import (
	"context"
	"io"

	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
)

// PromoteAndReport is Promote, and then writes the outcome at the head of the version's report.
func (p Promoter) PromoteAndReport(ctx context.Context, env steps.Env, in PromoteInput) (Promotion, error) {
	promotion, err := p.Promote(ctx, env, in)
	if err != nil {
		return promotion, err
	}
	// The alias may have moved, so neither a cancellation nor a missing report may hide the outcome.
	if err := promotion.report(context.WithoutCancel(ctx), env, in.Model); err != nil && !usererr.Is(err) {
		return promotion, err
	}
	return promotion, nil
}

func (p Promotion) report(ctx context.Context, env steps.Env, model string) error {
	version, err := env.Store.Resolve(ctx, model)
	if err != nil || version.Report == "" {
		return err
	}
	file, err := env.Store.Open(ctx, version.Report)
	if err != nil {
		return err
	}
	page, err := io.ReadAll(file)
	_ = file.Close() // It was only read.
	if err != nil {
		return err
	}
	return env.Store.Replace(ctx, version.Report, func(w io.Writer) error {
		_, err := w.Write(report.WithStatus(page, p.status(model)))
		return err
	})
}

// status is in the past tense, since a report is read long after its run.
func (p Promotion) status(model string) string {
	status := "Promoted: this run made " + model + " current"
	if !p.Promoted {
		status = "Not promoted by this run"
	}
	switch {
	case p.Previous != "" && p.Promoted:
		status += ", in place of " + p.Previous
	case p.Previous != "":
		status += ", which kept " + p.Previous
	}
	status += "."
	for _, reason := range p.Reasons {
		status += " " + reason
	}
	return status
}

package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
)

// PromoteInput names a version that has just been registered.
type PromoteInput struct {
	Model      string      `json:"model"` // name@version
	Release    job.Release `json:"release,omitzero"`
	Schedule   string      `json:"schedule,omitempty"`
	HeldOut    []store.Ref `json:"held_out,omitempty"` // rows that it has not learned from, or has cross-fitted
	Unlabelled Unlabelled  `json:"unlabelled,omitzero"`
	// Feedback says that it learned from feedback, which is meant to automate more. Its coverage is checked even with no gate.
	Feedback bool     `json:"feedback,omitempty"`
	Verdict  *Verdict `json:"verdict,omitempty"` // Judge's, which Promote carries out
}

// Verdict is a promotion that has been decided and not yet made. It holds while the alias stays where it was.
type Verdict struct {
	Promotion Promotion  `json:"promotion"`
	Against   store.Move `json:"against"`
}

// Unlabelled names the table's rows that nobody labelled. The held-out rows stand for a share of those since some time.
type Unlabelled struct {
	Rows  store.Ref `json:"rows"`
	Since int64     `json:"since,omitempty"`
	Share float64   `json:"share"`
}

// Outcome is how a run that makes versions ended.
type Outcome string

// The outcomes.
const (
	Promoted  Outcome = "promoted"
	Kept      Outcome = "kept"      // the new version is registered, but the current one stays
	Unchanged Outcome = "unchanged" // a scheduled run found the same data, and made no version
)

// Promotion says whether a new version became the current one.
type Promotion struct {
	Promoted   bool        `json:"promoted"`
	Outcome    Outcome     `json:"outcome"`
	Previous   string      `json:"previous,omitempty"` // the version that was current before, and still is if it was kept
	Reasons    []string    `json:"reasons,omitempty"`  // why it was kept
	Anyway     string      `json:"promote_anyway,omitempty"`
	Comparison *Comparison `json:"comparison,omitempty"`
	Deleted    []string    `json:"deleted,omitempty"` // old versions, under the job's keep
}

// Contest is a new version and the current one, of the same kind.
type Contest struct {
	New, Current store.Version
	HeldOut      []store.Ref
	Unlabelled   Unlabelled
}

// Pairer scores both versions of a contest on the rows that neither has learned from.
type Pairer func(context.Context, steps.Env, Contest) (Pairing, error)

// Promoter knows how to compare each kind of model.
type Promoter map[store.ModelKind]Pairer

// Judge decides whether a version becomes the current one of its name. It changes nothing, so it may be cancelled.
func (p Promoter) Judge(ctx context.Context, env steps.Env, in PromoteInput) (*Verdict, error) {
	version, err := env.Store.Resolve(ctx, in.Model)
	if err != nil {
		return nil, err
	}
	move, err := env.Store.Alias(ctx, version.Name, store.Current)
	if err != nil {
		return nil, err
	}
	return p.decide(ctx, env, version, move, in)
}

// Promote makes a version the current one of its name, unless there is a reason not to. With a verdict it takes a moment.
func (p Promoter) Promote(ctx context.Context, env steps.Env, in PromoteInput) (Promotion, error) {
	version, err := env.Store.Resolve(ctx, in.Model)
	if err != nil {
		return Promotion{}, err
	}
	if in.Release.Gate.On && in.Schedule == "" {
		if err := env.Store.AddGuard(ctx, version.Name, store.ByPromotionCheck); err != nil {
			return Promotion{}, err
		}
	}
	for {
		// If another run or a person moves the alias meanwhile, the decision is made again about their version.
		if promotion, err := p.try(ctx, env, version, in); err == nil {
			return promotion, env.Store.MarkJudged(ctx, version)
		} else if !errors.Is(err, store.ErrMoved) {
			return Promotion{}, err
		}
	}
}

func (p Promoter) try(ctx context.Context, env steps.Env, version store.Version, in PromoteInput) (Promotion, error) {
	move, err := env.Store.Alias(ctx, version.Name, store.Current)
	if err != nil {
		return Promotion{}, err
	}
	if move.Version == version.Number { // An earlier attempt got this far.
		return Promotion{Promoted: true, Outcome: Promoted, Previous: store.ID(version.Name, move.Previous)}, nil
	}
	verdict := in.Verdict
	if verdict == nil || verdict.Against.Version != move.Version || verdict.Against.Pinned != move.Pinned {
		if verdict, err = p.decide(ctx, env, version, move, in); err != nil {
			return Promotion{}, err
		}
	}
	if verdict.Promotion.Promoted {
		_, err = env.Store.MoveAlias(ctx, version.Name, store.Current, move, store.Move{Version: version.Number})
	}
	return verdict.Promotion, err
}

func (p Promoter) decide(ctx context.Context, env steps.Env, version store.Version, move store.Move, in PromoteInput) (*Verdict, error) {
	if err := Probe(ctx, env.Store, version); err != nil {
		return nil, err
	}
	promotion := Promotion{Previous: store.ID(version.Name, move.Version)}
	if move.Pinned {
		promotion.Reasons = []string{fmt.Sprintf("%s is pinned. To let runs replace it: sluice models release %s",
			promotion.Previous, version.Name)}
	}
	if err := p.examine(ctx, env, version, in, &promotion); err != nil {
		return nil, err
	}
	if len(promotion.Reasons) > 0 {
		promotion.Outcome, promotion.Anyway = Kept, "sluice models promote "+version.ID()
	} else {
		promotion.Promoted, promotion.Outcome = true, Promoted
	}
	return &Verdict{Promotion: promotion, Against: move}, nil
}

// findGuard returns a guard of the name that still holds, or "". A schedule may have been deleted in Temporal's UI.
func findGuard(ctx context.Context, env steps.Env, name string) (store.Guard, error) {
	guards, err := env.Store.Guards(ctx, name)
	for _, guard := range guards {
		id, bySchedule := guard.Schedule()
		if !bySchedule {
			return guard, nil
		}
		if model, err := env.ScheduledModel(ctx, id); err != nil || model == name {
			return guard, err
		}
	}
	return "", err
}

// examine adds the gate's findings to a promotion.
func (p Promoter) examine(ctx context.Context, env steps.Env, version store.Version, in PromoteInput, promotion *Promotion) (err error) {
	gate := in.Release.Gate
	if !gate.On && in.Schedule == "" {
		var guard store.Guard
		if promotion.Previous != "" {
			guard, err = findGuard(ctx, env, version.Name)
		}
		if guard != "" {
			promotion.Reasons = append(promotion.Reasons,
				fmt.Sprintf("%s has %s, and this run had no gate; --set gate=true gives it one.", version.Name, guard))
		}
		if err == nil && in.Feedback && promotion.Previous != "" {
			err = p.examineCoverage(ctx, env, version, in, promotion)
		}
		return err
	} else if !gate.On {
		gate = job.DefaultGate()
	}
	promotion.Reasons = append(promotion.Reasons, unmetFloors(gate, version)...)
	if promotion.Previous == "" {
		return nil
	}
	pairing, err := p.pair(ctx, env, version, in, promotion.Previous)
	if err != nil {
		return err
	}
	comparison, reasons := judge(gate, pairing)
	promotion.Comparison, promotion.Reasons = comparison, append(promotion.Reasons, reasons...)
	return nil
}

// examineCoverage is all of the gate that a run with feedback gets unasked.
func (p Promoter) examineCoverage(ctx context.Context, env steps.Env, version store.Version, in PromoteInput, promotion *Promotion) error {
	pairing, err := p.pair(ctx, env, version, in, promotion.Previous)
	if err != nil {
		return err
	}
	comparison, reasons := judgeCoverage(pairing)
	promotion.Comparison, promotion.Reasons = comparison, append(promotion.Reasons, reasons...)
	return nil
}

func (p Promoter) pair(ctx context.Context, env steps.Env, version store.Version, in PromoteInput, previous string) (Pairing, error) {
	current, err := env.Store.Resolve(ctx, previous)
	if err != nil {
		return Pairing{}, err
	}
	pair := p[version.Kind]
	if pair == nil || current.Kind != version.Kind {
		obstacle := fmt.Sprintf("A model of the kind %s cannot be compared with one of the kind %s.", version.Kind, current.Kind)
		return Pairing{Obstacles: []string{obstacle}}, nil
	}
	pairing, err := pair(ctx, env, Contest{New: version, Current: current, HeldOut: in.HeldOut, Unlabelled: in.Unlabelled})
	if usererr.Is(err) && usererr.Is(Probe(ctx, env.Store, current)) {
		return Pairing{Obstacles: []string{fmt.Sprintf("It cannot be compared with %s: %s.", previous, usererr.Whole(err).Problem)}}, nil
	}
	pairing.Feedback = in.Feedback
	return pairing, err
}

// Describe says what became of a run's version, and what a person can do about it.
func (p Promotion) Describe(model string) string {
	switch {
	case p.Outcome == Unchanged:
		return fmt.Sprintf("The data has not changed since %s, so nothing was trained.", model)
	case p.Promoted && (p.Previous == "" || slices.Contains(p.Deleted, p.Previous)):
		return model + " is now current."
	case p.Promoted:
		return fmt.Sprintf("%s is now current. To go back: sluice models promote %s", model, p.Previous)
	}
	opening := fmt.Sprintf("Kept the current model, %s. %s was not promoted:", p.Previous, model)
	if p.Previous == "" {
		opening = model + " was not promoted, so its name has no current version:"
	}
	return fmt.Sprintf("%s\n  - %s\nTo promote it anyway: %s", opening, strings.Join(p.Reasons, "\n  - "), p.Anyway)
}

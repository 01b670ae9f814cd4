package train

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/ensemble"
	"github.com/sluiceml/sluice/models/family/catalog"
)

// VoteInput lists the trials that ran to the end.
type VoteInput struct {
	Split     Split         `json:"split"`
	Finalists []Fitted      `json:"finalists"`
	Size      int           `json:"size"`
	Rule      ensemble.Rule `json:"rule"`
	Speed     int           `json:"speed,omitempty"`
}

// Selection is the vote and its members.
type Selection struct {
	Members []Fitted      `json:"members"` // in the order of the vote
	Vote    ensemble.Vote `json:"vote"`
	Gain    float64       `json:"gain"` // over the best member, on the tuning rows
	// Result is how the vote did on those rows, and Rival how it did with the other answer on whether to use an encoder.
	Result      ensemble.Result  `json:"result,omitzero"`
	Alternative *ensemble.Result `json:"rival,omitempty"`
}

// ChooseVote takes the models that do best together on the tuning rows.
func ChooseVote(ctx context.Context, env steps.Env, in VoteInput) (Selection, error) {
	finalists := slices.DeleteFunc(in.Finalists, func(f Fitted) bool { return f.Diverged })
	if len(finalists) == 0 {
		return Selection{}, usererr.New("training diverged in every trial").Then("lower search.learning_rate, or leave it to Sluice")
	}
	about, err := in.Split.loadAbout(ctx, env)
	if err != nil {
		return Selection{}, err
	}
	rows, err := loadHeldOut(ctx, env, in.Split.tuning(), about.Task)
	if err != nil {
		return Selection{}, err
	}
	candidates := make([]ensemble.Candidate, len(finalists))
	for i, finalist := range finalists {
		scores, err := finalist.loadScores(ctx, env, in.Split)
		if err != nil {
			return Selection{}, err
		}
		own := catalog.Named(finalist.Trial.Recipe.Family)
		candidates[i] = ensemble.Candidate{Scores: scores, Cost: finalist.Cost, Anchor: own.Anchor, Encoder: own.UsesEncoder}
	}
	limits := ensemble.Limits{Size: in.Size, Rule: in.Rule, Cost: affordableCost(in.Speed, in.Split.Profile)}
	choice := ensemble.Choose(tuningOf(about.Task, rows), candidates, limits)
	selection := Selection{Vote: choice.Vote, Gain: choice.Gain, Result: choice.Result, Alternative: choice.Alternative}
	for _, member := range choice.Members {
		selection.Members = append(selection.Members, finalists[member])
	}
	return selection, nil
}

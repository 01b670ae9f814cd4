package train

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/ensemble"
	"github.com/sluiceml/sluice/models/families"
)

// VoteInput lists the trials that ran to the end.
type VoteInput struct {
	Split     Split         `json:"split"`
	Finalists []Fitted      `json:"finalists"`
	Size      int           `json:"size"`
	Rule      ensemble.Rule `json:"rule"`
}

// Elected is the vote and its members.
type Elected struct {
	Members []Fitted      `json:"members"` // in the order of the seats
	Vote    ensemble.Vote `json:"vote"`
	Gain    float64       `json:"gain"` // over the best member, on the tuning rows
}

// ChooseVote seats the models that do best together on the tuning rows.
func ChooseVote(ctx context.Context, env steps.Env, in VoteInput) (Elected, error) {
	finalists := slices.DeleteFunc(in.Finalists, func(f Fitted) bool { return f.Diverged })
	if len(finalists) == 0 {
		return Elected{}, usererr.New("training diverged in every trial").Then("lower search.learning_rate, or leave it to Sluice")
	}
	about, err := in.Split.loadAbout(ctx, env)
	if err != nil {
		return Elected{}, err
	}
	rows, err := loadHeldOut(ctx, env, in.Split.tuning(), about.Task)
	if err != nil {
		return Elected{}, err
	}
	candidates := make([]ensemble.Candidate, len(finalists))
	for i, finalist := range finalists {
		scores, err := finalist.loadScores(ctx, env, in.Split)
		if err != nil {
			return Elected{}, err
		}
		candidates[i] = ensemble.Candidate{Scores: scores, Cost: finalist.Cost, Anchor: families.Named(finalist.Trial.Recipe.Family).Anchor}
	}
	choice := ensemble.Choose(tuningOf(about.Task, rows), candidates, in.Size, in.Rule)
	elected := Elected{Vote: choice.Vote, Gain: choice.Gain}
	for _, member := range choice.Members {
		elected.Members = append(elected.Members, finalists[member])
	}
	return elected, nil
}

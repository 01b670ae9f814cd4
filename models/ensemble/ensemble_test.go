package ensemble

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/family"
)

// table is a model that looks a row's scores up by the number in its text.
type table struct {
	scores  []float32
	classes int
	asked   int
	err     error
}

func (*table) Cost() float64              { return 1 }
func (m *table) NewScorer() family.Scorer { return m }
func (*table) Save(*bundle.Bundle) error  { return nil }
func (m *table) Width() int               { return m.classes }

func (m *table) Score(_ context.Context, rows []family.Row, out []float32) error {
	for i, row := range rows {
		number, _ := strconv.Atoi(row.Text)
		copy(out[i*m.classes:], m.scores[number*m.classes:][:m.classes])
		m.asked++
	}
	return m.err
}

// simulate returns rows, and one candidate for each skill: its score for the truth is that much above the noise.
func simulate(seed uint64, shape Shape, rows int, skills ...float32) (Tuning, []Candidate) {
	random := rand.New(rand.NewPCG(seed, 0))
	tuning := Tuning{Shape: shape}
	for range rows {
		tuning.Truth = append(tuning.Truth, []int32{random.Int32N(int32(shape.Classes))})
	}
	candidates := make([]Candidate, len(skills))
	for c, skill := range skills {
		candidates[c].Cost = float64(len(skills) - c)
		for _, truth := range tuning.Truth {
			for class := range int32(shape.Classes) {
				score := float32(random.NormFloat64())
				if class == truth[0] {
					score += skill
				}
				candidates[c].Scores = append(candidates[c].Scores, score)
			}
		}
	}
	return tuning, candidates
}

func voterOf(choice Choice, candidates []Candidate, count int) (*Voter, []family.Model, []family.Row) {
	var members []family.Model
	for _, member := range choice.Members {
		members = append(members, &table{scores: candidates[member].Scores, classes: choice.Vote.Classes})
	}
	rows := make([]family.Row, count)
	for i := range rows {
		rows[i].Text = strconv.Itoa(i)
	}
	return choice.Vote.NewVoter(members), members, rows
}

// With unit noise, the true log-odds are the score times the skill.
func TestScalingFindsTheTrueTemperature(t *testing.T) {
	tuning, candidates := simulate(1, Shape{Classes: 5}, 5000, 2)
	if scaling := tuning.fitScaling(candidates[0].Scores); math.Abs(float64(scaling.Scale)-2) > 0.15 {
		t.Errorf("the scale is %v, want 2", scaling.Scale)
	}
	tuning.MultiLabel = true
	want := -2 - math.Log(4)
	scaling := tuning.fitScaling(candidates[0].Scores)
	if math.Abs(float64(scaling.Scale)-2) > 0.15 || math.Abs(float64(scaling.Shift)-want) > 0.25 {
		t.Errorf("the scaling is %+v, want 2 and %.2f", scaling, want)
	}
}

func TestChooseTakesTheStrongAndTheAnchor(t *testing.T) {
	for _, rule := range []Rule{Probability, Majority} {
		tuning, candidates := simulate(2, Shape{Classes: 6}, 2000, 1.5, 0, 2, 2, 0.1, 2, 2)
		candidates[0].Anchor, candidates[1].Anchor = true, true
		for c := range candidates { // so far apart that the noise in like members' weights cannot reorder them
			candidates[c].Cost = math.Exp2(candidates[c].Cost)
		}
		choice := Choose(tuning, candidates, Limits{Size: 5, Rule: rule})
		if want := []int{0, 6, 5, 3, 2}; !slices.Equal(choice.Members, want) {
			t.Errorf("%s: the members are %v, want the anchor and then the strong by cost: %v", rule, choice.Members, want)
		}
		if choice.Gain < 0.1 {
			t.Errorf("%s: independent members gain only %v", rule, choice.Gain)
		}
	}
}

// The members are weak enough to leave errors. Where a vote is never wrong, any weights do as well.
func TestAWeakerMemberCountsForLessUnlessTheVoteIsAMajority(t *testing.T) {
	tuning, candidates := simulate(2, Shape{Classes: 6}, 2000, 0.75, 1, 1, 1, 1)
	candidates[0].Anchor = true
	for _, rule := range []Rule{Probability, Majority} {
		members := Choose(tuning, candidates, Limits{Size: 5, Rule: rule}).Vote.Members
		anchor := members[0]
		for _, strong := range members[1:] {
			if rule == Majority && anchor.Weight != strong.Weight {
				t.Errorf("in a majority the anchor has the weight %v, and another member %v", anchor.Weight, strong.Weight)
			} else if rule == Probability && anchor.Weight*anchor.Scale >= strong.Weight*strong.Scale {
				t.Errorf("the weaker anchor %+v counts no less than %+v", anchor, strong)
			}
		}
	}
}

// The true log-odds are the sum of each member's score times its skill, and a copy adds nothing to its original.
func TestTheVoteFindsHowMuchEachMemberAdds(t *testing.T) {
	tuning, candidates := simulate(6, Shape{Classes: 5}, 5000, 1, 1.5, 1.5)
	candidates[2].Scores = candidates[1].Scores
	choice := Choose(tuning, candidates, Limits{Size: 3, Rule: Probability})
	var factors [2]float64
	for turn, member := range choice.Vote.Members {
		factors[min(choice.Members[turn], 1)] += float64(member.Weight * member.Scale)
	}
	if math.Abs(factors[0]-1) > 0.1 || math.Abs(factors[1]-1.5) > 0.1 {
		t.Errorf("the scores count %v times, want 1 and 1.5", factors)
	}
}

func TestAProductKeepsOneMembersDoubt(t *testing.T) {
	members := []family.Model{&table{scores: []float32{3, 0}, classes: 2}, &table{scores: []float32{0, 9}, classes: 2}}
	member := Member{Scaling: Scaling{Scale: 1}, Weight: 0.5}
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	vote := Vote{Shape: Shape{Classes: 2}, Rule: Probability, Members: []Member{member, member}}
	got := must.Get(vote.NewVoter(members).Vote(t.Context(), []family.Row{{Text: "0"}}))[0]
	if want := sigmoid((3 - 9) / 2); math.Abs(float64(got.Probabilities[0])-want) > 1e-5 || math.Abs(float64(got.Agreement)-want) > 1e-5 {
		t.Errorf("%+v, want a probability and an agreement of %v", got, want)
	}
}

func TestSureRowsSkipCostlyMembers(t *testing.T) {
	const count = 2000
	tuning, candidates := simulate(3, Shape{Classes: 6}, count, 5, 5, 5)
	choice := Choose(tuning, candidates, Limits{Size: 3, Rule: Probability})
	voter, members, rows := voterOf(choice, candidates, count)
	right := 0.0
	for i, outcome := range must.Get(voter.Vote(t.Context(), rows)) {
		if int32(best(outcome.Probabilities)) == tuning.Truth[i][0] {
			right++
		}
	}
	if asked := members[2].(*table).asked; asked > count/2 || right/count < choice.Quality.Score-0.003 {
		t.Errorf("the last member saw %d rows; accuracy is %v, and %v with all asked", asked, right/count, choice.Quality.Score)
	}
}

func TestAnAnchorThatIsSurelyWrongAtTimesNeverDecidesAlone(t *testing.T) {
	const count, classes = 2000, 6
	tuning, candidates := simulate(5, Shape{Classes: classes}, count, 5, 5, 5)
	candidates[0].Anchor = true
	for i := 0; i < count; i += 25 {
		candidates[0].Scores[i*classes+int(tuning.Truth[i][0]+1)%classes] = 12
	}
	choice := Choose(tuning, candidates, Limits{Size: 3, Rule: Probability})
	voter, members, rows := voterOf(choice, candidates, count)
	must.Get(voter.Vote(t.Context(), rows))
	if second, third := members[1].(*table).asked, members[2].(*table).asked; second < count*9/10 || third > count/2 {
		t.Errorf("of %d rows, the second member saw %d and the third %d", count, second, third)
	}
}

func TestARowScoresTheSameAloneAndInABatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := Shape{Classes: rapid.IntRange(2, 20).Draw(t, "classes"), MultiLabel: rapid.Bool().Draw(t, "multi")}
		count := rapid.SampledFrom([]int{0, 1, 30, 320}).Draw(t, "rows")
		tuning, candidates := simulate(rapid.Uint64().Draw(t, "seed"), shape, count, 4, 3, 5)
		limits := Limits{Size: rapid.IntRange(1, 4).Draw(t, "size"), Rule: rapid.SampledFrom([]Rule{Probability, Majority}).Draw(t, "rule")}
		choice := Choose(tuning, candidates, limits)
		batch, _, rows := voterOf(choice, candidates, count)
		alone, _, _ := voterOf(choice, candidates, count)
		for i, outcome := range must.Get(batch.Vote(t.Context(), rows)) {
			single := must.Get(alone.Vote(t.Context(), rows[i:i+1]))[0]
			if !slices.Equal(single.Probabilities, outcome.Probabilities) || single.Agreement != outcome.Agreement {
				t.Fatalf("row %d: %v alone, %v in the batch", i, single, outcome)
			}
			var sum float32
			for _, p := range outcome.Probabilities {
				sum += p
			}
			if !shape.MultiLabel && math.Abs(float64(sum)-1) > 1e-4 {
				t.Fatalf("row %d sums to %v", i, sum)
			}
		}
	})
}

func TestARareTagIsLeftToTheAnchor(t *testing.T) {
	const count, rare = 200, 3
	tuning, candidates := simulate(4, Shape{Classes: 4, MultiLabel: true}, count, 3, 3, 3)
	for _, truth := range tuning.Truth[5:] {
		truth[0] %= rare
	}
	candidates[1].Anchor = true
	choice := Choose(tuning, candidates, Limits{Size: 3, Rule: Probability})
	voter, _, rows := voterOf(choice, candidates, count)
	alone := tuning.probabilities(candidates[1].Scores, choice.Vote.Members[0].Scaling)
	for i, outcome := range must.Get(voter.Vote(t.Context(), rows)) {
		own := tuning.row(alone, i)
		if got := outcome.Probabilities; math.Abs(float64(got[rare]-own[rare])) > 1e-6 || got[0] == own[0] {
			t.Fatalf("row %d: the vote gives %v, and the anchor %v", i, got, own)
		}
	}
}

func TestAVoterRecoversFromAMemberThatFails(t *testing.T) {
	tuning, candidates := simulate(1, Shape{Classes: 4}, 50, 1, 1, 1)
	voter, members, rows := voterOf(Choose(tuning, candidates, Limits{Size: 3, Rule: Probability}), candidates, 50)
	want := slices.Clone(must.Get(voter.Vote(t.Context(), rows))[7].Probabilities)
	last := members[2].(*table)
	last.err = errors.New("failed")
	if outcomes, err := voter.Vote(t.Context(), rows); outcomes != nil || !errors.Is(err, last.err) {
		t.Fatalf("%d outcomes, and the error %v", len(outcomes), err)
	}
	last.err = nil
	if got := must.Get(voter.Vote(t.Context(), rows))[7].Probabilities; !slices.Equal(got, want) {
		t.Errorf("after the failure the vote is %v, and before it %v", got, want)
	}
}

// withEncoder returns two cheap candidates, and two encoders of the given skill that cost a thousand times as much.
func withEncoder(seed uint64, rows int, skill float32) (Tuning, []Candidate) {
	tuning, candidates := simulate(seed, Shape{Classes: 6}, rows, 2, 2, skill, skill)
	candidates[0].Anchor, candidates[0].Cost, candidates[1].Cost = true, 1, 2
	for c := 2; c < 4; c++ {
		candidates[c].Encoder, candidates[c].Cost = true, 1000
	}
	return tuning, candidates
}

func TestAnEncoderIsSeatedOnlyIfItHelps(t *testing.T) {
	for _, c := range []struct {
		rows     int
		skill    float32
		encoders int
	}{{2000, 3, 1}, {2000, 0, 0}, {40, 4, 1}, {0, 0, 1}} {
		for seed := range uint64(5) {
			tuning, candidates := withEncoder(seed, c.rows, c.skill)
			choice := Choose(tuning, candidates, Limits{Size: 5, Rule: Probability})
			encoders := slices.DeleteFunc(choice.Members, func(m int) bool { return m < 2 })
			if len(encoders) != c.encoders || choice.Alternative == nil {
				t.Errorf("%+v, seed %d: %d encoders are members, and the alternative is %v", c, seed, len(encoders), choice.Alternative)
			}
		}
	}
}

func TestTheVoteKeepsToItsCostAndKnowsItsResult(t *testing.T) {
	tuning, candidates := withEncoder(1, 3000, 3)
	lastScore := 1.0
	for _, limit := range []float64{0, 200, 50, 3, 1} {
		choice := Choose(tuning, candidates, Limits{Size: 5, Rule: Probability, Cost: limit})
		voter, members, rows := voterOf(choice, candidates, len(tuning.Truth))
		right, cost, near := 0.0, 0.0, 0
		for i, outcome := range must.Get(voter.Vote(t.Context(), rows)) {
			if int32(best(outcome.Probabilities)) == tuning.Truth[i][0] {
				right++
			}
			if outcome.Nearness != 0 {
				near++
			}
		}
		for place, member := range members {
			cost += candidates[choice.Members[place]].Cost * float64(member.(*table).asked) / float64(len(rows))
		}
		score, asked := right/float64(len(rows)), float64(near)/float64(len(rows))
		if limit > 0 && cost > limit || math.Abs(cost-choice.Cost) > 2 ||
			math.Abs(score-choice.Quality.Score) > 1e-3 || score > lastScore ||
			math.Abs(asked-choice.Encoded) > 2e-3 || asked > 0.7 {
			t.Errorf("at a limit of %v, a row costs %v, %v are right and %v are encoded; it says %+v",
				limit, cost, score, asked, choice.Result)
		}
		lastScore = score
	}
}

package labelling_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluiceml/sluice/internal/labelling"
	. "github.com/sluiceml/sluice/internal/labelling/labellingtest" //nolint:revive,staticcheck // the tests' vocabulary
	"github.com/sluiceml/sluice/internal/labelling/simulate"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/crowd"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// user is somebody at the page.
type user struct {
	*testing.T
	project *labelling.Project
	token   string
}

func invite(t *testing.T, p *labelling.Project, role labelling.Role, name string) user {
	return user{t, p, must.Get(p.Invite(t.Context(), role, name))[0]}
}

func (u user) view() labelling.View { return must.Get(u.project.Next(u.Context(), u.token)) }

// answer answers up to n questions.
func (u user) answer(n int, choose func(text string) string) labelling.View {
	view := u.view()
	for ; n > 0 && view.Question != nil; n-- {
		view = must.Get(u.project.Answer(u.Context(), u.token, view.Question.Ticket, choose(view.Question.Text)))
	}
	return view
}

func wrong(n int) func(string) string { return func(text string) string { return Wrong(text, n) } }

func none(string) string { return crowd.NoneOfTheAbove }

func ungated(labellers int) crowd.Quality {
	q := crowd.DefaultQuality().Solo()
	q.Labellers = labellers
	return q
}

func TestTheEntryTestTakesThreeOfFive(t *testing.T) {
	p, _ := New(t, crowd.DefaultQuality(), 10)
	for right, want := range map[int]labelling.Phase{2: labelling.Dismissed, 3: labelling.Asking} {
		u := invite(t, p, labelling.Labeller, fmt.Sprint(right))
		u.answer(5-right, wrong(0))
		view := u.answer(right, func(text string) string {
			if q := u.view().Question; !IsGold(text) || !slices.Contains(q.Choices, Truth(text)) || len(q.Choices) != 10 {
				t.Errorf("the entry test must ask gold, and offer its label among ten: %+v", q)
			}
			return Truth(text)
		})
		if view.Phase != want {
			t.Errorf("%d right: %s, want %s", right, view.Phase, want)
		}
	}
}

func TestVotesAndTheExpert(t *testing.T) {
	for name, c := range map[string]struct {
		votes    []func(string) string
		reliable bool
	}{
		"3-1":     {[]func(string) string{Truth, Truth, Truth, none}, true},
		"2-1-1":   {[]func(string) string{wrong(0), Truth, wrong(1), Truth}, true},
		"2-2":     {[]func(string) string{Truth, Truth, wrong(0), wrong(0)}, false},
		"1-1-1-1": {[]func(string) string{Truth, wrong(0), wrong(1), wrong(2)}, false},
		"none":    {[]func(string) string{none, none, none, Truth}, false},
	} {
		p, _ := New(t, ungated(4), 1)
		expert := invite(t, p, labelling.Expert, "expert")
		for i, vote := range c.votes {
			u := invite(t, p, labelling.Labeller, fmt.Sprint(i))
			if u.view().Question.Votes != nil {
				t.Error("a labeller saw votes")
			}
			u.answer(1, vote)
		}
		if asked := expert.view().Question != nil; asked == c.reliable || (must.Get(p.Pending(t.Context())) == 0) != c.reliable {
			t.Errorf("%s: expert asked = %v", name, asked)
		}
		expert.answer(1, Truth)
		got := must.Get(p.Labelled(t.Context()))
		if len(got) != 1 || got[0].Label != Truth(got[0].Text) || must.Get(p.Pending(t.Context())) != 0 {
			t.Errorf("%s: labelled %+v", name, got)
		}
	}
}

func TestALabellerWhoTurnsCarelessIsRemovedAndTheirRowsAreAskedAgain(t *testing.T) {
	q := crowd.DefaultQuality()
	q.Labellers, q.GoldShare = 1, 0.3
	p, _ := New(t, q, 40)
	careless := invite(t, p, labelling.Labeller, "careless")
	careless.answer(10, Truth)
	if len(must.Get(p.Labelled(t.Context()))) == 0 {
		t.Fatal("no answer counted after the entry test")
	}
	if view := careless.answer(100, wrong(0)); view.Phase != labelling.Dismissed {
		t.Fatalf("phase = %s", view.Phase)
	}
	if s := must.Get(p.Status(t.Context())); s.Open != 40 || s.People[0].Standing != labelling.Removed {
		t.Fatalf("%+v", s)
	}
	invite(t, p, labelling.Labeller, "careful").answer(200, Truth)
	if s := must.Get(p.Status(t.Context())); s.Reliable != 40 || s.Answers != 40 {
		t.Errorf("%+v", s)
	}
}

func TestUndoAndRepeatedRequests(t *testing.T) {
	p, _ := New(t, ungated(1), 3)
	u := invite(t, p, labelling.Labeller, "solo")
	asked := u.view().Question
	for range 2 {
		if view := must.Get(p.Answer(t.Context(), u.token, asked.Ticket, "jam")); view.Answered != 1 {
			t.Fatalf("%+v", view)
		}
	}
	second := u.answer(1, Truth).Undo
	if _, err := p.Undo(t.Context(), u.token, asked.Ticket); !errors.Is(err, labelling.ErrStale) {
		t.Errorf("undid an answer that is not the latest: %v", err)
	}
	for range 2 {
		if view := must.Get(p.Undo(t.Context(), u.token, second)); view.Answered != 1 {
			t.Fatalf("%+v", view)
		}
	}
	if view := must.Get(p.Undo(t.Context(), u.token, asked.Ticket)); view.Question.Text != asked.Text ||
		len(must.Get(p.Labelled(t.Context()))) != 0 {
		t.Fatalf("%+v", view)
	}
	if view := u.answer(9, Truth); view.Phase != labelling.Waiting || view.Answered != 3 || view.Percent != 100 {
		t.Errorf("%+v", view)
	}
	other := invite(t, p, labelling.Labeller, "other")
	if _, err := p.Answer(t.Context(), other.token, asked.Ticket, "jam"); !errors.Is(err, labelling.ErrStale) {
		t.Errorf("answered with another's ticket: %v", err)
	}
}

func TestAnAbandonedQuestionGoesToSomebodyElse(t *testing.T) {
	p, _ := New(t, ungated(1), 1)
	invite(t, p, labelling.Labeller, "gone").view()
	u := invite(t, p, labelling.Labeller, "here")
	if u.view().Question != nil {
		t.Fatal("a held row was handed out")
	}
	p.SetClock(func() time.Time { return time.Now().Add(time.Hour) })
	if u.view().Question == nil {
		t.Fatal("an abandoned row was not handed out")
	}
}

func TestALaterRunTakesOverWithItsOwnSettings(t *testing.T) {
	p, _ := New(t, ungated(4), 3)
	check(p.Drive(t.Context(), "first", ungated(4)))
	invite(t, p, labelling.Labeller, "alone").answer(3, Truth)
	before := must.Get(p.Pending(t.Context()))
	check(p.Drive(t.Context(), "second", ungated(1)))
	if after := must.Get(p.Pending(t.Context())); before != 3 || after != 0 {
		t.Errorf("%d rows pending with four labellers a row, and %d with one", before, after)
	}
	if p.CheckDriver(t.Context(), "first") == nil || p.CheckDriver(t.Context(), "second") != nil {
		t.Error("the wrong run is in charge")
	}
}

func TestRevoking(t *testing.T) {
	p, _ := New(t, ungated(1), 2)
	old := invite(t, p, labelling.Labeller, "a")
	renewed := invite(t, p, labelling.Labeller, "a")
	renewed.answer(1, Truth)
	check(p.Revoke(t.Context(), false, "a"))
	for _, token := range []string{old.token, renewed.token, ""} {
		if _, err := p.Next(t.Context(), token); !errors.Is(err, labelling.ErrNoLink) {
			t.Errorf("a dead link gave %v", err)
		}
	}
	kept := len(must.Get(p.Labelled(t.Context())))
	check(p.Revoke(t.Context(), true, "a"))
	if left := len(must.Get(p.Labelled(t.Context()))); kept != 1 || left != 0 {
		t.Errorf("%d labels after revoking, %d after discarding", kept, left)
	}
}

func TestAfterTheLoopOnlyRowsThatLostAnAnswerAreAsked(t *testing.T) {
	p, _ := New(t, ungated(1), 5)
	invite(t, p, labelling.Labeller, "careless").answer(2, wrong(0))
	check(p.Stop(t.Context(), "it was advanced"))
	careful := invite(t, p, labelling.Labeller, "careful")
	if view := careful.view(); view.Phase != labelling.Finished {
		t.Fatalf("%+v", view)
	}
	check(p.Revoke(t.Context(), true, "careless"))
	if view := careful.answer(9, Truth); view.Phase != labelling.Finished || view.Answered != 2 ||
		len(must.Get(p.Labelled(t.Context()))) != 2 {
		t.Errorf("%+v", view)
	}
}

func TestASimulatedCrowd(t *testing.T) {
	p, _ := New(t, crowd.DefaultQuality(), 60)
	check(must.Get(simulate.Invite(t.Context(), p, 10, Truth)).Work(t.Context()))
	s := must.Get(p.Status(t.Context()))
	for _, person := range s.People {
		if strings.Contains(person.Name, "random") && person.Standing == labelling.Active {
			t.Errorf("%+v", person)
		}
	}
	right := slices.DeleteFunc(must.Get(p.Labelled(t.Context())), func(i labelling.Item) bool { return i.Label != Truth(i.Text) })
	if len(right) < 57 || s.Open+s.Review != 0 || s.Pool != 120 || *s.Alpha < 0.6 {
		t.Errorf("%d right: %+v", len(right), s)
	}
}

// Package simulate stands in for the people of a labelling project, for the demo, benchmarks and tests.
package simulate

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/crowd"
)

// Crowd is some simulated labellers and one simulated expert, who is always right.
type Crowd struct {
	project *labelling.Project
	truth   func(text string) string
	people  []person
	random  *rand.Rand
}

type person struct {
	token    string
	accuracy float64 // 0 for one who answers at random
}

// Invite adds labellers to project. Every fifth is named "simulated-random-N" and answers at random. The others are
// right 80% to 95% of the time, and half of their errors on a row go to the same wrong choice.
// truth gives the label of an anonymized text.
func Invite(ctx context.Context, project *labelling.Project, labellers int, truth func(text string) string) (*Crowd, error) {
	c := &Crowd{project: project, truth: truth, random: rand.New(rand.NewPCG(1, 2))}
	for i := 1; i <= labellers+1; i++ {
		role, name, accuracy := labelling.Labeller, fmt.Sprintf("simulated-careful-%02d", i), 0.8+0.15*c.random.Float64()
		if i > labellers {
			role, name, accuracy = labelling.Expert, "simulated-expert", 1
		} else if i%5 == 0 {
			name, accuracy = fmt.Sprintf("simulated-random-%02d", i), 0
		}
		tokens, err := project.Invite(ctx, role, name)
		if err != nil {
			return nil, err
		}
		c.people = append(c.people, person{tokens[0], accuracy})
	}
	return c, nil
}

// Attend waits for the project at path to exist, invites a crowd, and works on it until its loop stops.
func Attend(ctx context.Context, path string, labellers int, truth func(text string) string) (err error) {
	var project *labelling.Project
	for project == nil {
		if project, err = labelling.Open(ctx, path); errors.Is(err, fs.ErrNotExist) {
			err = pause(ctx)
		}
		if err != nil {
			return err
		}
	}
	defer func() { err = errors.Join(err, project.Close()) }()
	c, err := Invite(ctx, project, labellers, truth)
	for err == nil {
		var view labelling.View
		if view, err = project.Next(ctx, c.people[labellers].token); view.Phase == labelling.Finished {
			break
		}
		err = errors.Join(err, c.Work(ctx), pause(ctx))
	}
	return err
}

func pause(ctx context.Context) error {
	time.Sleep(200 * time.Millisecond)
	return ctx.Err()
}

// Truth returns the labels of raw texts by the form in which a job with the default settings shows them.
func Truth(labels map[string]string) (func(text string) string, error) {
	preparer, err := classifier.Inputs{Strip: true}.NewPreparer(nil)
	if err != nil {
		return nil, err
	}
	shown := map[string]string{}
	for _, text := range slices.Sorted(maps.Keys(labels)) {
		shown[preparer.Prepare(classifier.Input{Text: []string{text}}, nil).Text] = labels[text]
	}
	return func(text string) string { return shown[text] }, nil
}

// Work has everybody answer in turn, until nobody is asked anything.
func (c *Crowd) Work(ctx context.Context) error {
	for asked := true; asked; {
		asked = false
		for _, p := range c.people {
			view, err := c.project.Next(ctx, p.token)
			if err == nil && view.Question != nil {
				asked = true
				_, err = c.project.Answer(ctx, p.token, view.Question.Ticket, c.answer(p, view.Question))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Crowd) answer(p person, q *labelling.Question) string {
	if p.accuracy == 0 {
		return q.Choices[c.random.IntN(len(q.Choices))]
	}
	truth := c.truth(q.Text)
	if c.random.Float64() < p.accuracy {
		if slices.ContainsFunc(c.project.Labels, func(l labelling.Label) bool { return l.Name == truth }) {
			return truth
		}
		return crowd.NoneOfTheAbove
	}
	wrong := slices.DeleteFunc(slices.Sorted(slices.Values(q.Choices)), func(label string) bool { return label == truth })
	if c.random.IntN(2) == 0 {
		return wrong[crc32.ChecksumIEEE([]byte(q.Text))%uint32(len(wrong))]
	}
	return wrong[c.random.IntN(len(wrong))]
}

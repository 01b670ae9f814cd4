package discover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
)

// PublishInput is all that a run has found.
type PublishInput struct {
	AssignInput
	Sample   Sample        `json:"sample"`
	Encoder  steps.Fetched `json:"encoder"`
	Assigned Assigned      `json:"assigned"`
}

// Result sums a run up.
type Result struct {
	Out      string  `json:"out"`
	Codebook string  `json:"codebook,omitempty"`
	Report   string  `json:"report"`
	Encoder  *string `json:"encoder"` // nil if there was none
	Model    string  `json:"model,omitempty"`

	Rows      int64 `json:"rows"`
	Automatic int64 `json:"automatic,omitempty"` // left to the model
	NoTopic   int64 `json:"no_topic"`            // of the others
	Topics    int   `json:"topics"`
	NewTopics int   `json:"new_topics,omitempty"`

	// Found is empty until Complete reads it from Stored, since names are made of the rows' words.
	Found  []Found   `json:"found,omitempty"`
	Stored store.Ref `json:"stored"`

	Notes []string `json:"notes,omitempty"`
	Next  Next     `json:"next,omitzero"`
}

// Next is what the next command needs of the job.
type Next struct {
	Data string   `json:"data"`
	Text []string `json:"text,omitempty"`
}

// Found is one topic.
type Found struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Rows    int64    `json:"rows"`
	Phrases []string `json:"phrases"`
	Verdict Verdict  `json:"model,omitzero"`
}

// countedTopic is a topic with its rows in the whole table.
type countedTopic struct {
	topic
	rows    int64
	nearest string // its name; empty if there is no other
}

// Publish writes the codebook and the report.
func Publish(ctx context.Context, env steps.Env, in PublishInput) (Result, error) {
	stored, err := store.JSON[[]topic](ctx, env.Store, in.Clustered.Topics)
	if err != nil {
		return Result{}, err
	}
	spec, counts := in.Job, in.Assigned.Plus(Counts{Sizes: make([]int64, len(stored))})
	result := Result{
		Out: spec.Out, Codebook: spec.CodebookOut, Model: in.Assigned.Model, Rows: counts.Rows, Automatic: counts.Automatic,
		NoTopic: counts.Rows - counts.Automatic, Topics: len(stored), Stored: store.Name("discover-result", version, env.Run),
		Notes: slices.Concat(in.Assigned.Notes, in.notes(len(stored))), Next: Next{spec.Data.Path, spec.Text},
	}
	if in.Encoder.Ref != "" {
		result.Encoder = &in.Encoder.Name
	}
	all := make([]countedTopic, len(stored))
	for i, t := range stored {
		if all[i] = (countedTopic{topic: t, rows: counts.Sizes[i]}); t.Nearest != i {
			all[i].nearest = stored[t.Nearest].Name
		}
		if result.NoTopic -= counts.Sizes[i]; t.Verdict.New {
			result.NewTopics++
		}
	}
	slices.SortStableFunc(all, func(a, b countedTopic) int { return cmp.Compare(b.rows, a.rows) })
	all = slices.Concat(only(all, true), only(all, false))

	found := steps.Pluck(all, func(t countedTopic) Found { return Found{t.ID, t.Name, t.rows, t.Phrases, t.Verdict} })
	if err := store.PutJSON(ctx, env.Store, result.Stored, found); err != nil {
		return result, err
	}
	page := result.Stored.With(".html")
	result.Report = env.Store.Locate(page)
	if err := env.Store.Put(ctx, page, newPage(in, result, all).Render); err != nil || spec.CodebookOut == "" {
		return result, err
	}
	return result, writeCodebook(ctx, spec, all)
}

func only(all []countedTopic, isNew bool) []countedTopic {
	return slices.DeleteFunc(slices.Clone(all), func(t countedTopic) bool { return t.Verdict.New != isNew })
}

// Complete adds the topics to a result.
func Complete(ctx context.Context, env steps.Env, result Result) (_ Result, err error) {
	result.Found, err = store.JSON[[]Found](ctx, env.Store, result.Stored)
	return result, err
}

func (in PublishInput) notes(found int) (notes []string) {
	const blurred = 0.1 // silhouette
	if in.Encoder.Note != "" {
		notes = append(notes, in.Encoder.Note)
	}
	if found < in.Job.Topics {
		notes = append(notes, fmt.Sprintf("There are too few distinct texts for %d topics.", in.Job.Topics))
	}
	if in.Encoder.Ref != "" && in.Clustered.Encoder == "" {
		notes = append(notes, fmt.Sprintf("The topics come from a sample of %s texts, and a linear model that learned from those placed "+
			"the other rows. To have the encoder read every row, which takes far longer, add --set encode_all=true.",
			report.Count(in.Sample.Texts)))
	}
	if found > 1 && in.Clustered.Silhouette < blurred {
		notes = append(notes, "These topics run into each other, so another number of them may suit as well. To choose it, add --topics.")
	}
	return notes
}

// Answer says in a sentence or two what was found.
func (r Result) Answer() string {
	rows := func(count int64) string { return report.Count(count) + " " + english.PluralWord(int(count), "row", "") }
	topics := english.Plural(r.Topics, "topic", "")
	answer := fmt.Sprintf("Found %s in %s.", topics, rows(r.Rows))
	if r.Model != "" {
		answer = fmt.Sprintf("Of %s, %s sends %s to review or finds them unfamiliar. They hold %s, of which %d %s new.",
			rows(r.Rows), r.Model, report.Count(r.Rows-r.Automatic), topics, r.NewTopics, english.PluralWord(r.NewTopics, "looks", "look"))
	}
	if r.NoTopic > 0 {
		answer += fmt.Sprintf(" %s %s no topic.", rows(r.NoTopic), english.PluralWord(int(r.NoTopic), "fits", "fit"))
	}
	return answer
}

func codebookDestination(spec job.Discover) datasets.Destination {
	return datasets.Destination{Path: spec.CodebookOut, Input: spec.Data}
}

func writeCodebook(ctx context.Context, spec job.Discover, all []countedTopic) error {
	values := []datasets.Values{
		datasets.Text("code", steps.Pluck(all, func(t countedTopic) string { return t.ID })),
		datasets.Text("description", steps.Pluck(all, countedTopic.description)),
		datasets.Integer("rows", steps.Pluck(all, func(t countedTopic) int64 { return t.rows })),
	}
	if spec.Model != "" {
		values = append(values, datasets.Bool("new", steps.Pluck(all, func(t countedTopic) bool { return t.Verdict.New })))
	}
	return datasets.WriteTable(ctx, codebookDestination(spec), values...)
}

// description is read by labellers, and is all that a model trained on the codebook alone knows of the topic.
func (t countedTopic) description() string {
	return cmp.Or(strings.Join(t.Phrases, ", "), t.Name) + ": “" + strings.Join(t.quotes(3, 120), "”, “") + "”"
}

// quotes returns the first examples, each on one line of at most so many characters.
func (t countedTopic) quotes(count, length int) []string {
	return steps.Pluck(t.Examples[:min(len(t.Examples), count)], func(text string) string {
		letters := []rune(strings.Join(strings.Fields(text), " "))
		if len(letters) > length {
			letters = append(letters[:length-1], '…')
		}
		return string(letters)
	})
}

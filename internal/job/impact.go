package job

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/mixed"
	"github.com/sluiceml/sluice/models/mixed/formula"
)

const maxTreatments = 8

// Impact fits a linear mixed model, and measures the time that treatments saved, or their effect on another outcome.
type Impact struct {
	Data datasets.Source `json:"data"`
	// Formula is in lme4's syntax. Without one, the model is built from HandleTime and the other named columns.
	Formula     string   `json:"formula,omitempty"`
	HandleTime  string   `json:"handle_time,omitempty"`
	Outcome     string   `json:"outcome,omitempty"` // is explained in place of the handle time
	Treatments  []string `json:"treatment,omitempty"`
	Agent       string   `json:"agent,omitempty"`
	Issue       string   `json:"issue,omitempty"`
	Time        string   `json:"time,omitempty"`
	Concurrency string   `json:"concurrency,omitempty"`
	Adjust      []string `json:"adjust,omitempty"` // further predictors
	// Unit is that of the handle time. By default it follows the column's name; if that has none, no hours are given.
	Unit   string       `json:"unit,omitempty"`
	Method mixed.Method `json:"method"`
	// SteadyEffect gives a built model one effect for all months.
	SteadyEffect bool `json:"steady_effect,omitempty"`
	// Habits adjusts the savings for how much each agent and issue type uses the treatment on the whole.
	Habits bool   `json:"habits"`
	Seed   uint64 `json:"seed"`
	Out    string `json:"out,omitempty"`
}

// Kind implements Spec.
func (*Impact) Kind() string { return "impact" }

// Title implements Spec.
func (j *Impact) Title() string {
	if !IsFile(j.Data.Path) {
		return cmp.Or(strings.Join(j.Treatments, "-"), "model")
	}
	return fileTitle(j.Data.Path)
}

// SetDefaults implements Spec.
func (j *Impact) SetDefaults() { j.Method, j.Habits, j.Seed = mixed.REML, true, 1 }

// Paths implements Spec.
func (j *Impact) Paths() Paths {
	return Paths{Tables: []*datasets.Source{&j.Data}, Outputs: []*string{&j.Out}}
}

// Validate implements Spec.
func (j *Impact) Validate() error {
	if len(j.Treatments) > maxTreatments {
		return usererr.New("the job has %d treatments; the limit is %d", len(j.Treatments), maxTreatments).Then("compare fewer at a time")
	}
	if err := usererr.First(
		checkData(j.Data.Path),
		usererr.OneOf("--method", []mixed.Method{mixed.REML, mixed.ML}, j.Method),
		usererr.OneOf("--unit", []string{"milliseconds", "seconds", "minutes", "hours", "days"}, cmp.Or(j.Unit, "seconds")),
		j.validateForm(),
		j.validateColumns(),
	); err != nil {
		return err
	}
	f, err := formula.Parse(j.Model(true, true))
	if err != nil || len(j.Treatments) == 0 {
		return err
	}
	if j.Outcome != "" && !f.Response.Mentions(j.Outcome) {
		return usererr.New("the outcome %s is not the formula's response, %s", j.Outcome, f.Response).
			Then("leave out either --outcome or --formula")
	}
	if i := slices.IndexFunc(j.Adjust, f.Response.Mentions); i >= 0 {
		return usererr.New("%s is the response, so it cannot be adjusted for", j.Adjust[i]).Then("leave it out of --adjust")
	}
	return mixed.CheckTreatments(f, j.Treatments)
}

func (j *Impact) validateForm() error {
	switch {
	case j.Formula == "" && (j.HandleTime+j.Outcome == "" || len(j.Treatments) == 0 || j.Agent == ""):
		return usererr.New("impact needs a model").
			Then("name the columns with --handle-time or --outcome, --treatment, --agent and --issue, or give a --formula")
	case j.Formula != "" && (j.HandleTime != "" || j.SteadyEffect):
		return usererr.New("--handle-time and --steady-effect build a formula, and one is given").Then("leave out either them or --formula")
	case slices.ContainsFunc(j.Adjust, func(column string) bool { return strings.TrimSpace(column) == "" }):
		return usererr.New("--adjust is blank").Then("name a column with it")
	case len(j.Treatments) == 0 && j.Outcome != "":
		return usererr.New("--outcome measures the effect of a treatment").Then("name it with --treatment")
	case len(j.Treatments) == 0 && j.Agent+j.Issue+j.Concurrency != "":
		return usererr.New("--agent, --issue and --concurrency break down the savings of a treatment").Then("name it with --treatment")
	}
	return nil
}

func (j *Impact) validateColumns() error {
	named := slices.Concat([]string{cmp.Or(j.Outcome, j.HandleTime), j.Agent, j.Issue, j.Time, j.Concurrency}, j.Treatments, j.Adjust)
	for i, column := range named {
		if column != "" && slices.ContainsFunc(named[:i], func(other string) bool { return formula.SameColumn(column, other) }) {
			return usererr.New("the column %q is named twice", column).Then("give each flag a column of its own")
		}
	}
	return nil
}

// Model returns the job's formula, or else builds the usual one. That has an effect for each month if months is set,
// so that a general trend is not credited to the treatments, and lets theirs vary by month if monthly is set too.
func (j *Impact) Model(months, monthly bool) string {
	if j.Formula != "" {
		return strings.Join(append([]string{j.Formula}, quoteAll(j.Adjust)...), " + ")
	}
	quoted := quoteAll(j.Treatments)
	treatments := strings.Join(quoted, " + ")
	terms := []string{treatments}
	if month := "month(" + formula.Quote(j.Time) + ")"; j.Time != "" && months {
		terms = append(terms, month)
		if monthly && !j.SteadyEffect {
			for _, treatment := range quoted {
				terms = append(terms, treatment+":"+month)
			}
		}
	}
	if j.Concurrency != "" {
		terms = append(terms, formula.Quote(j.Concurrency))
	}
	terms = append(terms, quoteAll(j.Adjust)...)
	for _, group := range []string{j.Agent, j.Issue} {
		if group != "" {
			terms = append(terms, "(1 + "+treatments+" | "+formula.Quote(group)+")")
		}
	}
	response := "log(" + formula.Quote(j.HandleTime) + ")"
	if j.Outcome != "" {
		response = formula.Quote(j.Outcome)
	}
	return response + " ~ " + strings.Join(terms, " + ")
}

func quoteAll(columns []string) (quoted []string) {
	for _, column := range columns {
		quoted = append(quoted, formula.Quote(column))
	}
	return quoted
}

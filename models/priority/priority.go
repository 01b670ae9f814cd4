// Package priority turns a classifier's answer, and other columns of its row, into a priority, a queue and "needs no reply".
//
// The rules are a decision list (Rivest, "Learning Decision Lists", 1987) that people write. We depart from it in
// keeping one list for three outcomes: each is settled by the first rule that holds and sets it.
package priority

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/vm"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/calibrate"
)

// Settings is a rules file.
type Settings struct {
	Priorities []string `json:"priorities"` // the most urgent first; urgent, high, normal and low if empty
	Default    Default  `json:"default"`
	Rules      []Rule   `json:"rules"`
}

// Default is what a row gets where no rule says otherwise.
type Default struct {
	Priority string `json:"priority"` // if empty: normal if there is such a priority, and otherwise the last
	Queue    string `json:"queue"`
}

// Rule sets any of the three outcomes for the rows on which its condition holds.
type Rule struct {
	Name     string `json:"name"`
	When     string `json:"when"`
	Priority string `json:"priority"`
	Queue    string `json:"queue"`
	NoReply  *bool  `json:"no_reply"`
}

// Outcome is what the rules make of a row. A row of the first priority always needs a reply.
type Outcome struct {
	Priority string
	Queue    string
	NoReply  bool
}

// Cells are a row's values in the columns that the rules read.
type Cells struct {
	Texts   []string  // one for each of Rules.TextColumns
	Numbers []float64 // one for each of Rules.NumberColumns; NaN where missing
}

// Row is what the rules see.
type Row struct {
	Labels        []int32 // the class, or the tags that are on; -1 is a label that the model lacks
	Probabilities []float32
	Confidence    float64
	Auto          bool
	Cells
}

// Rules are settings that have been checked against one model's labels. They are read-only.
type Rules struct {
	TextColumns, NumberColumns []string

	settings   Settings
	task       calibrate.Task
	conditions []*vm.Program
	labelSets  [][]int32 // the classes that each call of has, only and probability names
}

// Compile checks the settings, and the labels that they name. Its errors are the user's, and say which rule is at fault.
func Compile(settings Settings, task calibrate.Task) (*Rules, error) {
	if len(settings.Rules) == 0 {
		return nil, usererr.New("there are no rules").Then("list them under the key \"rules\"")
	}
	if len(settings.Priorities) == 0 {
		settings.Priorities = []string{"urgent", "high", "normal", "low"}
	}
	for i, name := range settings.Priorities {
		if name == "" || slices.Contains(settings.Priorities[:i], name) {
			return nil, usererr.New("priorities has a name that is blank or repeated: %q", name)
		}
	}
	usual := settings.Priorities[len(settings.Priorities)-1]
	if slices.Contains(settings.Priorities, "normal") {
		usual = "normal"
	}
	settings.Default.Priority = cmp.Or(settings.Default.Priority, usual)
	if err := usererr.OneOf("default.priority", settings.Priorities, settings.Default.Priority); err != nil {
		return nil, err
	}
	r := &Rules{settings: settings, task: task}
	for i, rule := range settings.Rules {
		if err := r.add(rule); err != nil {
			return nil, fmt.Errorf("%s: %w", r.title(i), err)
		}
	}
	return r, nil
}

func (r *Rules) add(rule Rule) error {
	switch {
	case rule.When == "":
		return usererr.New("it has no \"when\"").Then("give a condition, such as has(\"refund\")")
	case rule.Priority == "" && rule.Queue == "" && rule.NoReply == nil:
		return usererr.New("it sets nothing").Then("give it a priority, a queue or no_reply")
	}
	condition, err := r.compile(rule.When)
	r.conditions = append(r.conditions, condition)
	return usererr.First(err, usererr.OneOf("priority", r.settings.Priorities, cmp.Or(rule.Priority, r.settings.Default.Priority)))
}

func (r *Rules) title(rule int) string {
	if name := r.settings.Rules[rule].Name; name != "" {
		return fmt.Sprintf("rule %d (%s)", rule+1, name)
	}
	return fmt.Sprintf("rule %d", rule+1)
}

// Judge applies rules. It holds one goroutine's scratch space.
type Judge struct {
	machine vm.VM
	scope   scope
	certain []float32
}

// NewJudge returns a judge.
func (r *Rules) NewJudge() *Judge {
	return &Judge{scope: scope{rules: r}, certain: make([]float32, len(r.task.Classes))}
}

// Apply returns a row's outcome.
func (j *Judge) Apply(row Row) (Outcome, error) {
	rules := j.scope.rules
	j.scope.row, j.scope.Confidence, j.scope.Auto = row, row.Confidence, row.Auto
	var outcome Outcome
	var noReply *bool
	for i, rule := range rules.settings.Rules {
		holds, err := j.machine.Run(rules.conditions[i], &j.scope)
		if err != nil { // Its message may quote a cell.
			return Outcome{}, usererr.New("%s cannot be worked out for this row", rules.title(i)).
				Then("look in its condition for a division by zero, an index out of range, or a pattern taken from a column")
		}
		if holds == true {
			outcome.Priority, outcome.Queue = cmp.Or(outcome.Priority, rule.Priority), cmp.Or(outcome.Queue, rule.Queue)
			noReply = cmp.Or(noReply, rule.NoReply)
		}
	}
	outcome.Priority = cmp.Or(outcome.Priority, rules.settings.Default.Priority)
	outcome.Queue = cmp.Or(outcome.Queue, rules.settings.Default.Queue)
	outcome.NoReply = noReply != nil && *noReply && outcome.Priority != rules.settings.Priorities[0]
	return outcome, nil
}

// Deserved returns the outcome that a row would get from a model that was sure of its true labels.
func (j *Judge) Deserved(truth []int32, cells Cells) (Outcome, error) {
	clear(j.certain)
	for _, class := range truth {
		if class >= 0 {
			j.certain[class] = 1
		}
	}
	return j.Apply(Row{Labels: truth, Probabilities: j.certain, Confidence: 1, Auto: true, Cells: cells})
}

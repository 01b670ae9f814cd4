// Package formula reads the model formulas of R's lme4.
//
// The notation is that of Wilkinson and Rogers (1973), "Symbolic description of factorial models for analysis of
// variance", with the random effects of Bates, Mächler, Bolker and Walker (2015), "Fitting linear mixed-effects
// models using lme4", table 2. We add month(), take any kind of quotes around a column's name, and refuse x^2,
// which R silently reads as x.
package formula

import (
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/usererr"
)

const (
	example   = "log(time) ~ x + (1 + x | agent)"
	maxLength = 8000 // bytes; also bounds the parser's recursion
	maxTerms  = 256
	maxRandom = 32
)

// Formula is a linear mixed model, multiplied out.
type Formula struct {
	Text     string // as given
	Response *Expr
	Fixed    Terms
	Random   []Random // with || and / expanded
}

// Random is a set of correlated effects that vary between the levels of a group.
type Random struct {
	Terms
	Group Group
}

// Group is a way to group rows.
type Group struct {
	Name   string  // as lme4 has it, such as cask:batch
	Inputs []Input // the categories whose combinations are the group's levels
}

// Parse reads a formula with at least one random effect.
func Parse(text string) (*Formula, error) {
	if len(text) > maxLength {
		return nil, usererr.New("the formula is longer than %d bytes", maxLength).Then("use fewer terms")
	}
	e, err := parseExpr(text)
	if err != nil {
		return nil, err
	}
	if !e.is("~") {
		return nil, usererr.New("the formula has no ~ after its response").Then("write it like %s", example)
	}
	f := &Formula{Text: text, Response: e.Args[0]}
	if input, plain := f.Response.Input(); plain && input.Role != Either {
		return nil, usererr.New("the response %s is a category", f.Response).Then("put a column of numbers before the ~")
	}
	if err := checkVariable(f.Response); err != nil {
		return nil, err
	}
	fixed, err := f.takeRandom(e.Args[1])
	if err != nil {
		return nil, err
	}
	if f.Fixed, err = expand(plus(&Expr{Kind: Constant, Value: 1}, fixed)); err != nil {
		return nil, err
	}
	if len(f.Random) == 0 {
		return nil, usererr.New("the formula has no random effect, so it is an ordinary regression").
			Then("add the groups that rows share, such as + (1 | agent)")
	}
	return f, nil
}

// plus adds two sums, either of which may be nil.
func plus(left, right *Expr) *Expr {
	if left == nil {
		return right
	}
	if right == nil {
		return left
	}
	return &Expr{Kind: Operator, Text: "+", Args: []*Expr{left, right}}
}

// takeRandom moves the random effects of a sum into f, and returns the rest, or nil.
func (f *Formula) takeRandom(e *Expr) (*Expr, error) {
	switch {
	case e.Kind == Brackets && (e.Args[0].is("|") || e.Args[0].is("||")):
		return nil, f.addRandom(e.Args[0])
	case e.Kind == Brackets:
		return f.takeRandom(e.Args[0])
	case e.is("+"):
		left, err := f.takeRandom(e.Args[0])
		if err != nil {
			return nil, err
		}
		right, err := f.takeRandom(e.Args[1])
		return plus(left, right), err
	case e.is("-"):
		left, err := f.takeRandom(e.Args[0])
		if left == nil {
			return &Expr{Kind: Operator, Text: "-", Args: e.Args[1:]}, err
		}
		return &Expr{Kind: Operator, Text: "-", Args: []*Expr{left, e.Args[1]}}, err
	}
	return e, nil
}

func (f *Formula) addRandom(bar *Expr) error {
	terms, err := expand(bar.Args[0])
	if err != nil {
		return err
	}
	if !terms.Intercept && len(terms.Terms) == 0 {
		return usererr.New("nothing varies in (%s)", bar).Then("write (1 | %s) for a random intercept", bar.Args[1])
	}
	sets := []Terms{terms}
	if bar.is("||") {
		sets = terms.uncorrelated()
	}
	for _, set := range sets {
		for _, group := range nested(bar.Args[1]) {
			inputs, err := groupInputs(group)
			if err != nil {
				return err
			}
			name := group.String()
			if group.Kind == Name {
				name = group.Text
			}
			f.Random = append(f.Random, Random{Terms: set, Group: Group{name, inputs}})
			if len(f.Random) > maxRandom {
				return usererr.New("the formula has more than %d random effects", maxRandom).Then("use fewer")
			}
		}
	}
	return nil
}

// uncorrelated gives the intercept and each term a set of its own, so that they are uncorrelated.
func (t Terms) uncorrelated() []Terms {
	var sets []Terms
	if t.Intercept {
		sets = append(sets, Terms{Intercept: true})
	}
	for _, term := range t.Terms {
		sets = append(sets, Terms{Variables: t.Variables, Terms: []Term{term}})
	}
	return sets
}

// nested expands a/b to the groups b:a and a, innermost first.
func nested(e *Expr) []*Expr {
	if e.Kind == Brackets {
		return nested(e.Args[0])
	}
	if !e.is("/") {
		return []*Expr{e}
	}
	outer := nested(e.Args[0])
	within := outer[0]
	if within.Kind == Operator {
		within = &Expr{Kind: Brackets, Args: []*Expr{within}}
	}
	return append([]*Expr{{Kind: Operator, Text: ":", Args: []*Expr{e.Args[1], within}}}, outer...)
}

func groupInputs(e *Expr) ([]Input, error) {
	if input, plain := e.Input(); plain {
		if input.Role == Either { // an id that looks like a number is still a group
			input.Role = Category
		}
		return []Input{input}, nil
	}
	if e.Kind != Brackets && !e.is(":") {
		return nil, usererr.New("the formula cannot group by %s", e).Then("after the |, write a column, a:b or a/b")
	}
	var inputs []Input
	for _, arg := range e.Args {
		more, err := groupInputs(arg)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, more...)
	}
	return inputs, nil
}

// Predictors returns the distinct variables of the fixed and the random terms.
func (f *Formula) Predictors() []*Expr {
	var variables []*Expr
	seen := map[string]bool{}
	add := func(t Terms) {
		for _, index := range slices.Concat(t.Terms...) {
			if v := t.Variables[index]; !seen[v.String()] {
				seen[v.String()] = true
				variables = append(variables, v)
			}
		}
	}
	add(f.Fixed)
	for _, random := range f.Random {
		add(random.Terms)
	}
	return variables
}

// Inputs returns the distinct columns and roles that a fit reads.
func (f *Formula) Inputs() []Input {
	var inputs []Input
	add := func(input Input) {
		if !slices.Contains(inputs, input) {
			inputs = append(inputs, input)
		}
	}
	for i, v := range append([]*Expr{f.Response}, f.Predictors()...) {
		if input, plain := v.Input(); plain && i > 0 {
			add(input)
			continue
		}
		for _, column := range v.Columns() {
			add(Input{column, Number})
		}
	}
	for _, random := range f.Random {
		for _, input := range random.Group.Inputs {
			add(input)
		}
	}
	return inputs
}

// Predictor returns the first predictor that is computed from the column, or nil.
func (f *Formula) Predictor(column string) *Expr {
	for _, v := range f.Predictors() {
		if v.Mentions(column) {
			return v
		}
	}
	return nil
}

// SameColumn reports whether two names find the same column of a table, where case and outer spaces do not count.
func SameColumn(a, b string) bool {
	return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b))
}

package formula

import (
	"cmp"
	"slices"

	"github.com/sluiceml/sluice/internal/usererr"
)

// Terms is a sum of terms: the fixed part of a model, or what varies in one group.
type Terms struct {
	Intercept bool
	Variables []*Expr // in order of first mention
	Terms     []Term  // main effects first, then interactions by their order
}

// Term is a product of variables, as ascending indexes into Terms.Variables.
type Term []int

// expand multiplies out a sum as R's terms() does.
func expand(e *Expr) (Terms, error) {
	t := Terms{Intercept: true}
	terms, err := t.encode(e, true)
	slices.SortStableFunc(terms, func(a, b Term) int { return cmp.Compare(len(a), len(b)) })
	t.Terms = terms
	return t, err
}

// encode returns the terms of e. Where adding is false, e is being taken away, which turns 1 into 0.
func (t *Terms) encode(e *Expr, adding bool) ([]Term, error) {
	switch {
	case e.Kind == Constant && (e.Value == 0 || e.Value == 1):
		t.Intercept = (e.Value == 1) == adding
		return nil, nil
	case e.Kind == Name || e.Kind == Call:
		return t.variable(e)
	case e.Kind == Brackets:
		return t.encode(e.Args[0], adding)
	case e.Kind == Operator && len(e.Args) == 1:
		terms, err := t.encode(e.Args[0], adding == (e.Text == "+"))
		if e.Text == "-" {
			terms = nil
		}
		return terms, err
	case e.is("^"):
		return t.power(e, adding)
	case e.is("+") || e.is("-") || e.is(":") || e.is("*") || e.is("/"):
		return t.combine(e, adding)
	}
	return nil, usererr.New("the formula cannot use %s as a term", e).
		Then("put arithmetic inside I(), and add each random effect in brackets of its own, as in %s", example)
}

func (t *Terms) variable(e *Expr) ([]Term, error) {
	if err := checkVariable(e); err != nil {
		return nil, err
	}
	name := e.String()
	index := slices.IndexFunc(t.Variables, func(v *Expr) bool { return v.String() == name })
	if index < 0 {
		index = len(t.Variables)
		t.Variables = append(t.Variables, e)
	}
	return []Term{{index}}, nil
}

func (t *Terms) combine(e *Expr, adding bool) ([]Term, error) {
	left, err := t.encode(e.Args[0], adding)
	if err != nil {
		return nil, err
	}
	right, err := t.encode(e.Args[1], adding == (e.Text != "-"))
	if err != nil {
		return nil, err
	}
	switch e.Text {
	case "-":
		return slices.DeleteFunc(left, func(term Term) bool { return holds(right, term) }), nil
	case ":":
		return distinct(products(left, right))
	case "*":
		return distinct(slices.Concat(left, right, products(left, right)))
	case "/":
		return distinct(slices.Concat(left, products([]Term{slices.Concat(left...)}, right)))
	}
	return distinct(slices.Concat(left, right))
}

func (t *Terms) power(e *Expr, adding bool) ([]Term, error) {
	order := e.Args[1]
	if order.Kind != Constant || order.Value < 1 || e.Args[0].Kind != Brackets {
		return nil, usererr.New("in a formula, ^ crosses the terms of a sum, so %s is not a power", e).
			Then("write I(%s) for a power, or (a + b)^2 for interactions", e)
	}
	base, err := t.encode(e.Args[0], adding)
	terms := base
	for i := 1; err == nil && i < len(base) && float64(i) < order.Value; i++ {
		terms, err = distinct(products(base, terms))
	}
	return terms, err
}

func products(left, right []Term) []Term {
	var terms []Term
	for _, a := range left {
		for _, b := range right {
			term := slices.Concat(a, b)
			slices.Sort(term)
			terms = append(terms, slices.Compact(term))
		}
	}
	return terms
}

func distinct(terms []Term) ([]Term, error) {
	var kept []Term
	for _, term := range terms {
		if !holds(kept, term) {
			kept = append(kept, term)
		}
		if len(kept) > maxTerms {
			return nil, usererr.New("the formula multiplies out to more than %d terms", maxTerms).Then("use fewer interactions")
		}
	}
	return kept, nil
}

func holds(terms []Term, term Term) bool {
	return slices.ContainsFunc(terms, func(other Term) bool { return slices.Equal(term, other) })
}

// HasMargin reports whether the term at index, without one of its variables, lies within an earlier term.
// A category is then coded against its first level; otherwise every level gets a column.
func (t Terms) HasMargin(index, variable int) bool {
	term := t.Terms[index]
	return len(term) == 1 || slices.ContainsFunc(t.Terms[:index], func(earlier Term) bool {
		return !slices.ContainsFunc(term, func(v int) bool { return v != variable && !slices.Contains(earlier, v) })
	})
}

func checkVariable(e *Expr) error {
	if _, plain := e.Input(); plain {
		return nil
	}
	if len(e.Columns()) == 0 {
		return usererr.New("%s in the formula names no column", e).Then("write the formula like %s", example)
	}
	return checkArithmetic(e)
}

func checkArithmetic(e *Expr) error {
	if e.Kind == Call && arithmetic(e.Text) == nil || e.is(":") || e.is("|") || e.is("||") {
		return usererr.New("the formula cannot compute %s", e).
			Then("use %s; the last two take just a column, and stand alone", functionNames)
	}
	for _, arg := range e.Args {
		if err := checkArithmetic(arg); err != nil {
			return err
		}
	}
	return nil
}

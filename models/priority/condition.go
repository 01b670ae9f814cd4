package priority

import (
	"errors"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/sluiceml/sluice/internal/usererr"
)

const vocabulary = `a condition may use has("LABEL"), only("LABEL"), probability("LABEL"), ` +
	`confidence, auto, column("NAME") and number("NAME")`

// scope is what a condition runs on. Its methods are the functions that users call, with the names in their
// arguments already turned into positions, so that no name can escape the check against the model and the table.
type scope struct {
	Confidence float64 `expr:"confidence"`
	Auto       bool    `expr:"auto"`

	rules *Rules
	row   Row
}

func (s *scope) Has(set int) bool {
	return slices.ContainsFunc(s.row.Labels, func(class int32) bool { return slices.Contains(s.rules.labelSets[set], class) })
}

func (s *scope) Only(set int) bool {
	isOther := func(class int32) bool { return !slices.Contains(s.rules.labelSets[set], class) }
	return len(s.row.Labels) > 0 && !slices.ContainsFunc(s.row.Labels, isOther)
}

func (s *scope) Probability(set int) float64 {
	var sum, most float64
	for _, class := range s.rules.labelSets[set] {
		probability := float64(s.row.Probabilities[class])
		sum, most = sum+probability, max(most, probability)
	}
	if s.rules.task.MultiLabel { // Tags do not exclude each other.
		return most
	}
	return min(sum, 1)
}

func (s *scope) Column(position int) string { return strings.TrimSpace(s.row.Texts[position]) }

func (s *scope) Number(position int) float64 { return s.row.Numbers[position] }

func (r *Rules) compile(condition string) (*vm.Program, error) {
	names := &resolver{rules: r}
	// Most builtins stay off: among them is the clock, and a row's outcome must depend on the row alone.
	program, err := expr.Compile(condition, expr.Env(&scope{}), expr.AsBool(), expr.Patch(names),
		expr.DisableAllBuiltins(), expr.EnableBuiltin("lower"), expr.EnableBuiltin("len"))
	var located *file.Error
	switch {
	case names.err != nil:
		return nil, names.err
	case errors.As(err, &located):
		return nil, usererr.New("%s, at character %d of the condition", located.Message, located.Column+1).Then(vocabulary)
	case err != nil:
		return nil, usererr.New("the condition must be true or false: %v", err).Then(vocabulary)
	}
	return program, nil
}

// resolver rewrites each call of a function of ours into a call of scope's method.
type resolver struct {
	rules *Rules
	err   error
}

// Visit implements ast.Visitor. A call's name and arguments are visited before the call.
func (v *resolver) Visit(node *ast.Node) {
	switch node := (*node).(type) {
	case *ast.IdentifierNode:
		if strings.ToLower(node.Value) != node.Value || node.Value == "$env" { // These would reach the methods unchecked.
			v.err = usererr.First(v.err, usererr.New("unknown name %s", node.Value).Then(vocabulary))
		}
	case *ast.CallNode:
		if callee, named := node.Callee.(*ast.IdentifierNode); named && v.err == nil {
			v.err = v.resolve(callee, node)
		}
	}
}

func (v *resolver) resolve(callee *ast.IdentifierNode, call *ast.CallNode) error {
	var names []string
	for _, argument := range call.Arguments {
		if name, quoted := argument.(*ast.StringNode); quoted {
			names = append(names, name.Value)
		}
	}
	var position int
	var err error
	switch function := callee.Value; function {
	case "has", "only", "probability":
		if len(names) == 0 || len(names) < len(call.Arguments) {
			return usererr.New("%s takes labels in quotes, as in %[1]s(\"refund\")", function)
		}
		position, err = v.rules.addLabelSet(names)
	case "column", "number":
		if len(names) != 1 || len(call.Arguments) != 1 {
			return usererr.New("%s takes one column's name in quotes, as in %[1]s(\"amount\")", function)
		}
		columns := &v.rules.TextColumns
		if function == "number" {
			columns = &v.rules.NumberColumns
		}
		if position = slices.Index(*columns, names[0]); position < 0 {
			position, *columns = len(*columns), append(*columns, names[0])
		}
	default:
		return nil
	}
	callee.Value = strings.ToUpper(callee.Value[:1]) + callee.Value[1:]
	call.Arguments = []ast.Node{&ast.IntegerNode{Value: position}}
	return err
}

func (r *Rules) addLabelSet(labels []string) (position int, err error) {
	var set []int32
	for _, label := range labels {
		classes := r.task.ClassesUnder(label)
		if len(classes) == 0 {
			known := slices.Concat(r.task.Classes, slices.Concat(r.task.Paths...))
			return 0, usererr.New("the model has no label %q", label).Then("did you mean %q?", usererr.Nearest(label, known))
		}
		set = append(set, classes...)
	}
	slices.Sort(set)
	r.labelSets = append(r.labelSets, slices.Compact(set))
	return len(r.labelSets) - 1, nil
}

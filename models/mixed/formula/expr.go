package formula

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Expr is a node of a parsed formula.
type Expr struct {
	Kind  Kind
	Text  string  // the column, function or operator
	Value float64 // of a Constant
	Args  []*Expr
}

// Kind tells the nodes of a formula apart.
type Kind int

// The kinds of node.
const (
	Name     Kind = iota // a column
	Constant             // a number
	Call                 // a function of one argument
	Brackets             // one argument in brackets
	Operator             // with one or two arguments
)

// Role is how a column's cells are read.
type Role string

// The roles of a column. One column may have several in one formula.
const (
	Number   Role = "number"
	Category Role = "category"
	Month    Role = "month"  // a category: the calendar month of a time
	Either   Role = "either" // a number if its cells are numbers, else a category
)

// Input is a column in one role.
type Input struct {
	Column string `json:"column"`
	Role   Role   `json:"role"`
}

const functionNames = "log, log2, log10, log1p, sqrt, exp, abs, I, factor and month"

func arithmetic(function string) func(float64) float64 {
	switch function {
	case "log":
		return math.Log
	case "log2":
		return math.Log2
	case "log10":
		return math.Log10
	case "log1p":
		return math.Log1p
	case "sqrt":
		return math.Sqrt
	case "exp":
		return math.Exp
	case "abs":
		return math.Abs
	case "I":
		return func(x float64) float64 { return x }
	}
	return nil
}

// Input returns the column that e stands for, if it does so with no arithmetic.
func (e *Expr) Input() (Input, bool) {
	if e.Kind == Name {
		return Input{e.Text, Either}, true
	}
	if e.Kind == Call && e.Args[0].Kind == Name {
		switch e.Text {
		case "factor", "as.factor":
			return Input{e.Args[0].Text, Category}, true
		case "month":
			return Input{e.Args[0].Text, Month}, true
		}
	}
	return Input{}, false
}

// Columns returns the columns that e mentions, in order and with repeats.
func (e *Expr) Columns() []string {
	if e.Kind == Name {
		return []string{e.Text}
	}
	var columns []string
	for _, arg := range e.Args {
		columns = append(columns, arg.Columns()...)
	}
	return columns
}

// Mentions reports whether e is computed from the column.
func (e *Expr) Mentions(column string) bool {
	return slices.ContainsFunc(e.Columns(), func(name string) bool { return SameColumn(name, column) })
}

// Evaluate computes an arithmetic expression for n rows, in a new slice.
func (e *Expr) Evaluate(n int, column func(name string) []float64) []float64 {
	switch e.Kind {
	case Name:
		return slices.Clone(column(e.Text))
	case Constant:
		return slices.Repeat([]float64{e.Value}, n)
	}
	values := e.Args[0].Evaluate(n, column)
	switch {
	case e.Kind == Call:
		function := arithmetic(e.Text)
		for i, x := range values {
			values[i] = function(x)
		}
	case len(e.Args) == 2:
		for i, y := range e.Args[1].Evaluate(n, column) {
			values[i] = operate(e.Text[0], values[i], y)
		}
	case e.Text == "-":
		for i, x := range values {
			values[i] = -x
		}
	}
	return values
}

func operate(operator byte, x, y float64) float64 {
	switch operator {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	case '/':
		return x / y
	}
	return math.Pow(x, y)
}

// String writes e as R does, so that coefficients have the names that lme4 gives them.
func (e *Expr) String() string {
	switch {
	case e.Kind == Name:
		return Quote(e.Text)
	case e.Kind == Constant:
		return strconv.FormatFloat(e.Value, 'g', -1, 64)
	case e.Kind == Call || e.Kind == Brackets:
		return e.Text + "(" + e.Args[0].String() + ")"
	case len(e.Args) == 1:
		return e.Text + e.Args[0].String()
	case strings.Contains("/^:", e.Text):
		return e.Args[0].String() + e.Text + e.Args[1].String()
	}
	return e.Args[0].String() + " " + e.Text + " " + e.Args[1].String()
}

// Quote writes a column's name as a formula needs it: in backticks, unless it is a plain word.
func Quote(column string) string {
	plain := column != ""
	for i, r := range column {
		plain = plain && (startsName(r) || i > 0 && continuesName(r))
	}
	if plain {
		return column
	}
	return "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(column) + "`"
}

func startsName(r rune) bool { return unicode.IsLetter(r) || r == '_' }

func continuesName(r rune) bool {
	return startsName(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '.'
}

func (e *Expr) is(operator string) bool {
	return e.Kind == Operator && e.Text == operator && len(e.Args) == 2
}

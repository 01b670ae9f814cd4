package formula

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/sluiceml/sluice/internal/usererr"
)

// parser reads R's expression syntax by precedence climbing.
type parser struct {
	text []rune
	at   int
}

const signPrecedence = 6

func precedence(operator string) int {
	switch operator {
	case "~":
		return 1
	case "|", "||":
		return 2
	case "+", "-":
		return 3
	case "*", "/":
		return 4
	case ":":
		return 5
	case "^":
		return signPrecedence + 1
	}
	return 0
}

func parseExpr(text string) (*Expr, error) {
	p := &parser{text: []rune(text)}
	e, err := p.expression(1)
	if err == nil && p.peek() != "" {
		return nil, p.expected("an operator such as +")
	}
	return e, err
}

// peek skips spaces and returns the next operator or character, or "" at the end.
func (p *parser) peek() string {
	for p.at < len(p.text) && unicode.IsSpace(p.text[p.at]) {
		p.at++
	}
	switch {
	case p.at == len(p.text):
		return ""
	case p.text[p.at] == '|' && p.at+1 < len(p.text) && p.text[p.at+1] == '|':
		return "||"
	}
	return string(p.text[p.at])
}

func (p *parser) expected(what string) error {
	found := "ends"
	if next := p.peek(); next != "" {
		found = "has " + strconv.Quote(next)
	}
	return usererr.New("the formula %s at character %d, where it needs %s", found, p.at+1, what).
		Then("write it like %s, with backticks around a column name that has spaces or signs", example)
}

func (p *parser) expression(least int) (*Expr, error) {
	left, err := p.operand()
	for err == nil && precedence(p.peek()) >= least {
		operator := p.peek()
		p.at += len(operator)
		tighter := precedence(operator) + 1
		if operator == "^" { // binds to the right
			tighter--
		}
		var right *Expr
		right, err = p.expression(tighter)
		left = &Expr{Kind: Operator, Text: operator, Args: []*Expr{left, right}}
	}
	return left, err
}

func (p *parser) operand() (*Expr, error) {
	next := p.peek()
	switch {
	case next == "":
	case next == "+" || next == "-":
		p.at++
		arg, err := p.expression(signPrecedence)
		return &Expr{Kind: Operator, Text: next, Args: []*Expr{arg}}, err
	case next == "(":
		return p.bracketed(Brackets, "")
	case strings.Contains("`\"'", next):
		return p.quoted()
	case strings.Contains("0123456789.", next):
		return p.number()
	case startsName(p.text[p.at]):
		name := p.take(continuesName)
		if p.peek() == "(" {
			return p.bracketed(Call, name)
		}
		return &Expr{Kind: Name, Text: name}, nil
	}
	return nil, p.expected("a column, a number or a bracket")
}

func (p *parser) take(belongs func(rune) bool) string {
	start := p.at
	for p.at < len(p.text) && belongs(p.text[p.at]) {
		p.at++
	}
	return string(p.text[start:p.at])
}

func (p *parser) bracketed(kind Kind, function string) (*Expr, error) {
	p.at++
	arg, err := p.expression(precedence("|"))
	if err != nil {
		return nil, err
	}
	if p.peek() != ")" {
		return nil, p.expected("a closing bracket")
	}
	p.at++
	return &Expr{Kind: kind, Text: function, Args: []*Expr{arg}}, nil
}

func (p *parser) quoted() (*Expr, error) {
	quote := p.text[p.at]
	var name []rune
	for p.at++; p.at < len(p.text); p.at++ {
		if p.text[p.at] == quote {
			p.at++
			return &Expr{Kind: Name, Text: string(name)}, nil
		}
		if p.text[p.at] == '\\' && p.at+1 < len(p.text) {
			p.at++
		}
		name = append(name, p.text[p.at])
	}
	return nil, p.expected("a closing " + string(quote))
}

func (p *parser) number() (*Expr, error) {
	start := p.at
	digits := p.take(func(r rune) bool {
		return continuesName(r) || (r == '+' || r == '-') && unicode.ToLower(p.text[p.at-1]) == 'e'
	})
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		p.at = start
		return nil, p.expected("a column or a number")
	}
	return &Expr{Kind: Constant, Value: value}, nil
}

package formula

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/usererr"
)

func spell(t Terms) string {
	parts := []string{"0"}
	if t.Intercept {
		parts[0] = "1"
	}
	for _, term := range t.Terms {
		var names []string
		for _, v := range term {
			names = append(names, t.Variables[v].String())
		}
		parts = append(parts, strings.Join(names, ":"))
	}
	return strings.Join(parts, " + ")
}

func spellAll(f *Formula) string {
	text := f.Response.String() + " ~ " + spell(f.Fixed)
	for _, random := range f.Random {
		text += " + (" + spell(random.Terms) + " | " + random.Group.Name + ")"
	}
	return text
}

func TestFormulasMultiplyOut(t *testing.T) {
	for text, want := range map[string]string{
		"y ~ (1|g)":                         "y ~ 1 + (1 | g)",
		"y~a*b+c+(x|g)":                     "y ~ 1 + a + b + c + a:b + (1 + x | g)",
		"y ~ b:a + a + a:b + (1|g)":         "y ~ 1 + a + b:a + (1 | g)",
		"y ~ 0 + a + (0 + x | g)":           "y ~ 0 + a + (0 + x | g)",
		"y ~ -1 + a + (x - 1 | g)":          "y ~ 0 + a + (0 + x | g)",
		"y ~ (1|g) - 1":                     "y ~ 0 + (1 | g)",
		"y ~ a/b + (x + z || g)":            "y ~ 1 + a + a:b + (1 | g) + (0 + x | g) + (0 + z | g)",
		"y ~ (a+b+c)^2 - a:c + (1|g:h)":     "y ~ 1 + a + b + c + a:b + b:c + (1 | g:h)",
		"y ~ (1 | a/b/c)":                   "y ~ 1 + (1 | c:(b:a)) + (1 | b:a) + (1 | a)",
		"log(y/60) ~ I(x^2) + (1|month(t))": "log(y/60) ~ 1 + I(x^2) + (1 | month(t))",
		"'处理 时间' ~ log(x+1) + (1|\"a b\")":  "`处理 时间` ~ 1 + log(x + 1) + (1 | a b)",
	} {
		if f, err := Parse(text); err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := spellAll(f); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}

func TestMistakesAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "ends at character 1",
		"y + x":                   "no ~",
		"y ~ x":                   "no random effect",
		"y ~ x + (1|g":            "closing bracket",
		"y ~ x + 1|g":             "brackets of its own",
		"y ~ x:(1|g)":             "brackets of its own",
		"handle time ~ (1|g)":     "backticks",
		"y ~ `x + (1|g)":          "closing `",
		"y ~ x^2 + (1|g)":         "I(x^2)",
		"y ~ scale(x) + (1|g)":    "cannot compute scale(x)",
		"y ~ (0|g)":               "nothing varies",
		"y ~ (1|g+h)":             "cannot group by",
		"factor(y) ~ (1|g)":       "is a category",
		"y ~ a*b*c*d*e*f*g*h*i*j": "more than 256 terms",
	} {
		if _, err := Parse(text); !usererr.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestArithmeticHasRsPrecedence(t *testing.T) {
	f, err := Parse("I(-x^2 + 2^x^2/4 - log(x)*1e+1) ~ (1|g)")
	if err != nil {
		t.Fatal(err)
	}
	got := f.Response.Evaluate(1, func(string) []float64 { return []float64{3} })[0]
	if want := -9 + 128 - 10*math.Log(3); math.Abs(got-want) > 1e-12 {
		t.Errorf("got %g, want %g", got, want)
	}
}

func TestAnyColumnCanBeQuoted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.String().Draw(t, "name")
		f, err := Parse("y ~ " + Quote(name) + " + (1 | " + Quote(name) + ")")
		if want := []Input{{"y", Number}, {name, Either}, {name, Category}}; err != nil || !slices.Equal(f.Inputs(), want) {
			t.Fatalf("got %v, %v", f, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{example, "y ~ (a+b)^2 - 1 + (x || a/b)", "`a\\`` ~ I(-x/2e3) + (1|factor(g):h)", "y ~ 1:a/0 + (1|(a))"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse(text)
		if err != nil {
			if !usererr.Is(err) {
				t.Fatal(err)
			}
			return
		}
		parsed.Inputs()
		for _, v := range append(parsed.Predictors(), parsed.Response) {
			if again, err := parseExpr(v.String()); err != nil || again.String() != v.String() {
				t.Fatalf("%s reads back as %v, %v", v, again, err)
			}
			if _, plain := v.Input(); !plain {
				v.Evaluate(1, func(string) []float64 { return []float64{1} })
			}
		}
	})
}

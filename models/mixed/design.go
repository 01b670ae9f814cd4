package mixed

import (
	"cmp"
	"slices"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/mixed/formula"
)

// Limits on the size of a model.
const (
	maxFixedColumns = 2000
	maxGroupColumns = 40        // random effects for each level of one group
	maxCrossed      = 8000      // effects in the dense part of the system, which takes 8·n² bytes
	maxProducts     = 100 << 20 // numbers in the cross-products
)

// MaxLevels is the most levels that a category or a group may have.
const MaxLevels = 2_000_000

const interceptName = "(Intercept)"

// design is the matrices Z and X of a formula, described but never built.
type design struct {
	sample *Sample
	groups []*part  // the columns of Z, by grouping
	blocks []*block // the random effects, in lme4's order
	fixed  *part    // the columns of X, and last the response
}

// part is a set of columns that is repeated for each level of a grouping. The fixed part has one level.
type part struct {
	*grouping
	names []string
	terms []*term
}

// block is a range of a group's columns whose effects are correlated.
type block struct {
	group        *part
	first, width int
}

// term is a product of variables. It fills a range of a part's columns, and each row has one entry among them.
type term struct {
	first      int
	numbers    []*formula.Expr
	categories []coding
	centred    bool    // whether an intercept lets us subtract centre, to keep the cross-products accurate
	centre     float64 // set from the first chunk
	response   bool
}

// coding gives the levels of a category their columns within a term.
type coding struct {
	column int
	skip   int // 1 if the first level is the reference, else 0
	stride int
}

func (p *part) width() int { return len(p.names) }

func (p *part) effects() int { return p.width() * len(p.levels) }

// parts returns the groups and then the fixed part.
func (d *design) parts() []*part { return append(slices.Clone(d.groups), d.fixed) }

func newDesign(f *formula.Formula, sample *Sample) (*design, error) {
	d := &design{sample: sample, fixed: &part{grouping: singleGroup()}}
	if err := d.addTerms(d.fixed, f.Fixed); err != nil {
		return nil, err
	}
	d.fixed.terms = append(d.fixed.terms, &term{
		first: d.fixed.width(), numbers: []*formula.Expr{f.Response}, centred: f.Fixed.Intercept, response: true,
	})
	d.fixed.names = append(d.fixed.names, f.Response.String())
	for _, random := range f.Random {
		if err := d.addRandom(random); err != nil {
			return nil, err
		}
	}
	// lme4 lists the groups with the most levels first; when it has to sort them, it reverses ties.
	byLevels := func(a, b *block) int { return cmp.Compare(len(b.group.levels), len(a.group.levels)) }
	if !slices.IsSortedFunc(d.blocks, byLevels) {
		slices.Reverse(d.blocks)
		slices.SortStableFunc(d.blocks, byLevels)
	}
	return d, d.orderGroups()
}

func (d *design) addRandom(random formula.Random) error {
	index := slices.IndexFunc(d.groups, func(p *part) bool { return p.name == random.Group.Name })
	if index < 0 {
		g, err := newGrouping(random.Group, d.sample)
		if err != nil {
			return err
		}
		index, d.groups = len(d.groups), append(d.groups, &part{grouping: g})
	}
	group := d.groups[index]
	b := &block{group: group, first: group.width()}
	if err := d.addTerms(group, random.Terms); err != nil {
		return err
	}
	b.width = group.width() - b.first
	d.blocks = append(d.blocks, b)
	switch levels := len(group.levels); {
	case levels == 1:
		return usererr.New("the group %s has only one level, so it has no spread to estimate", group.name).
			Then("leave it out of the model")
	case group.width() > maxGroupColumns:
		return usererr.New("%d effects vary by %s; the limit is %d", group.width(), group.name, maxGroupColumns).
			Then("make a category with many levels a group of its own, as in (1 | a:b)")
	case int64(levels*b.width) >= d.sample.Rows:
		return usererr.New("the group %s has %d random effects for %d rows, so they cannot be told from noise",
			group.name, levels*b.width, d.sample.Rows).Then("group by a column that many rows share, or use fewer random slopes")
	}
	return nil
}

// addTerms gives p the columns of R's model.matrix with treatment contrasts.
func (d *design) addTerms(p *part, terms formula.Terms) error {
	if terms.Intercept {
		p.terms = append(p.terms, &term{first: p.width()})
		p.names = append(p.names, interceptName)
	}
	spansIntercept := terms.Intercept
	for index, variables := range terms.Terms {
		t, names := &term{first: p.width()}, []string{""}
		for _, v := range variables {
			variable := terms.Variables[v]
			labels := []string{""}
			if column, isCategory := d.category(variable); isCategory {
				code := coding{column: column, stride: len(names)}
				labels = d.sample.columns[column].Levels
				// A category with one level keeps its column, which is then found to be constant, and named.
				if spansIntercept && terms.HasMargin(index, v) && len(labels) > 1 {
					code.skip = 1
				}
				spansIntercept, labels = true, labels[code.skip:]
				t.categories = append(t.categories, code)
			} else {
				t.numbers = append(t.numbers, variable)
			}
			if p.width()+len(names)*len(labels) > maxFixedColumns {
				return usererr.New("with %s, the model has more than %d columns", variable, maxFixedColumns).
					Then("make a category with many levels a group, as in (1 | %s)", variable)
			}
			names = crossNames(names, variable.String(), labels)
		}
		t.centred = terms.Intercept && len(t.categories) == 0
		p.terms, p.names = append(p.terms, t), append(p.names, names...)
	}
	return nil
}

func (d *design) category(variable *formula.Expr) (column int, isCategory bool) {
	input, plain := variable.Input()
	if !plain {
		return 0, false
	}
	column = columnIndex(d.sample.columns, input)
	return column, d.sample.columns[column].isCategory()
}

// crossNames names the products of some columns with those of one more variable; the earlier vary faster.
func crossNames(names []string, variable string, labels []string) []string {
	var crossed []string
	for _, label := range labels {
		for _, name := range names {
			if name != "" {
				name += ":"
			}
			crossed = append(crossed, name+variable+label)
		}
	}
	return crossed
}

// orderGroups puts the group with the most effects first, since it alone is eliminated at little cost.
func (d *design) orderGroups() error {
	slices.SortStableFunc(d.groups, func(a, b *part) int { return cmp.Compare(b.effects(), a.effects()) })
	for _, group := range d.groups {
		if group.effects()*d.fixed.width() > maxProducts {
			return tooManyProducts(group, d.fixed)
		}
	}
	return nil
}

func tooManyProducts(a, b *part) error {
	other := "the fixed effects"
	if b.name != "" {
		other = b.name
	}
	return usererr.New("%s (%d effects) and %s (%d) meet in more than %d ways", a.name, a.effects(), other, b.effects(), maxProducts).
		Then("use fewer levels or fewer terms")
}

// uncentre turns one level's coefficients of the centred columns of a block into those of the columns as given.
func (b *block) uncentre(coefficients []float64) {
	for _, t := range b.group.terms {
		if column := t.first - b.first; t.centred && !t.response && column > 0 && column < b.width {
			coefficients[0] -= t.centre * coefficients[column]
		}
	}
}

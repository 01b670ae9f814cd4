// Package report writes the reports of all jobs: each is one HTML file that opens offline.
//
// A Page is built from typed blocks that hold plain strings. Nothing in them is ever read as markup.
package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"sync"
	"time"
)

// Page is one report.
type Page struct {
	Kind     string    // such as "Training report"
	Title    string    // what it is about, such as the model's name
	Answer   string    // the result in one or two plain sentences
	Input    string    // the table that it was made from
	Written  time.Time // is left out if zero
	Status   string    // of a model's version; see WithStatus
	Lead     []Block
	Sections []Section
}

// Section is a headed part of a page. One with no blocks is left out.
type Section struct {
	Title  string
	Blocks []Block
}

// Block is a Paragraph, Note, Warning, List, KeyFigures, Facts, Table, Figures, Code, Details or Directory.
type Block interface {
	// templateName names the template of page.html that renders the block.
	templateName() string
}

// Paragraph is running text.
type Paragraph string

// Note is a remark that stands out.
type Note string

// Warning is something that the reader should act on.
type Warning string

// List is bulleted.
type List []string

// Code is preformatted text, such as a job file.
type Code string

// KeyFigures is a row of large numbers.
type KeyFigures []KeyFigure

// KeyFigure is one large number.
type KeyFigure struct{ Label, Value, Detail string }

// Facts is a list of names and values.
type Facts []Fact

// Fact is one named value.
type Fact struct{ Name, Value string }

// Table scrolls within the page when it is long or wide. One with no rows is left out.
type Table struct {
	Columns []Column
	Rows    [][]string // a line break in a cell is kept
	Stacked bool       // on a narrow screen, each row becomes a list of its cells; for a few rows of many columns
}

// Column heads one column of a table.
type Column struct {
	Name    string
	Numeric bool // aligned to the right
}

// Texts returns columns of text.
func Texts(names ...string) []Column { return columns(names, false) }

// Numbers returns columns of figures.
func Numbers(names ...string) []Column { return columns(names, true) }

func columns(names []string, numeric bool) []Column {
	made := make([]Column, len(names))
	for i, name := range names {
		made[i] = Column{name, numeric}
	}
	return made
}

// Details is folded away until the reader opens it.
type Details struct {
	Summary string
	Blocks  []Block
}

// Figures lays charts out in a grid, two abreast on a wide screen.
type Figures []Figure

// Figure is a chart with its words.
type Figure struct {
	Title   string
	Caption string
	Chart   Chart
	Wide    bool // takes a whole row of the grid
}

func (Paragraph) templateName() string  { return "paragraph" }
func (Note) templateName() string       { return "note" }
func (Warning) templateName() string    { return "warning" }
func (List) templateName() string       { return "list" }
func (Code) templateName() string       { return "code" }
func (KeyFigures) templateName() string { return "keyFigures" }
func (Facts) templateName() string      { return "facts" }
func (Table) templateName() string      { return "table" }
func (Details) templateName() string    { return "details" }
func (Figures) templateName() string    { return "figures" }

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
)

// longWord finds what must be broken in the middle, or it would push a table's other columns out of sight.
var longWord = regexp.MustCompile(`\S{21}`)

var pageTemplate = sync.OnceValue(func() *template.Template {
	page := template.New("page")
	return template.Must(page.Funcs(template.FuncMap{
		"styles": func() template.CSS { return template.CSS(pageCSS) },
		"draw":   drawFigure,
		"policy": contentPolicy,
		"script": func() template.JS { return template.JS(searchScript) },
		"isLong": longWord.MatchString,
		"show": func(block Block) (template.HTML, error) {
			var escaped bytes.Buffer
			err := page.ExecuteTemplate(&escaped, block.templateName(), block)
			return template.HTML(escaped.String()), err
		},
	}).Parse(pageHTML))
})

// Render writes the page as HTML.
func (p Page) Render(w io.Writer) error {
	if err := pageTemplate().Execute(w, p); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

package tabular

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/internal/usererr"
)

// HeadRows is how many rows are searched for the header.
const HeadRows = 100

// HeaderRows are the rows of a header, as a spreadsheet numbers them. The first has the columns' names.
// The zero value leaves them to be found.
type HeaderRows struct{ First, Last int }

// ParseHeaderRows reads "3", "1-2" or "".
func ParseHeaderRows(text string) (rows HeaderRows, err error) {
	if text == "" {
		return rows, nil
	}
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	rows.First, _ = strconv.Atoi(first) // It stays 0, which is refused.
	rows.Last, _ = strconv.Atoi(last)
	if rows.First < 1 || rows.Last < rows.First {
		return rows, usererr.New("%q is not the number of a row", text).
			Then("set --header-row to a number such as 3, or to 1-2 for a header of two rows")
	}
	return rows, nil
}

// Line is a row of a delimited file or a sheet, with its number as a spreadsheet shows it.
type Line struct {
	Number int
	Cells  [][]byte
}

// Extent counts the cells up to the last that is not blank.
func (l Line) Extent() int {
	extent := len(l.Cells)
	for extent > 0 && isBlank(l.Cells[extent-1]) {
		extent--
	}
	return extent
}

func isBlank(cell []byte) bool { return len(bytes.TrimSpace(cell)) == 0 }

func (l Line) filled() (count int) {
	for _, cell := range l.Cells {
		if !isBlank(cell) {
			count++
		}
	}
	return count
}

func (l Line) hasNumber() bool { return slices.ContainsFunc(l.Cells, cells.LooksNumeric) }

// FindHeader returns the place of the header among a table's first lines that are not empty, or len(head), and how
// many of the job's columns it holds. It is the first line that holds the most of them. If none holds any, it is the
// first that is not a lone title.
func (r Request) FindHeader(head []Line) (at, named int) {
	if r.Header.First > 0 {
		if at = slices.IndexFunc(head, func(line Line) bool { return line.Number == r.Header.First }); at < 0 {
			return len(head), 0
		}
		return at, r.countNamed(head[at])
	}
	wide := 0
	for i, line := range head {
		if line.Extent() > 1 {
			wide++
		}
		if count := r.countNamed(line); count > named && (count > 1 || !isAmidData(head, i)) {
			at, named = i, count
		}
	}
	if named == 0 && 2*wide > len(head) {
		at = slices.IndexFunc(head, func(line Line) bool { return line.Extent() > 1 })
	}
	return at, named
}

func (r Request) countNamed(line Line) int {
	const longestName = 1 << 10
	found := map[string]bool{}
	for _, cell := range line.Cells {
		if len(r.Named) > 0 && len(cell) <= longestName {
			if name := FoldName(string(cell)); r.Named[name] {
				found[name] = true
			}
		}
	}
	return len(found)
}

// isAmidData reports whether a line stands among rows of data. A row whose cell happens to say "text" is then not taken for the
// header. Above a true header there is at most one line that is as full, with no gap between them.
func isAmidData(head []Line, at int) bool {
	for i := at - 1; i >= 0 && head[i].Number+1 == head[i+1].Number; i-- {
		if head[i].filled() >= head[at].filled() && (i < at-1 || head[at].hasNumber()) {
			return true
		}
	}
	return false
}

// HeaderRowsOf returns the header's rows, given a table's first lines that are not empty.
func (r Request) HeaderRowsOf(head []Line) (HeaderRows, error) {
	at, _ := r.FindHeader(head)
	if r.Header.First > 0 || at == len(head) {
		return r.Header, nil
	}
	rows, below := HeaderRows{head[at].Number, head[at].Number}, head[at+1:]
	if last := slices.IndexFunc(below[:min(2, len(below))], isQualtricsIDs); last >= 0 {
		return HeaderRows{rows.First, below[last].Number}, nil
	}
	const enough = 10
	if figures := numbersUnderWords(below); figures >= enough {
		const problem = "%s, row %d looks like a second row of the header: it has only words, above numbers or dates"
		return rows, usererr.New(problem, r.Name, below[0].Number).
			Then("set --header-row %d-%d to skip it, or --header-row %[1]d to read it as data", rows.First, below[0].Number)
	} else if figures > 0 {
		r.Notes.Add(r.Name, "that looks like units read as data; --header-row can make it part of the header", below[0].Number)
	}
	return rows, nil
}

// isQualtricsIDs knows the last of the three rows that head an export from Qualtrics.
func isQualtricsIDs(line Line) bool { return bytes.HasPrefix(line.Cells[0], []byte(`{"ImportId":`)) }

// numbersUnderWords looks at the columns that have a word in the first line and only numbers or dates below it. It returns the
// most such values in any one column, or 0 if the first line has a number itself.
func numbersUnderWords(lines []Line) (most int) {
	if len(lines) == 0 || lines[0].hasNumber() {
		return 0
	}
	hasWord := slices.ContainsFunc(lines[0].Cells, func(cell []byte) bool { return !isMissing(cell) })
	for column, word := range lines[0].Cells {
		figures := 0
		for _, line := range lines[1:] {
			if column >= len(line.Cells) || isMissing(line.Cells[column]) {
				continue
			}
			if figures++; !isNumberOrDate(line.Cells[column]) {
				figures = 0
				break
			}
		}
		if !isMissing(word) || !hasWord && !isBlank(word) { // A row of dashes says that there are no units.
			most = max(most, figures)
		}
	}
	return most
}

func isMissing(cell []byte) bool {
	return len(cell) < 16 && cells.IsMissing(string(bytes.TrimSpace(cell)))
}

func isNumberOrDate(cell []byte) bool {
	return cells.LooksNumeric(cell) && len(bytes.Trim(cell, "0123456789 .,:/+-TZAPM")) == 0
}

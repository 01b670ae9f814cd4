package delimited

import (
	"bytes"
	"slices"

	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/usererr"
)

// headBytes is how much of a text's start settles its dialect and its header.
const headBytes = 1 << 18

// Quotes says how a quote is written inside a quoted cell. By default it is doubled, except in tab-separated text
// that shows itself to have no quoting.
type Quotes string

// The ways to write quotes.
const (
	DoubledQuotes   Quotes = "double"
	BackslashQuotes Quotes = "backslash"
	NoQuotes        Quotes = "none"
)

// Dialect is what is known of a text before it is read.
type Dialect struct {
	Delimiter byte // 0 if it is to be found
	Usual     byte // the delimiter that the file's name suggests
	Quotes    Quotes
}

// detect detects the dialect, and returns its splitter with the lines that it makes of head. The best dialect is the one whose
// header holds the most of the job's columns. A tie goes to the one with the most rows as wide as the header.
func (d Dialect) detect(head []byte, request tabular.Request) (best splitter, bestLines []tabular.Line) {
	candidates := []byte{d.Usual, '\t', ';', ',', '|'}
	if d.Delimiter != 0 {
		candidates = []byte{d.Delimiter}
	}
	var bestScore []int
	for i, delimiter := range candidates {
		rows := splitter{delimiter: delimiter, newline: findNewline(head), quotes: d.Quotes}
		lines := splitHead(head, rows, request.Header.Last+tabular.HeadRows)
		at, named := request.FindHeader(lines)
		score := []int{named, 0, 0}
		if at < len(lines) && len(lines[at].Cells) > 1 && (delimiter != '|' || at == 0 || named > 0) { // "|" also joins tags.
			score[1], score[2] = countAsWide(lines[at:]), len(lines[at].Cells)
			rows.spaced = !slices.ContainsFunc(lines[at].Cells[1:], func(cell []byte) bool { return !bytes.HasPrefix(cell, []byte(" ")) })
		}
		if i == 0 || score[1] > 0 && slices.Compare(score, bestScore) > 0 {
			best, bestLines, bestScore = rows, lines, score
		}
	}
	return best, bestLines
}

// splitHead returns those of the first rows that are not empty. head is the whole text if it is shorter than headBytes.
func splitHead(head []byte, rows splitter, count int) (lines []tabular.Line) {
	for number, whole := 1, len(head) < headBytes; number <= count; number++ {
		rows.cells, rows.unquoted = nil, nil // The line keeps them.
		advance, _, err := rows.split(head, whole)
		if advance == 0 || err != nil { // The reader proper reports the error, with its row.
			break
		}
		if line := (tabular.Line{Number: number, Cells: rows.cells}); line.Extent() > 0 {
			lines = append(lines, line)
		}
		head = head[advance:]
	}
	return lines
}

// countAsWide counts the lines that have as many cells as the first.
func countAsWide(lines []tabular.Line) (count int) {
	for _, line := range lines {
		if len(line.Cells) == len(lines[0].Cells) {
			count++
		}
	}
	return count
}

// findNewline returns '\r' for the text of old Macs, and otherwise '\n'.
func findNewline(head []byte) byte {
	at := bytes.IndexAny(head, "\r\n")
	if at < 0 || bytes.HasPrefix(bytes.TrimLeft(head[at:], "\r"), []byte("\n")) {
		return '\n'
	}
	return '\r'
}

// ParseDelimiter reads a delimiter's name. It returns 0 for "".
func ParseDelimiter(name string) (byte, error) {
	switch {
	case name == "":
		return 0, nil
	case name == "tab" || name == `\t`:
		return '\t', nil
	case len(name) == 1 && name != `"` && name != "\n" && name != "\r":
		return name[0], nil
	}
	return 0, usererr.New("%q cannot separate cells", name).Then(`set --delimiter to one character, such as ";", or to tab`)
}

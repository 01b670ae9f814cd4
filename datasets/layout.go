package datasets

import (
	"bytes"
	"slices"

	"github.com/sluiceml/sluice/internal/usererr"
)

// A table's layout is judged by this much of its start.
const (
	layoutRows  = 100
	layoutBytes = 1 << 18
)

// rowShape is all that the layout needs to know of a row.
type rowShape struct {
	cells  int
	extent int  // cells up to the last one that is filled; 0 for an empty row
	filled int  // cells that are not blank; counted only where the header is looked for
	words  bool // its first cell is filled, and none is a number; likewise
	spaced bool // every delimiter is followed by a space
}

func shapeOf(cells [][]byte) rowShape {
	extent := len(cells)
	for extent > 0 && len(bytes.TrimSpace(cells[extent-1])) == 0 {
		extent--
	}
	return rowShape{cells: len(cells), extent: extent}
}

// headShapeOf is shapeOf for the first rows, among which the header is looked for.
func headShapeOf(cells [][]byte) rowShape {
	shape := shapeOf(cells)
	shape.words = shape.extent > 0 && len(cells[0]) > 0 && !slices.ContainsFunc(cells, isFigure)
	for _, cell := range cells {
		if len(bytes.TrimSpace(cell)) > 0 {
			shape.filled++
		}
	}
	return shape
}

// commonest returns the most frequent measure among the rows that are not empty, the larger one in a tie.
func commonest(shapes []rowShape, measure func(rowShape) int) (value, count int) {
	counts := map[int]int{}
	for _, shape := range shapes {
		if shape.extent == 0 {
			continue
		}
		m := measure(shape)
		if counts[m]++; counts[m] > count || counts[m] == count && m > value {
			value, count = m, counts[m]
		}
	}
	return value, count
}

// findHeader returns the index of the header: the first row that is neither empty nor a title. A title is much
// narrower than the table, or narrower and set off by an empty row, or names groups of columns.
func findHeader(shapes []rowShape) int {
	usual, count := commonest(shapes, func(shape rowShape) int { return shape.extent })
	for i, shape := range shapes {
		setOff := i+1 < len(shapes) && shapes[i+1].extent == 0
		title := count > 1 && shape.extent < usual && (2*shape.extent <= usual || setOff)
		if shape.extent > 0 && !title && !namesGroups(shapes[i:]) {
			return i
		}
	}
	return len(shapes)
}

// namesGroups reports whether the first row is what merged cells above a header leave: a few words with gaps, above a full
// row of words, above a row with a number.
func namesGroups(rows []rowShape) bool {
	return len(rows) > 2 && rows[0].words && rows[0].filled < rows[0].extent && 2*rows[0].filled <= rows[1].filled &&
		rows[1].words && rows[1].filled == rows[1].extent && !rows[2].words
}

// sampleShapes splits the first rows of head, which is the whole text if it is shorter than layoutBytes.
func sampleShapes(head []byte, rows splitter) []rowShape {
	var shapes []rowShape
	for whole := len(head) < layoutBytes; len(shapes) < layoutRows; {
		advance, _, err := rows.split(head, whole)
		if advance == 0 || err != nil { // The reader proper reports the error, with its row.
			break
		}
		shape := headShapeOf(rows.cells)
		shape.spaced = shape.cells > 1 && !slices.ContainsFunc(rows.cells[1:], func(cell []byte) bool { return !bytes.HasPrefix(cell, []byte(" ")) })
		shapes, head = append(shapes, shape), head[advance:]
	}
	return shapes
}

// findDelimiter returns the delimiter under which the most rows have the header's number of cells.
func findDelimiter(head []byte, newline, usual byte) byte {
	best, bestRows, bestCells := usual, 0, 0
	for _, delimiter := range []byte{usual, '\t', ';', ',', '|'} {
		shapes := sampleShapes(head, splitter{delimiter: delimiter, newline: newline})
		header := findHeader(shapes)
		if header == len(shapes) || shapes[header].cells < 2 || delimiter == '|' && header > 0 { // "|" also joins tags.
			continue
		}
		cells := shapes[header].cells
		rows := len(slices.DeleteFunc(shapes[header:], func(shape rowShape) bool { return shape.cells != cells }))
		if rows > bestRows || rows == bestRows && cells > bestCells {
			best, bestRows, bestCells = delimiter, rows, cells
		}
	}
	return best
}

// findNewline returns '\r' for the text of old Macs, and otherwise '\n'.
func findNewline(head []byte) byte {
	at := bytes.IndexAny(head, "\r\n")
	if at < 0 || bytes.HasPrefix(bytes.TrimLeft(head[at:], "\r"), []byte("\n")) {
		return '\n'
	}
	return '\r'
}

// parseDelimiter returns 0 for "".
func parseDelimiter(name string) (byte, error) {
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

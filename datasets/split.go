package datasets

import (
	"bytes"
	"errors"
)

var errOpenQuote = errors.New("a quote is never closed")

// splitter cuts delimited text into rows and cells. It stands in for encoding/csv, which rewrites line breaks inside
// cells (so that span offsets move), and cannot accept a stray quote (5" screen) without also letting an unclosed
// one swallow the rest of the file.
type splitter struct {
	delimiter, newline byte
	spaced             bool // a space follows each delimiter

	cells    [][]byte // of the last row; they point into its bytes or into unquoted
	unquoted []byte
	quoted   bool // whether the last row had a quoted cell
	ended    bool // whether the last row had its line ending
}

// split is a bufio.SplitFunc whose tokens are whole rows.
func (s *splitter) split(data []byte, atEOF bool) (advance int, row []byte, err error) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	s.cells, s.unquoted, s.quoted = s.cells[:0], s.unquoted[:0], false
	lineEnd := -1
	for at := 0; ; {
		var cell []byte
		end := notQuoted
		if s.spaced && at > 0 && at < len(data) && data[at] == ' ' {
			at++
		}
		if at < len(data) && data[at] == '"' {
			if cell, end, err = s.quotedCell(data, at, atEOF); end == needMore || err != nil {
				return 0, nil, err
			}
		}
		if end < 0 {
			if lineEnd < at {
				if lineEnd = indexFrom(data, at, s.newline); lineEnd == len(data) && !atEOF {
					return 0, nil, nil
				}
			}
			end = indexFrom(data[:lineEnd], at, s.delimiter)
			if cell = data[at:end]; end == lineEnd {
				cell = bytes.TrimRight(cell, "\r")
			}
		}
		s.cells = append(s.cells, cell)
		if s.ended = end < len(data); !s.ended {
			return end, data, nil
		}
		if at = end + 1; data[end] == s.newline {
			return at, data[:end], nil
		}
	}
}

// What quotedCell returns in place of an end.
const (
	notQuoted = -1 // the opening quote is part of the text
	needMore  = -2
)

// quotedCell reads the cell whose opening quote is at start, and returns where its delimiter or line ending stands.
func (s *splitter) quotedCell(data []byte, start int, atEOF bool) (cell []byte, end int, err error) {
	closing, doubled := indexFrom(data, start+1, '"'), false
	for closing+1 < len(data) && data[closing+1] == '"' {
		closing, doubled = indexFrom(data, closing+2, '"'), true
	}
	for end = closing + 1; end < len(data) && data[end] != s.newline && data[end] != s.delimiter && (data[end] == '\r' || data[end] == ' '); {
		end++
	}
	if end >= len(data) && !atEOF {
		return nil, needMore, nil
	}
	cell = data[start+1 : closing]
	if closing == len(data) || end < len(data) && data[end] != s.delimiter && data[end] != s.newline {
		// Many tools write tab-separated text with no quoting at all.
		if s.delimiter != '\t' && (closing == len(data) || bytes.IndexByte(cell, s.newline) >= 0) {
			return nil, 0, errOpenQuote
		}
		return nil, notQuoted, nil
	}
	if s.quoted = true; doubled {
		cell = s.undouble(cell)
	}
	return cell, end, nil
}

func (s *splitter) undouble(cell []byte) []byte {
	start := len(s.unquoted)
	for {
		quote := bytes.IndexByte(cell, '"')
		if quote < 0 {
			s.unquoted = append(s.unquoted, cell...)
			return s.unquoted[start:]
		}
		s.unquoted, cell = append(s.unquoted, cell[:quote+1]...), cell[quote+2:]
	}
}

// indexFrom returns where b first stands at or after from, or len(data).
func indexFrom(data []byte, from int, b byte) int {
	if at := bytes.IndexByte(data[from:], b); at >= 0 {
		return from + at
	}
	return len(data)
}

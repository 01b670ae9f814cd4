package delimited

import (
	"bytes"
	"errors"
)

var (
	errOpenQuote = errors.New("a quote is never closed")
	errBackslash = errors.New("a quote is escaped with a backslash")
)

// splitter cuts delimited text into rows and cells. It stands in for encoding/csv, which rewrites line breaks inside
// cells (so that span offsets move), and cannot accept a stray quote (5" screen) without also letting an unclosed
// one swallow the rest of the file.
type splitter struct {
	delimiter, newline byte
	spaced             bool // a space follows each delimiter
	quotes             Quotes
	columns            int  // of the header, once it is known
	quoting            bool // an earlier row has shown that the text has quoted cells

	cells    [][]byte // of the last row; they point into its bytes or into unquoted
	unquoted []byte
	quoted   int  // cells of the last row that were in quotes
	reread   bool // whether its quotes proved to be text
	ended    bool // whether the last row had its line ending
}

// split is a bufio.SplitFunc whose tokens are whole rows.
func (s *splitter) split(data []byte, atEOF bool) (advance int, row []byte, err error) {
	advance, row, err = s.splitRow(data, atEOF, s.quotes != NoQuotes)
	if s.reread = advance > 0 && s.quoted > 0 && s.isUnquotedTabs(row); s.reread {
		return s.splitRow(data, atEOF, false)
	}
	return advance, row, err
}

// isUnquotedTabs reports whether a row's quotes are text that happened to pair up, as when one line opens with a quote
// and a later one ends in 15". Many tools write tab-separated text with no quoting, and then each line has the header's tabs.
func (s *splitter) isUnquotedTabs(row []byte) bool {
	if s.delimiter != '\t' || s.quotes != "" || s.columns < 2 {
		return false
	}
	lines := 0
	for line := range bytes.SplitSeq(row, []byte{s.newline}) {
		if lines++; bytes.Count(line, []byte{'\t'}) != s.columns-1 {
			s.quoting = s.quoting || len(s.cells) == s.columns
			return false
		}
	}
	if len(s.cells) != s.columns {
		return true
	}
	hasDoubled := len(s.unquoted) > 0
	s.quoting = s.quoting || hasDoubled
	return lines > 1 && s.quoted == 1 && !s.quoting
}

// mayBeEscaped reports whether text that does not split well has what Spark writes for a quote.
func (s *splitter) mayBeEscaped(text []byte) bool {
	return s.quotes == "" && bytes.Contains(text, []byte(`\"`))
}

func (s *splitter) splitRow(data []byte, atEOF, mayQuote bool) (advance int, row []byte, err error) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	s.cells, s.unquoted, s.quoted = s.cells[:0], s.unquoted[:0], 0
	lineEnd := -1
	for at := 0; ; {
		var cell []byte
		end := notQuoted
		if s.spaced && at > 0 && at < len(data) && data[at] == ' ' {
			at++
		}
		if mayQuote && at < len(data) && data[at] == '"' {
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

// isPadding reports whether a byte after a closing quote is skipped, as the space in `"a" ,b` is.
func (s *splitter) isPadding(c byte) bool {
	return (c == '\r' || c == ' ') && c != s.newline && c != s.delimiter
}

// quotedCell reads the cell whose opening quote is at start, and returns where its delimiter or line ending stands.
func (s *splitter) quotedCell(data []byte, start int, atEOF bool) (cell []byte, end int, err error) {
	closing, escaped := s.closingQuote(data, start+1)
	for end = closing + 1; end < len(data) && s.isPadding(data[end]); {
		end++
	}
	if end >= len(data) && !atEOF {
		return nil, needMore, nil
	}
	cell = data[start+1 : closing]
	if closing == len(data) || end < len(data) && data[end] != s.delimiter && data[end] != s.newline {
		if s.mayBeEscaped(data[start:min(closing+1, len(data))]) {
			return nil, 0, errBackslash
		}
		if (s.delimiter != '\t' || s.quotes != "") && (closing == len(data) || bytes.IndexByte(cell, s.newline) >= 0) {
			return nil, 0, errOpenQuote
		}
		return nil, notQuoted, nil
	}
	if s.quoted++; escaped {
		cell = s.unescape(cell)
	}
	return cell, end, nil
}

// closingQuote returns where a quoted cell ends, or len(data), and whether it has escapes.
func (s *splitter) closingQuote(data []byte, from int) (closing int, escaped bool) {
	if s.quotes == BackslashQuotes {
		for closing = from; closing < len(data) && data[closing] != '"'; closing++ {
			if data[closing] == '\\' {
				closing, escaped = closing+1, true
			}
		}
		return min(closing, len(data)), escaped
	}
	closing = indexFrom(data, from, '"')
	for closing+1 < len(data) && data[closing+1] == '"' {
		closing, escaped = indexFrom(data, closing+2, '"'), true
	}
	return closing, escaped
}

// unescape takes off the escapes of quotes, and of backslashes where those escape. Any other backslash is text.
func (s *splitter) unescape(cell []byte) []byte {
	start, escape := len(s.unquoted), byte('"')
	if s.quotes == BackslashQuotes {
		escape = '\\'
	}
	for at := bytes.IndexByte(cell, escape); at >= 0; at = bytes.IndexByte(cell, escape) {
		if s.unquoted = append(s.unquoted, cell[:at]...); cell[at+1] != '"' && cell[at+1] != escape {
			s.unquoted = append(s.unquoted, escape)
		}
		s.unquoted, cell = append(s.unquoted, cell[at+1]), cell[at+2:]
	}
	s.unquoted = append(s.unquoted, cell...)
	return s.unquoted[start:]
}

// indexFrom returns where b first stands at or after from, or len(data).
func indexFrom(data []byte, from int, b byte) int {
	if at := bytes.IndexByte(data[from:], b); at >= 0 {
		return from + at
	}
	return len(data)
}

// Package datasets streams tables from and to files and ClickHouse as Arrow records, and speaks of them in the
// user's terms: files, rows and columns. Each format has a package of its own below it, and no other package imports
// Arrow or the ClickHouse driver.
package datasets

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/clickhouse"
	"github.com/sluiceml/sluice/datasets/delimited"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/usererr"
)

const standardStream = "-"

// ClickHouseVariable is the environment variable that holds the server's address and credentials, as a clickhouse-go DSN.
const ClickHouseVariable = clickhouse.Variable

// Source names a table, and settles whatever its bytes leave open.
type Source struct {
	// Path is a file, a folder of parts, "-" for standard input, "clickhouse:TABLE" or "clickhouse:SELECT ...".
	Path string `json:"path"`
	// Format is csv, tsv, jsonl, parquet, arrow, xlsx or txt. By default it follows the extension.
	Format string `json:"format,omitempty"`
	// Encoding is that of a text file that is neither UTF-8 nor marked with a byte-order mark, such as "gbk".
	Encoding string `json:"encoding,omitempty"`
	// Sheet names the sheet of a workbook.
	Sheet string `json:"sheet,omitempty"`
	// Delimiter is one character, or "tab".
	Delimiter string `json:"delimiter,omitempty"`
	// Quotes is how a quoted cell of CSV or TSV holds a quote: "double", "backslash", or "none" if no cell is quoted.
	Quotes string `json:"quotes,omitempty"`
	// HeaderRow is the row that names the columns, such as "3", or "1-2" if another row of the header follows it.
	HeaderRow string `json:"header_row,omitempty"`
	// TimeFormat is a strptime format, for the columns whose first time fits it.
	TimeFormat string `json:"time_format,omitempty"`
	// DateOrder is "dmy" or "mdy".
	DateOrder string `json:"date_order,omitempty"`
	// Decimal is the decimal mark: "." or ",".
	Decimal string `json:"decimal,omitempty"`
	// Window is bound to a ClickHouse query's parameters.
	Window *Window `json:"window,omitempty"`
}

// Window is the span of time that a run covers, from Start up to but not including End.
type Window = clickhouse.Window

// sourceFields is Source without its JSON methods.
type sourceFields Source

// MarshalJSON writes a Source that has only a path as a plain string.
func (s Source) MarshalJSON() ([]byte, error) {
	if s == (Source{Path: s.Path}) {
		return json.Marshal(s.Path)
	}
	return json.Marshal(sourceFields(s))
}

// UnmarshalJSON reads a plain path, or an object with no unknown key.
func (s *Source) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		*s = Source{}
		return json.Unmarshal(data, &s.Path)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode((*sourceFields)(s))
}

// String names the source for messages. It leaves out a query's text, which may hold personal data.
func (s Source) String() string {
	switch {
	case s.IsStdin():
		return "standard input"
	case s.IsClickHouse() && s.query().IsSelect():
		return "the ClickHouse query"
	default:
		return s.Path
	}
}

// IsLocal reports whether the source is a file, a folder or standard input.
func (s Source) IsLocal() bool { return !s.IsClickHouse() }

// IsClickHouse reports whether the source is a ClickHouse table or query.
func (s Source) IsClickHouse() bool { return strings.HasPrefix(s.Path, clickhouse.Prefix) }

// IsStdin reports whether the source is standard input.
func (s Source) IsStdin() bool { return s.Path == standardStream }

// Absolute returns a source that means the same from any working directory.
func (s Source) Absolute() Source {
	s.Path = AbsolutePath(s.Path)
	return s
}

// AbsolutePath makes the path of a source or destination absolute, if it names a file.
func AbsolutePath(path string) string {
	if path == "" || path == standardStream || strings.HasPrefix(path, clickhouse.Prefix) {
		return path
	}
	absolute, err := filepath.Abs(path)
	if err != nil { // The working directory is gone; opening the file will say so.
		return path
	}
	return absolute
}

// UsesWindow reports whether the source is a query with {window_start:DateTime} or {window_end:DateTime} in it.
func (s Source) UsesWindow() bool { return s.IsClickHouse() && s.query().UsesWindow() }

func (s Source) query() clickhouse.Query { return clickhouse.Query{Path: s.Path, Window: s.Window} }

var quoteStyles = []delimited.Quotes{"", delimited.DoubledQuotes, delimited.BackslashQuotes, delimited.NoQuotes}

// Check refuses settings that no table could satisfy. It reads nothing.
func (s Source) Check() error {
	switch {
	case s.Path == "":
		return usererr.New("no table was named").Then("give a file, - for standard input, or clickhouse:TABLE")
	case !slices.Contains([]string{"", cells.DayFirst, cells.MonthFirst}, s.DateOrder):
		return usererr.New("%q is not a date order", s.DateOrder).Then("set --date-order to dmy or mdy")
	case !slices.Contains([]string{"", ".", ","}, s.Decimal):
		return usererr.New("%q is not a decimal mark", s.Decimal).Then(`set --decimal to "." or ","`)
	case !slices.Contains(quoteStyles, delimited.Quotes(s.Quotes)):
		return usererr.New("%q is not a way to write quotes", s.Quotes).Then("set --quotes to double, backslash or none")
	case !slices.Contains([]string{"", cells.MinutesAndSeconds, cells.HoursAndMinutes}, s.TimeFormat) && !cells.IsTimeFormat(s.TimeFormat):
		return usererr.New("%q is not a time format with a year and a month", s.TimeFormat).Then("%s", timeFormatAdvice)
	}
	_, badHeader := tabular.ParseHeaderRows(s.HeaderRow)
	_, badFormat := formatOf(s.Path, s.Format)
	_, badDelimiter := delimited.ParseDelimiter(s.Delimiter)
	_, badEncoding := decodeText(nil, s.Encoding)
	return errors.Join(badHeader, badFormat, badDelimiter, badEncoding)
}

// Package datasets streams tables from and to files and ClickHouse as Arrow records, and speaks of them in the
// user's terms: files, rows and columns. It is the only importer of Arrow and of the ClickHouse driver.
package datasets

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"
	"time"
)

const (
	standardStream   = "-"
	clickHousePrefix = "clickhouse:"
)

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
	// DateOrder is "dmy" or "mdy".
	DateOrder string `json:"date_order,omitempty"`
	// Decimal is the decimal mark: "." or ",".
	Decimal string `json:"decimal,omitempty"`
	// Window is bound to a ClickHouse query's parameters.
	Window *Window `json:"window,omitempty"`
}

// Window is the span of time that a run covers, from Start up to but not including End.
type Window struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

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
	case s.IsClickHouse() && isQuery(s.Path):
		return "the ClickHouse query"
	default:
		return s.Path
	}
}

// IsLocal reports whether the source is a file, a folder or standard input.
func (s Source) IsLocal() bool { return !s.IsClickHouse() }

// IsClickHouse reports whether the source is a ClickHouse table or query.
func (s Source) IsClickHouse() bool { return strings.HasPrefix(s.Path, clickHousePrefix) }

// IsStdin reports whether the source is standard input.
func (s Source) IsStdin() bool { return s.Path == standardStream }

// Absolute returns a source that means the same from any working directory.
func (s Source) Absolute() Source {
	s.Path = AbsolutePath(s.Path)
	return s
}

// AbsolutePath makes the path of a source or destination absolute, if it names a file.
func AbsolutePath(path string) string {
	if path == "" || path == standardStream || strings.HasPrefix(path, clickHousePrefix) {
		return path
	}
	absolute, err := filepath.Abs(path)
	if err != nil { // The working directory is gone; opening the file will say so.
		return path
	}
	return absolute
}

// isQuery tells "clickhouse:SELECT ..." from "clickhouse:TABLE".
func isQuery(path string) bool {
	return strings.ContainsAny(strings.TrimSpace(strings.TrimPrefix(path, clickHousePrefix)), " \t\r\n(")
}

package datasets

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/sluiceml/sluice/internal/usererr"
)

type format string

const (
	formatCSV     format = "csv"
	formatTSV     format = "tsv"
	formatJSONL   format = "jsonl"
	formatParquet format = "parquet"
	formatArrow   format = "arrow"
	formatExcel   format = "xlsx"
	formatLines   format = "txt"

	formatNames = "csv, tsv, jsonl, parquet, arrow, xlsx or txt"
)

var formatsByExtension = map[string]format{
	"csv": formatCSV, "tsv": formatTSV, "tab": formatTSV,
	"jsonl": formatJSONL, "ndjson": formatJSONL, "json": formatJSONL,
	"parquet": formatParquet, "pq": formatParquet,
	"arrow": formatArrow, "arrows": formatArrow, "feather": formatArrow, "ipc": formatArrow,
	"xlsx": formatExcel, "xlsm": formatExcel, "txt": formatLines,
}

// formatOf returns the format that was asked for, or else that of the extension, or else "".
func formatOf(path, asked string) (format, error) {
	if asked == "" {
		return formatsByExtension[extension(path)], nil
	}
	if known, ok := formatsByExtension[strings.ToLower(asked)]; ok {
		return known, nil
	}
	return "", usererr.New("%q is not a table format", asked).Then("set --format to %s", formatNames)
}

// extension returns the lower-case extension that stands before any ".gz", without its dot.
func extension(path string) string {
	return strings.TrimPrefix(filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")), ".")
}

func isGzipName(path string) bool { return strings.EqualFold(filepath.Ext(path), ".gz") }

const zipMagic = "PK\x03\x04"

// checkReadable names the kinds of file that would otherwise be taken for text in an unknown encoding.
func checkReadable(name string, head []byte) error {
	for _, other := range []struct{ magic, what, next string }{
		{"\xd0\xcf\x11\xe0", "an .xls workbook, or one with a password", "save it as xlsx with no password, or as CSV"},
		{"\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it, or use gzip"},
		{"\xfd7zXZ", "compressed with xz", "unpack it, or use gzip"},
	} {
		if bytes.HasPrefix(head, []byte(other.magic)) {
			return usererr.New("%s is %s, which Sluice cannot read", name, other.what).Then("%s", other.next)
		}
	}
	return nil
}

// formatOfContent serves inputs that have no telling name, such as standard input.
func formatOfContent(head []byte) format {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts(parquetMagic):
		return formatParquet
	case starts(arrowFileMagic), starts(arrowMarker):
		return formatArrow
	case starts(zipMagic):
		return formatExcel
	case starts("{"), starts("[{"), starts("\ufeff{"):
		return formatJSONL
	default:
		return formatCSV
	}
}

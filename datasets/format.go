package datasets

import (
	"bytes"
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets/columnar"
	"github.com/sluiceml/sluice/datasets/delimited"
	"github.com/sluiceml/sluice/datasets/excel"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/datasets/jsonl"
	"github.com/sluiceml/sluice/internal/usererr"
)

// format is one way to keep a table in a file.
type format struct {
	// extensions are the names by which it is asked for, the usual one first.
	extensions []string
	// starts are the first bytes by which it is known where its name says nothing.
	starts []string
	open   opener
	// newEncoder takes the name of the column of ids, if there is one.
	newEncoder func(out io.Writer, id string) tabular.Encoder
	// mayRepeatNames is true if two columns can have one name.
	mayRepeatNames bool
}

type opener func(in *input, source Source, request tabular.Request) (tabular.Decoder, error)

// formats has every format. The first is that of a pipe which looks like no other.
var formats = []*format{
	{extensions: []string{"csv"}, open: openDelimited(','), newEncoder: delimitedBy(','), mayRepeatNames: true},
	{extensions: []string{"tsv", "tab"}, open: openDelimited('\t'), newEncoder: delimitedBy('\t'), mayRepeatNames: true},
	{
		extensions: []string{"jsonl", "ndjson", "json"}, starts: []string{"{", "[{", "\ufeff{"},
		open: asText(openJSON), newEncoder: anyID(jsonl.NewEncoder),
	},
	{
		extensions: []string{"parquet", "pq"}, starts: []string{columnar.ParquetMagic},
		open: asBytes(columnar.OpenParquet), newEncoder: anyID(columnar.NewParquetEncoder),
	},
	{
		extensions: []string{"arrow", "arrows", "feather", "ipc"}, starts: []string{columnar.ArrowFileMagic, columnar.ArrowMarker},
		open: asBytes(columnar.OpenArrow), newEncoder: anyID(columnar.NewArrowEncoder),
	},
	{
		extensions: []string{"xlsx", "xlsm"}, starts: []string{excel.Magic},
		open: openExcel, newEncoder: anyID(excel.NewEncoder), mayRepeatNames: true,
	},
	{extensions: []string{"txt"}, open: asText(openLines), newEncoder: anyID(delimited.NewLinesEncoder)},
}

// formatNames lists the formats for a message.
func formatNames() string {
	names := make([]string, len(formats))
	for i, format := range formats {
		names[i] = format.extensions[0]
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// formatOf returns the format that was asked for, or else that of the extension, or else nil.
func formatOf(path, asked string) (*format, error) {
	name := cmp.Or(strings.ToLower(asked), extension(path))
	for _, format := range formats {
		if slices.Contains(format.extensions, name) {
			return format, nil
		}
	}
	if asked == "" {
		return nil, nil
	}
	return nil, usererr.New("%q is not a table format", asked).Then("set --format to %s", formatNames())
}

// openDecoder opens one file by its format.
func openDecoder(in *input, source Source, request tabular.Request) (tabular.Decoder, error) {
	head := in.Head(8)
	named, err := formatOf(source.Path, source.Format)
	if err = cmp.Or(err, checkReadable(in.name, head)); err != nil {
		return nil, err
	}
	if named != nil && !bytes.HasPrefix(head, []byte(excel.Magic)) { // A workbook is often renamed to .csv.
		return named.open(in, source, request)
	}
	at := slices.IndexFunc(formats, func(f *format) bool {
		return slices.ContainsFunc(f.starts, func(start string) bool { return bytes.HasPrefix(head, []byte(start)) })
	})
	return formats[max(at, 0)].open(in, source, request)
}

func asBytes(open func(tabular.Input, tabular.Request) (tabular.Decoder, error)) opener {
	return func(in *input, _ Source, request tabular.Request) (tabular.Decoder, error) { return open(in, request) }
}

func asText(open func(io.Reader, Source, tabular.Request) (tabular.Decoder, error)) opener {
	return func(in *input, source Source, request tabular.Request) (tabular.Decoder, error) {
		text, err := decodeText(in, source.Encoding)
		if err != nil {
			return nil, err
		}
		return open(text, source, request)
	}
}

func (s Source) dialect(usual byte) delimited.Dialect {
	delimiter, _ := delimited.ParseDelimiter(s.Delimiter) // Check has passed it.
	return delimited.Dialect{Delimiter: delimiter, Usual: usual, Quotes: delimited.Quotes(s.Quotes)}
}

func openDelimited(usual byte) opener {
	return asText(func(text io.Reader, source Source, request tabular.Request) (tabular.Decoder, error) {
		return delimited.Open(text, request, source.dialect(usual))
	})
}

func openLines(text io.Reader, source Source, request tabular.Request) (tabular.Decoder, error) {
	switch {
	case source.Delimiter != "":
		return delimited.Open(text, request, source.dialect(0))
	case source.Format == "":
		return delimited.OpenLinesOrTabs(text, request, delimited.Quotes(source.Quotes))
	default:
		return delimited.OpenLines(text, request), nil
	}
}

func openJSON(text io.Reader, source Source, request tabular.Request) (tabular.Decoder, error) {
	certainty := jsonl.Unknown
	if name := extension(source.Path); source.Format != "" {
		certainty = jsonl.Stated
	} else if name == "jsonl" || name == "ndjson" {
		certainty = jsonl.ByName
	}
	return jsonl.Open(text, request, certainty)
}

func openExcel(in *input, source Source, request tabular.Request) (tabular.Decoder, error) {
	return excel.Open(in, request, source.Sheet)
}

func delimitedBy(delimiter byte) func(io.Writer, string) tabular.Encoder {
	return func(out io.Writer, id string) tabular.Encoder { return delimited.NewEncoder(out, delimiter, id) }
}

// anyID adapts an encoder that writes ids as it does any other column.
func anyID(newEncoder func(io.Writer) tabular.Encoder) func(io.Writer, string) tabular.Encoder {
	return func(out io.Writer, _ string) tabular.Encoder { return newEncoder(out) }
}

// extension returns the lower-case extension that stands before any ".gz", without its dot.
func extension(path string) string {
	return strings.TrimPrefix(filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")), ".")
}

func isGzipName(path string) bool { return strings.EqualFold(filepath.Ext(path), ".gz") }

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

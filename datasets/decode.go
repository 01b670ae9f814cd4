package datasets

import (
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluiceml/sluice/internal/usererr"
)

// ReadText returns a whole text file, or standard input for "-", as UTF-8 with no byte-order mark. It may be zipped.
// With encoding "", the file is UTF-8, or UTF-16 with a byte-order mark.
func ReadText(path, encoding string) ([]byte, error) {
	in, err := openInput(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }() // It was only read.
	decoded, err := decodeText(in, encoding)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(decoded)
	if err != nil {
		return nil, cannotRead(path, err)
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) {
			return nil, usererr.New("%s, line %d is not UTF-8 text", in.name, number).Then("save the file as UTF-8")
		}
	}
	return text, nil
}

func decodeText(raw io.Reader, encoding string) (io.Reader, error) {
	var decoder transform.Transformer = transform.Nop
	if encoding != "" {
		named, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, usererr.New("%q is not a known encoding", encoding).
				Then("set --encoding to a name such as windows-1252, gbk, shift_jis or utf-16le")
		}
		decoder = named.NewDecoder()
	}
	return transform.NewReader(raw, unicode.BOMOverride(decoder)), nil
}

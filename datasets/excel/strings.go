package excel

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strconv"
	"sync"
	"unicode/utf16"

	"github.com/sluiceml/sluice/datasets/internal/tabular"
)

// elements reads the XML of a part that may be large.
type elements struct {
	io.Closer
	limit   *io.LimitedReader
	decoder *xml.Decoder
}

var errLongElement = errors.New("a row or a string in it is over the limit of 32 MiB")

func (w *workbook) openElements(name string) (*elements, error) {
	part, err := w.open(name)
	limit := &io.LimitedReader{R: part}
	return &elements{part, limit, xml.NewDecoder(limit)}, err
}

// next returns the next element of a name, or io.EOF. Up to its end it may take MaxRowBytes.
func (e *elements) next(name string) (xml.StartElement, error) {
	for {
		e.limit.N = tabular.MaxRowBytes
		token, err := e.decoder.RawToken()
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == name || err != nil {
			return start, e.explain(err)
		}
	}
}

// inside visits the tokens up to the end of the open element, which has this name.
func (e *elements) inside(name string, visit func(xml.Token) error) error {
	for {
		token, err := e.decoder.RawToken()
		if err == io.EOF {
			err = io.ErrUnexpectedEOF
		}
		if end, ok := token.(xml.EndElement); ok && end.Name.Local == name || err != nil {
			return e.explain(err)
		}
		if err := visit(token); err != nil {
			return err
		}
	}
}

func (e *elements) explain(err error) error {
	if _, ok := errors.AsType[*xml.SyntaxError](err); ok { // It could quote a cell.
		err = errors.New("its XML is not well formed")
	}
	if err != nil && e.limit.N == 0 {
		return errLongElement
	}
	return err
}

// appendContent appends the characters of the open element.
func (e *elements) appendContent(text []byte, name string) ([]byte, error) {
	err := e.inside(name, func(token xml.Token) error {
		if characters, ok := token.(xml.CharData); ok {
			text = append(text, characters...)
		}
		return nil
	})
	return text, err
}

// appendString appends the runs of the open string, without their phonetic guides.
func (e *elements) appendString(text []byte, name string) ([]byte, error) {
	from := len(text)
	err := e.inside(name, func(token xml.Token) (err error) {
		switch start, _ := token.(xml.StartElement); start.Name.Local {
		case "t":
			text, err = e.appendContent(text, "t")
		case "rPh":
			_, err = e.appendContent(nil, "rPh")
		}
		return err
	})
	return append(text[:from], unescape(text[from:])...), err
}

// escapes matches the _x000D_ by which a workbook writes what XML cannot hold.
var escapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:_x[0-9A-Fa-f]{4}_)+`) })

func unescape(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	return escapes().ReplaceAllFunc(text, func(run []byte) []byte {
		var units []uint16
		for ; len(run) > 0; run = run[len("_x000D_"):] {
			unit, _ := strconv.ParseUint(string(run[2:6]), 16, 16) // The pattern admits only digits.
			units = append(units, uint16(unit))
		}
		return []byte(string(utf16.Decode(units)))
	})
}

// sharedStrings holds the texts that cells point to.
type sharedStrings struct {
	data []byte
	ends []int32
}

func (s sharedStrings) at(i int) []byte {
	start := int32(0)
	if i > 0 {
		start = s.ends[i-1]
	}
	return s.data[start:s.ends[i]:s.ends[i]]
}

func (w *workbook) readStrings(name string) error {
	part, err := w.openElements(name)
	if errors.Is(err, errNoPart) { // Its cells hold their own strings.
		return nil
	} else if err != nil {
		return err
	}
	defer part.Close()
	for {
		if _, err = part.next("si"); err == io.EOF {
			return nil
		} else if err == nil {
			w.strings.data, err = part.appendString(w.strings.data, "si")
		}
		if err != nil {
			return err
		}
		w.strings.ends = append(w.strings.ends, int32(len(w.strings.data)))
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, attribute := range element.Attr {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}

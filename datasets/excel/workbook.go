// Package excel reads and writes xlsx workbooks (ECMA-376, part 1, section 18).
//
// It writes with excelize, and reads the XML itself: excelize's row reader rounds what it reads, and shows neither
// merged cells nor formulas that have no value.
package excel

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/usererr"
)

const (
	// Magic starts a zip archive, and so a workbook.
	Magic = "PK\x03\x04"
	// MaxPartBytes bounds a sheet, or a workbook's shared strings, once unpacked.
	MaxPartBytes = 1 << 30
)

// workbook is what a file's sheets share.
type workbook struct {
	parts     map[string]*zip.File // by path in lower case
	allowance int64
	sheets    []sheetEntry
	strings   sharedStrings
	formats   []numberFormat // by style
	from1904  bool
	// uncalculated is set by programs that write formulas and cannot evaluate them. Some store 0 as the value.
	uncalculated bool
}

type sheetEntry struct {
	Name     string `xml:"name,attr"`
	State    string `xml:"state,attr"`
	Relation string `xml:"id,attr"`
	path     string
}

var errNoPart = errors.New("a part of it is missing")

func openWorkbook(content *io.SectionReader) (*workbook, error) {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return nil, err
	}
	w := &workbook{parts: map[string]*zip.File{}, allowance: tabular.Allowance(content.Size())}
	for _, part := range archive.File {
		w.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	outer, err := w.relations("")
	if err != nil {
		return nil, err
	}
	var book struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets      []sheetEntry `xml:"sheets>sheet"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
	}
	inner, err := w.relations(outer["officeDocument"])
	if err = cmp.Or(err, w.decode(outer["officeDocument"], &book)); err != nil {
		return nil, err
	}
	w.sheets, w.from1904, w.uncalculated = book.Sheets, book.Properties.From1904, book.Calculation.OnLoad
	for i, sheet := range w.sheets {
		w.sheets[i].path = inner[sheet.Relation]
	}
	return w, cmp.Or(w.readFormats(inner["styles"]), w.readStrings(inner["sharedStrings"]))
}

// relations returns the paths of the parts that a part points to, both by id and by kind.
func (w *workbook) relations(from string) (map[string]string, error) {
	var list struct {
		Items []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	folder, name := path.Split(from)
	err := w.decode(folder+"_rels/"+name+".rels", &list)
	paths := map[string]string{}
	for _, item := range list.Items {
		target, isAbsolute := strings.CutPrefix(item.Target, "/")
		if !isAbsolute {
			target = path.Join(folder, target)
		}
		paths[item.ID], paths[path.Base(item.Type)] = target, target
	}
	return paths, err
}

// open unpacks a part as it is read. The zip reader fails if it is longer than it claims.
func (w *workbook) open(name string) (io.ReadCloser, error) {
	switch part := w.parts[strings.ToLower(name)]; {
	case part == nil:
		return nil, errNoPart
	case part.UncompressedSize64 > MaxPartBytes:
		return nil, fmt.Errorf("it is over the limit of %d MiB unpacked", MaxPartBytes>>20)
	case part.UncompressedSize64 > uint64(w.allowance):
		return nil, tabular.ErrUnpacksTooFar
	default:
		return part.Open()
	}
}

// decode reads a small part whole.
func (w *workbook) decode(name string, into any) error {
	part, err := w.open(name)
	if err != nil {
		return err
	}
	defer part.Close()
	return xml.NewDecoder(io.LimitReader(part, tabular.MaxRowBytes)).Decode(into)
}

// candidates returns the sheet that was asked for, or else the visible ones.
func (w *workbook) candidates(name, asked string) (sheets []sheetEntry, err error) {
	for _, sheet := range w.sheets {
		visible := sheet.State == "" || sheet.State == "visible"
		if asked == "" && visible || asked != "" && tabular.FoldName(sheet.Name) == tabular.FoldName(asked) {
			sheets = append(sheets, sheet)
		}
	}
	if len(sheets) == 0 {
		return nil, usererr.New("%s has no sheet %q (its sheets: %s)", name, asked, sheetNames(w.sheets)).
			Then("name one of them with --sheet")
	}
	return sheets, nil
}

func sheetNames(sheets []sheetEntry) string {
	names := make([]string, len(sheets))
	for i, sheet := range sheets {
		names[i] = sheet.Name
	}
	return strings.Join(names, ", ")
}

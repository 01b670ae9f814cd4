package datasets

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/must"
)

// workbookOf returns a workbook with the XML of one sheet and of its shared strings, and a style for each format from 1.
func workbookOf(t testing.TB, sheet, shared string, formats ...string) Source {
	codes, styles := "", "<xf/>"
	for i, code := range formats {
		codes += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode='%s'/>`, 164+i, code)
		styles += fmt.Sprintf(`<xf numFmtId="%d"/>`, 164+i)
	}
	link := func(kind, target string) string {
		return fmt.Sprintf(`<Relationship Id="to_%s" Type="x/%[1]s" Target="%s"/>`, kind, target)
	}
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for name, text := range map[string]string{
		"_rels/.rels": "<R>" + link("officeDocument", "xl/book.xml") + "</R>",
		"xl/_rels/book.xml.rels": "<R>" + link("worksheet", "/xl/one.xml") +
			link("styles", "styles.xml") + link("sharedStrings", "shared.xml") + "</R>",
		"xl/book.xml": `<workbook><sheets><sheet name="One" r:id="to_worksheet"/></sheets>` +
			`<calcPr fullCalcOnLoad="1"/></workbook>`,
		"xl/styles.xml": "<S><numFmts>" + codes + "</numFmts><cellXfs>" + styles + "</cellXfs></S>",
		"xl/shared.xml": "<sst>" + shared + "</sst>",
		"xl/one.xml":    "<worksheet>" + sheet + "</worksheet>",
	} {
		must.Get(io.WriteString(must.Get(archive.Create(name)), text))
	}
	must.Succeed(t, archive.Close())
	return fileWith(t, "t.xlsx", content.String())
}

// sheetRow takes a cell's XML, or else its text.
func sheetRow(cells ...string) string {
	for i, cell := range cells {
		if !strings.HasPrefix(cell, "<") {
			cells[i] = `<c t="inlineStr"><is><t>` + cell + "</t></is></c>"
		}
	}
	return "<row>" + strings.Join(cells, "") + "</row>"
}

func TestWorkbookNumbersLoseNothing(t *testing.T) {
	for _, test := range [][3]string{
		{"General", "9007199254740993", "9007199254740993"}, {"General", "1.234567890123451E+15", "1234567890123451"},
		{"0.0", "0.10000000000000001", "0.1"},
		{"[h]:mm", "1.5", "36:00:00"}, {"mm:ss.0", "1.50000578703704", "36:00:00.5"}, {"h:mm AM/PM", "46053.25", "2026-01-31 06:00:00"},
		{"d mmm", "46053.25", "2026-01-31 06:00:00"}, {"[$-409]mmmm", "46053", "2026-01-31"},
		{"0000", "7", "0007"}, {"0000", "1.25", "1.25"}, {`0.0 "days"`, "2.5", "2.5"}, {"0.0 m", "2.5", "2.5"},
	} {
		source := workbookOf(t, sheetRow("n")+sheetRow(`<c s="1"><v>`+test[1]+"</v></c>"), "", test[0])
		equal(t, mustRead(t, source)[1][0], test[2])
	}
	mixed := workbookOf(t, sheetRow("n")+sheetRow("0,5")+sheetRow("<c><v>1.234</v></c>")+sheetRow("1.234"), "")
	equal(t, must.Get(firstBatch(t, mixed).Floats(0)), []float64{0.5, 1.234, 1234})
}

func TestWorkbookStrings(t *testing.T) {
	source := workbookOf(t, sheetRow("a", "b", "c")+sheetRow(`<c t="s"><v>0</v></c>`, `<c r="C2" t="b"><v>1</v></c>`),
		`<si><r><t>x &amp; </t></r><r><t>y_x000D__x005F_x0041_</t></r><rPh><t>guide</t></rPh></si>`)
	equal(t, mustRead(t, source)[1], []string{"x & y\r_x0041_", "", "TRUE"})
}

func TestMergedCellsHoldTheirValueThroughout(t *testing.T) {
	source := workbookOf(t, sheetRow("Tickets")+sheetRow("text", "Topic")+sheetRow("", "main", "sub")+
		sheetRow("a", "card", "lost")+sheetRow("b", "", "late")+sheetRow("c", "other")+sheetRow("d")+
		`<mergeCells><mergeCell ref="B6:C7"/><mergeCell ref="A1:C1"/><mergeCell ref="A2:A3"/>`+
		`<mergeCell ref="B2:C2"/><x:mergeCell ref="B4:B5"/></mergeCells>`, "")
	equal(t, mustRead(t, source, Named("text", "main"), All()),
		[][]string{{"text", "main", "sub"}, {"a", "card", "lost"}, {"b", "card", "late"}, {"c", "other", "other"}, {"d", "other", "other"}})
	equal(t, mustRead(t, source, Named("text"))[1:], [][]string{{"a"}, {"b"}, {"c"}, {"d"}})
}

func TestAFormulaNeedsItsValue(t *testing.T) {
	for _, formula := range []string{"<c><f>A1</f></c>", "<c><f>A1</f><v/></c>", "<c><f>A1</f><v>0</v></c>"} {
		source := workbookOf(t, sheetRow("text", "label")+sheetRow("a", formula), "")
		_, _, err := readAll(t, source)
		refused(t, err, `row 2, column "label" has a formula`)
		equal(t, mustRead(t, source, Named("text"))[1], []string{"a"})
	}
	source := workbookOf(t, sheetRow("a", "b")+sheetRow(`<c t="str"><f>""</f><v></v></c>`, "<c><f>1+1</f><v>2</v></c>"), "")
	equal(t, mustRead(t, source)[1], []string{"", "2"})
}

package delimited

import (
	"bufio"
	"io"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/usererr"
)

// linesDecoder reads plain text, one document a line.
type linesDecoder struct {
	*tabular.Batcher
	rows rowScanner
}

// OpenLines reads text as one column, with one document a line.
func OpenLines(text io.Reader, request tabular.Request) tabular.Decoder {
	return &linesDecoder{request.NewBatcher([]arrow.Field{cells.TextField("text")}), newRowScanner(request.Name, text, bufio.ScanLines)}
}

// OpenLinesOrTabs opens a .txt file, which is also how Excel names tab-separated text.
func OpenLinesOrTabs(text io.Reader, request tabular.Request, quotes Quotes) (tabular.Decoder, error) {
	buffered := bufio.NewReaderSize(text, headBytes)
	head, err := buffered.Peek(headBytes)
	if err != nil && err != io.EOF {
		return nil, err
	}
	lines := splitHead(head, splitter{delimiter: '\t', newline: findNewline(head), quotes: quotes}, tabular.HeadRows)
	if len(lines) < 2 || lines[0].Extent() < 2 || countAsWide(lines) < len(lines) {
		return OpenLines(buffered, request), nil
	}
	request.Notes.Choice = request.Name + " was read as a table, since every line has the same number of tabs; " +
		"--format txt reads one document a line"
	return Open(buffered, request, Dialect{Delimiter: '\t', Quotes: quotes})
}

func (d *linesDecoder) Next() (*tabular.Chunk, error) {
	return d.Fill(func() error {
		line, err := d.rows.scan()
		if err == nil {
			d.Add(d.rows.row, [][]byte{line})
		}
		return err
	})
}

// linesEncoder writes one column as plain text, a row a line.
type linesEncoder struct{ out io.Writer }

// NewLinesEncoder returns a writer of one document a line.
func NewLinesEncoder(out io.Writer) tabular.Encoder { return &linesEncoder{out} }

func (e *linesEncoder) Write(columns []tabular.Column) error {
	if len(columns) > 1 {
		return usererr.New("a txt file holds one column, and the output has %d", len(columns)).
			Then("give --out a name that ends in .csv or .jsonl")
	}
	var out []byte
	for _, line := range columns[0].Texts() {
		out = append(append(out, cells.OneLine(line)...), '\n')
	}
	_, err := e.out.Write(out)
	return err
}

func (e *linesEncoder) Finish() error { return nil }

package datasets

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/columnar"
	"github.com/sluiceml/sluice/models/bundle"
)

// Example is one row of a training snapshot. Its text is anonymized.
type Example struct {
	Text    string
	Options []string
	Labels  []string // a label, a cascade's path, or tags
	Unit    uint64   // a hash that duplicates, or the rows of one group, share; 0 if the row is alone
	Time    int64    // Unix microseconds; 0 if there is none
	FitOnly bool     // the row is never held out
	// Chosen marks a FitOnly row that went to people because it was hard or wrong. Only hard rows have such copies, so a copy
	// must not keep the original from being held out. The copy is set aside instead.
	Chosen bool
}

// Bytes is about the memory that the example takes.
func (e *Example) Bytes() int {
	const overhead = 96
	return overhead + len(e.Text) + 32*(len(e.Options)+len(e.Labels))
}

const (
	examplesFormat    = 2
	examplesFormatKey = "sluice.examples.format"
)

func examplesSchema() *arrow.Schema {
	text := arrow.BinaryTypes.String
	metadata := arrow.NewMetadata([]string{examplesFormatKey}, []string{fmt.Sprint(examplesFormat)})
	return arrow.NewSchema([]arrow.Field{
		{Name: "text", Type: text},
		{Name: "options", Type: arrow.ListOf(text)},
		{Name: "labels", Type: arrow.ListOf(text)},
		{Name: "unit", Type: arrow.PrimitiveTypes.Uint64},
		{Name: "time", Type: arrow.PrimitiveTypes.Int64},
		{Name: "fit_only", Type: arrow.FixedWidthTypes.Boolean},
		{Name: "chosen", Type: arrow.FixedWidthTypes.Boolean}, // absent before format 2
	}, &metadata)
}

// ExampleWriter writes examples as an Arrow file, in blocks that can be read in any order.
type ExampleWriter struct {
	file *ipc.FileWriter
	sum  summingWriter
}

// NewExampleWriter starts a file of examples.
func NewExampleWriter(w io.Writer) (*ExampleWriter, error) {
	sum := newSummingWriter(w)
	file, err := ipc.NewFileWriter(&columnar.PositionWriter{Out: sum}, ipc.WithSchema(examplesSchema()))
	return &ExampleWriter{file: file, sum: sum}, err
}

// Write adds one block, unless it is empty.
func (w *ExampleWriter) Write(block []Example) error {
	if len(block) == 0 {
		return nil
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, examplesSchema())
	builder.Reserve(len(block))
	for i := range block {
		example := &block[i]
		builder.Field(0).(*array.StringBuilder).Append(example.Text)
		appendStrings(builder.Field(1).(*array.ListBuilder), example.Options)
		appendStrings(builder.Field(2).(*array.ListBuilder), example.Labels)
		builder.Field(3).(*array.Uint64Builder).Append(example.Unit)
		builder.Field(4).(*array.Int64Builder).Append(example.Time)
		builder.Field(5).(*array.BooleanBuilder).Append(example.FitOnly)
		builder.Field(6).(*array.BooleanBuilder).Append(example.Chosen)
	}
	return w.file.Write(builder.NewRecord())
}

func appendStrings(list *array.ListBuilder, values []string) {
	list.Append(true)
	list.ValueBuilder().(*array.StringBuilder).AppendValues(values, nil)
}

// Close finishes the file. It does not close the writer underneath.
func (w *ExampleWriter) Close() error { return errors.Join(w.file.Close(), w.sum.finish()) }

// ExampleFile reads what an ExampleWriter wrote. A damaged or newer file gives bundle.ErrCorrupt or bundle.ErrNewer.
type ExampleFile struct {
	file   *os.File
	reader *ipc.FileReader
}

// OpenExamples takes over an open file.
func OpenExamples(file *os.File) (examples *ExampleFile, err error) {
	defer func() {
		if err != nil {
			_ = file.Close() // It was only read.
		}
	}()
	defer corruptOnPanic(&err)
	content, err := verified(file)
	if err != nil {
		return nil, err
	}
	reader, err := ipc.NewFileReader(content, ipc.WithAllocator(cells.Heap))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", bundle.ErrCorrupt, err)
	}
	if err := checkFormat(reader.Schema(), examplesFormatKey, examplesFormat); err != nil {
		return nil, err
	}
	return &ExampleFile{file: file, reader: reader}, nil
}

// corruptOnPanic reports as an error what Arrow reports by panicking.
func corruptOnPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v", bundle.ErrCorrupt, cause)
	}
}

// Name returns the file's path.
func (f *ExampleFile) Name() string { return f.file.Name() }

// Blocks returns the number of blocks.
func (f *ExampleFile) Blocks() int { return f.reader.NumRecords() }

// Block returns one block's examples, whose strings share its memory. It is safe for concurrent use.
func (f *ExampleFile) Block(i int) (block []Example, err error) {
	defer corruptOnPanic(&err)
	record, err := f.reader.RecordAt(i)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", bundle.ErrCorrupt, err)
	}
	texts := record.Column(0).(*array.String)
	options, labels := stringLists(record.Column(1).(*array.List)), stringLists(record.Column(2).(*array.List))
	units, times := record.Column(3).(*array.Uint64).Uint64Values(), record.Column(4).(*array.Int64).Int64Values()
	fitOnly := record.Column(5).(*array.Boolean)
	block = make([]Example, len(units))
	for row := range block {
		chosen := record.NumCols() > 6 && record.Column(6).(*array.Boolean).Value(row)
		block[row] = Example{texts.Value(row), options(row), labels(row), units[row], times[row], fitOnly.Value(row), chosen}
	}
	return block, nil
}

func stringLists(lists *array.List) func(row int) []string {
	items := lists.ListValues().(*array.String)
	values := make([]string, len(items.ValueOffsets())-1)
	for i := range values {
		values[i] = items.Value(i)
	}
	return func(row int) []string {
		start, end := lists.ValueOffsets(row)
		return values[start:end:end]
	}
}

// Each visits every example in order, and stops at the first error.
func (f *ExampleFile) Each(visit func(*Example) error) error {
	for i := range f.Blocks() {
		block, err := f.Block(i)
		if err != nil {
			return err
		}
		for row := range block {
			if err := visit(&block[row]); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close closes the file.
func (f *ExampleFile) Close() error { return f.file.Close() }

package columnar

import (
	"cmp"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
)

// ParquetMagic starts and ends a Parquet file.
const ParquetMagic = "PAR1"

// parquetFile reads the wanted columns of a file side by side.
type parquetFile struct {
	request  tabular.Request
	content  *io.SectionReader
	budget   budget
	fields   []arrow.Field
	columns  []*node
	groups   []rowGroup // not yet opened
	left     int64      // rows of the open group
	lastRows int        // of the batch before, which the next will be much like
}

// OpenParquet reads a file's footer.
func OpenParquet(in tabular.Input, request tabular.Request) (_ tabular.Decoder, err error) {
	const kind = "Parquet"
	defer tabular.RecoverDamaged(request.Name, kind, &err)
	f := &parquetFile{request: request}
	if f.content, err = in.Whole(); err != nil {
		return nil, err
	}
	f.budget = budget{Allocator: cells.Heap, limit: tabular.Allowance(f.content.Size())}
	rows, err := f.readMetadata()
	if err != nil {
		return nil, tabular.Damaged(request.Name, kind, err)
	}
	slicer := request.NewSlicer(f.fields, f.read)
	share := func() float64 { return float64(slicer.Done()) / float64(max(1, rows)) }
	return indexedDecoder{decoder{slicer, request.Name, kind}, share}, nil
}

// read decodes about a batch of rows, in steps that are small enough to stop when it is full.
func (f *parquetFile) read() (*tabular.Chunk, error) {
	var leaves []*leaf
	wanted := make([]bool, len(f.columns))
	for i, column := range f.columns {
		if wanted[i] = f.request.Wants(f.fields[i]); wanted[i] {
			leaves = column.appendLeaves(leaves)
		}
	}
	f.budget.values = 0
	for _, l := range leaves {
		if err := l.reset(f.lastRows); err != nil {
			return nil, err
		}
	}
	reserved := f.budget.values
	chunk := &tabular.Chunk{Columns: make([]arrow.Array, len(f.columns))}
	for chunk.Length < tabular.BatchRows && f.budget.values-reserved < tabular.BatchBytes && (f.left > 0 || len(f.groups) > 0) {
		rows, err := f.step(leaves, tabular.BatchRows-chunk.Length)
		if err != nil {
			return nil, err
		}
		chunk.Length += rows
	}
	if f.lastRows = chunk.Length; chunk.Length == 0 {
		return nil, io.EOF
	}
	for i, column := range f.columns {
		if wanted[i] {
			chunk.Columns[i] = column.take()
		}
	}
	return chunk, nil
}

func (f *parquetFile) step(leaves []*leaf, room int) (int, error) {
	const longestStep = 512
	if f.left == 0 {
		for _, l := range leaves {
			if err := l.open(f.groups[0]); err != nil {
				return 0, err
			}
		}
		f.left, f.groups = f.groups[0].rows, f.groups[1:]
	}
	var rowBytes float64
	for _, l := range leaves {
		rowBytes += l.rowBytes()
	}
	rows := min(f.left, int64(room), int64(max(1, min(longestStep, tabular.BatchBytes/rowBytes))))
	for _, l := range leaves {
		if read, err := l.values.ReadRecords(rows); err != nil || read != rows {
			return 0, l.explain(cmp.Or(l.pages.err, err, io.ErrUnexpectedEOF))
		}
	}
	f.left -= rows
	return int(rows), nil
}

// budget counts what a file has unpacked to, and panics past its limit. It allocates the decoded values.
type budget struct {
	memory.Allocator
	limit  int64
	pages  int64 // bytes of the pages that are open
	values int64 // bytes allocated for this batch
}

func (b *budget) Allocate(size int) []byte {
	b.spend(&b.values, size)
	return b.Allocator.Allocate(size)
}

func (b *budget) Reallocate(size int, old []byte) []byte {
	b.spend(&b.values, size-len(old))
	return b.Allocator.Reallocate(size, old)
}

func (b *budget) spend(account *int64, bytes int) {
	if *account += int64(bytes); *account > b.limit {
		panic(tabular.ErrUnpacksTooFar)
	}
}

// resize returns a buffer of some length for a page, which is the old one if that has room.
func (b *budget) resize(old []byte, length int) []byte {
	if length <= cap(old) {
		return old[:length]
	}
	b.spend(&b.pages, length-cap(old))
	return make([]byte, length)
}

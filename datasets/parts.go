package datasets

import (
	"errors"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/usererr"
)

// partsStream reads a file, or the files of a folder one after another, as one table.
type partsStream struct {
	source  Source
	request tabular.Request
	parts   []string // the open one first
	schema  []arrow.Field

	in      *input
	decoder tabular.Decoder
	own     []arrow.Field // the open part's columns, then those that its folders name
	values  []string      // of the columns that its folders name
	order   []int         // for each column of the table, its place in own

	done, total int64
}

func openParts(source Source, request tabular.Request) (stream, error) {
	parts, total, err := listParts(source.Path)
	if err != nil {
		return nil, err
	}
	s := &partsStream{source: source, request: request, parts: parts, total: total}
	if err := s.openNext(); err != nil {
		return nil, errors.Join(err, s.close())
	}
	if s.in == nil {
		return nil, tabular.NoRows(source.String())
	}
	s.total = max(s.total, s.in.size)
	return s, nil
}

// openNext opens the first part that is not empty, if one is left. Spark writes a file for each task, with rows or none.
func (s *partsStream) openNext() error {
	for ; len(s.parts) > 0; s.parts = s.parts[1:] {
		if err := s.openPart(); !tabular.IsNoRows(err) {
			return err
		}
		if err := s.close(); err != nil {
			return err
		}
	}
	return nil
}

func (s *partsStream) openPart() (err error) {
	if s.in, err = openInput(s.parts[0]); err != nil {
		return err
	}
	part := s.source
	part.Path, s.request.Name = s.parts[0], s.in.name
	if s.decoder, err = openDecoder(s.in, part, s.request); err != nil {
		return err
	}
	if s.own = slices.Clone(s.decoder.Fields()); len(s.own) > tabular.MaxColumns {
		return tabular.TooManyColumns(s.in.name)
	}
	s.addPartitionColumns()
	if s.schema == nil {
		s.schema = s.own
	}
	return s.matchColumns()
}

// addPartitionColumns adds the columns that a partitioned export keeps in folder names, such as "label=refund".
func (s *partsStream) addPartitionColumns() {
	s.values = nil
	relative, err := filepath.Rel(s.source.Path, s.parts[0])
	if err != nil {
		return
	}
	for folder := range strings.SplitSeq(filepath.Dir(relative), string(filepath.Separator)) {
		name, value, found := strings.Cut(folder, "=")
		if !found || slices.Contains(tabular.FieldNames(s.own), name) {
			continue
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		} else if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		s.own, s.values = append(s.own, cells.TextField(name)), append(s.values, value)
	}
}

// matchColumns lines the open part's columns up with those of the first.
func (s *partsStream) matchColumns() error {
	want, have := tabular.FieldNames(s.schema), tabular.FieldNames(s.own)
	s.order = s.order[:0]
	for i, name := range want {
		if i >= len(have) || have[i] != name {
			i = slices.Index(have, name)
		}
		s.order = append(s.order, i)
	}
	if len(have) != len(want) || slices.Contains(s.order, -1) {
		const problem = "%s has the columns %s, but the first file of its folder has %s"
		return usererr.New(problem, s.in.name, tabular.ListNames(have), tabular.ListNames(want)).
			Then("keep only the parts of one table in the folder, or name a single file")
	}
	return nil
}

func (s *partsStream) fields() []arrow.Field { return s.schema }

func (s *partsStream) next() (*Batch, error) {
	for s.in != nil {
		chunk, err := s.decoder.Next()
		if err == nil {
			return s.align(chunk), nil
		}
		if changed := s.in.checkUnchanged(); changed != nil {
			return nil, changed
		}
		if err != io.EOF {
			return nil, err
		}
		s.done, s.parts = s.done+s.in.size, s.parts[1:]
		if err = s.close(); err == nil {
			err = s.openNext()
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, io.EOF
}

func (s *partsStream) align(chunk *tabular.Chunk) *Batch {
	columns := chunk.Columns
	for _, value := range s.values {
		columns = append(slices.Clip(columns), cells.TextArray(slices.Repeat([]string{value}, chunk.Length)))
	}
	batch := &Batch{name: s.in.name, chunk: *chunk}
	batch.chunk.Columns = nil
	for _, at := range s.order {
		batch.chunk.Columns, batch.fields = append(batch.chunk.Columns, columns[at]), append(batch.fields, s.own[at])
	}
	return batch
}

func (s *partsStream) progress() (done, total int64) {
	if s.in == nil {
		return s.done, s.total
	}
	if indexed, ok := s.decoder.(tabular.Indexed); ok {
		return s.done + int64(indexed.Share()*float64(s.in.size)), s.total
	}
	return s.done + s.in.consumed.Load(), s.total
}

func (s *partsStream) close() (err error) {
	if s.in == nil {
		return nil
	}
	if closer, ok := s.decoder.(io.Closer); ok {
		err = closer.Close()
	}
	err = errors.Join(err, s.in.Close())
	s.in, s.decoder = nil, nil
	return err
}

package datasets

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/sluiceml/sluice/internal/usererr"
)

// decoder reads one file of one format.
type decoder interface {
	fields() []arrow.Field
	// next returns at least one row, or io.EOF.
	next() (*Batch, error)
}

// partsStream reads a file, or the files of a folder one after another, as one table.
type partsStream struct {
	ctx    context.Context
	source Source
	notes  *notes
	parts  []string // the open one first
	schema []arrow.Field

	in      *input
	decoder decoder
	own     []arrow.Field // the open part's columns, then those that its folders name
	values  []string      // of the columns that its folders name
	order   []int         // for each column of the table, its place in own

	done, total int64
}

func openParts(ctx context.Context, source Source, notes *notes) (stream, error) {
	parts, total, err := listParts(source.Path)
	if err != nil {
		return nil, err
	}
	s := &partsStream{ctx: ctx, source: source, notes: notes, parts: parts, total: total}
	if err := s.openPart(); err != nil {
		return nil, errors.Join(err, s.close())
	}
	s.total = max(s.total, s.in.size)
	return s, nil
}

func (s *partsStream) openPart() (err error) {
	if s.in, err = openInput(s.parts[0]); err != nil {
		return err
	}
	if s.decoder, err = s.openDecoder(); err != nil {
		return err
	}
	s.own = slices.Clone(s.decoder.fields())
	if len(s.own) > MaxColumns {
		return usererr.New("%s has %d columns; the limit is %d", s.in.name, len(s.own), MaxColumns).Then("export only the columns that the job needs")
	}
	s.addPartitionColumns()
	if s.schema == nil {
		s.schema = s.own
	}
	return s.matchColumns()
}

func (s *partsStream) openDecoder() (decoder, error) {
	kind, err := formatOf(s.parts[0], s.source.Format)
	if err != nil {
		return nil, err
	}
	head := s.in.head(8)
	if err := checkReadable(s.in.name, head); err != nil {
		return nil, err
	}
	if kind == "" || bytes.HasPrefix(head, []byte(zipMagic)) { // A workbook is often renamed to .csv.
		kind = formatOfContent(head)
	}
	switch kind {
	case formatParquet:
		return openParquet(s.ctx, s.in)
	case formatArrow:
		return openArrow(s.in)
	case formatExcel:
		return openExcel(s.in, s.source.Sheet, s.notes)
	}
	text, err := decodeText(s.in, s.source.Encoding)
	if err != nil {
		return nil, err
	}
	switch {
	case kind == formatJSONL:
		return openJSON(s.in.name, text, s.notes)
	case kind == formatLines && s.source.Delimiter == "" && s.source.Format == "":
		return openLinesOrTabs(s.in.name, text, s.notes)
	case kind == formatLines && s.source.Delimiter == "":
		return openLines(s.in.name, text), nil
	default:
		return openDelimited(s.in.name, text, kind, s.source.Delimiter, s.notes)
	}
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
		if !found || slices.Contains(fieldNames(s.own), name) {
			continue
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		} else if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		s.own, s.values = append(s.own, textField(name)), append(s.values, value)
	}
}

// matchColumns lines the open part's columns up with those of the first.
func (s *partsStream) matchColumns() error {
	want, have := fieldNames(s.schema), fieldNames(s.own)
	s.order = s.order[:0]
	for i, name := range want {
		if i >= len(have) || have[i] != name {
			i = slices.Index(have, name)
		}
		s.order = append(s.order, i)
	}
	if len(have) != len(want) || slices.Contains(s.order, -1) {
		return usererr.New("%s has the columns %s, but the first file of its folder has %s", s.in.name, listNames(have), listNames(want)).
			Then("keep only the parts of one table in the folder, or name a single file")
	}
	return nil
}

func (s *partsStream) fields() []arrow.Field { return s.schema }

func (s *partsStream) next() (*Batch, error) {
	for s.in != nil {
		batch, err := s.decoder.next()
		if err == nil {
			return s.align(batch), nil
		}
		if changed := s.in.checkUnchanged(); changed != nil {
			return nil, changed
		}
		if err != io.EOF {
			return nil, err
		}
		s.done, s.parts = s.done+s.in.size, s.parts[1:]
		if err = s.close(); err == nil && len(s.parts) > 0 {
			err = s.openPart()
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, io.EOF
}

func (s *partsStream) align(batch *Batch) *Batch {
	columns := batch.columns
	for _, value := range s.values {
		columns = append(slices.Clip(columns), textArray(slices.Repeat([]string{value}, batch.Len())))
	}
	batch.name, batch.columns, batch.fields = s.in.name, nil, nil
	for _, at := range s.order {
		batch.columns, batch.fields = append(batch.columns, columns[at]), append(batch.fields, s.own[at])
	}
	return batch
}

func (s *partsStream) progress() (done, total int64) {
	if s.in == nil {
		return s.done, s.total
	}
	if indexed, ok := s.decoder.(interface{ share() float64 }); ok {
		return s.done + int64(indexed.share()*float64(s.in.size)), s.total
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

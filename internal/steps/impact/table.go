package impact

import (
	"context"
	"io"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/mixed"
)

// snapshot is a stored table as a mixed.Table. It holds one batch in memory at a time.
type snapshot struct {
	contents contents
	file     *os.File
	advance  func(rows int) error // reports progress, and stops a cancelled step
}

func openSnapshot(ctx context.Context, env steps.Env, ref store.Ref) (*snapshot, error) {
	file, err := env.Store.Open(ctx, ref.With(".rows"))
	if err != nil {
		return nil, err
	}
	read := int64(0)
	s := &snapshot{file: file, advance: func(rows int) error {
		read += int64(rows)
		env.Host.Report(fitting.Status{Done: read, Unit: "rows read"})
		return ctx.Err()
	}}
	if s.contents, err = store.JSON[contents](ctx, env.Store, ref.With(".json")); err != nil {
		_ = file.Close() // It was only read.
		return nil, err
	}
	return s, nil
}

func (s *snapshot) Columns() []mixed.Column { return s.contents.Columns }

func (s *snapshot) Scan(visit func(mixed.Chunk) error) error {
	chunk, offset := mixed.Chunk{Values: make([][]float64, len(s.contents.Columns))}, int64(0)
	for _, size := range s.contents.Sizes {
		b, err := bundle.Read(io.NewSectionReader(s.file, offset, size), size)
		if err == nil {
			err = s.decode(b, &chunk)
		}
		if err != nil {
			return store.Refuse(s.file.Name(), err)
		}
		if err := visit(chunk); err != nil {
			return err
		}
		if err := s.advance(len(chunk.Rows)); err != nil {
			return err
		}
		offset += size
	}
	return nil
}

func (s *snapshot) decode(b *bundle.Bundle, chunk *mixed.Chunk) (err error) {
	if chunk.Rows, err = bundle.Tensor[int32](b, rowsEntry); err != nil {
		return err
	}
	for c, column := range s.contents.Columns {
		entries := columnEntries(b, c)
		if entries.Has(numbersEntry) && len(column.Levels) == 0 {
			if chunk.Values[c], err = bundle.Tensor[float64](entries, numbersEntry, len(chunk.Rows)); err != nil {
				return err
			}
			continue
		}
		codes, err := bundle.Tensor[int32](entries, codesEntry, len(chunk.Rows))
		if err != nil {
			return err
		}
		values := chunk.Values[c][:0]
		for _, code := range codes {
			if code < 0 || int(code) >= len(column.Levels) {
				values = append(values, math.NaN())
			} else {
				values = append(values, float64(code))
			}
		}
		chunk.Values[c] = values
	}
	return nil
}

// heldRows is a mixed.Table in memory.
type heldRows struct {
	columns []mixed.Column
	chunk   mixed.Chunk
}

func (h *heldRows) Columns() []mixed.Column { return h.columns }

func (h *heldRows) Scan(visit func(mixed.Chunk) error) error { return visit(h.chunk) }

// sampled returns the rows whose unused columns are known, with those columns after the job's own.
func (s *snapshot) sampled() (*heldRows, error) {
	about, position, offset := s.contents.Unused, 0, int64(0)
	h := &heldRows{slices.Clone(s.Columns()), mixed.Chunk{Values: make([][]float64, len(s.Columns()))}}
	err := s.Scan(func(chunk mixed.Chunk) error {
		for i, row := range chunk.Rows {
			if isSampled(position+i, about.Halved) {
				h.chunk.Rows = append(h.chunk.Rows, row)
				for c, values := range chunk.Values {
					h.chunk.Values[c] = append(h.chunk.Values[c], values[i])
				}
			}
		}
		position += len(chunk.Rows)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, size := range s.contents.Sizes {
		offset += size
	}
	b, err := bundle.Read(io.NewSectionReader(s.file, offset, about.Size), about.Size)
	if err != nil {
		return nil, store.Refuse(s.file.Name(), err)
	}
	for c, unused := range about.Columns {
		codes, err := bundle.Tensor[int32](columnEntries(b, c), codesEntry, len(h.chunk.Rows))
		if err != nil {
			return nil, store.Refuse(s.file.Name(), err)
		}
		column := mixed.Column{Input: unusedInput(c)}
		for level := range unused.Levels {
			column.Levels = append(column.Levels, strconv.Itoa(level))
		}
		h.columns = append(h.columns, column)
		h.chunk.Values = append(h.chunk.Values, steps.Pluck(codes, func(code int32) float64 { return float64(code) }))
	}
	return h, nil
}

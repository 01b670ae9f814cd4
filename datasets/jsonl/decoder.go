// Package jsonl reads and writes JSON Lines, and reads one JSON array of objects. Cells stay as their file spelled them.
package jsonl

import (
	"bytes"
	"io"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/usererr"
)

// keyScanBytes is how much of a JSON table is searched for keys, since a row may leave some out.
const keyScanBytes = 16 << 20

// Each row gets a cell for every wanted key. So a table of more than manyKeys keys is refused, unless at least one cell in every
// sparsest is filled.
const manyKeys, sparsest = 1024, 10

// Certainty is how well it is known that a file has one object a row.
type Certainty int

// The grounds for taking a file to be JSON Lines.
const (
	Unknown Certainty = iota
	ByName
	Stated
)

type decoder struct {
	*tabular.Batcher
	request tabular.Request
	objects *objects
	places  map[string]int
	cells   [][]byte
	filled  []int // the places of the last row's cells
}

// Open finds the columns of UTF-8 text.
func Open(text io.Reader, request tabular.Request, certainty Certainty) (tabular.Decoder, error) {
	var scanned bytes.Buffer
	var fields []arrow.Field
	var wanted, members int
	var shape wholeTable
	places := map[string]int{}
	scan := newObjects(request.Name, io.TeeReader(text, &scanned))
	addKey := func(key, value []byte) {
		if members++; scan.row == 1 && scan.decoder.StackDepth() == 1 {
			shape.add(key, value)
		}
		if _, known := places[string(key)]; !known && len(fields) <= tabular.MaxColumns {
			field := cells.RawJSON.Field(string(key))
			if places[field.Name], fields = len(fields), append(fields, field); request.Wants(field) {
				wanted++
			}
		}
	}
	rows := 0
	for ; rows < 2 || scanned.Len() < keyScanBytes; rows++ {
		if err := scan.read(addKey); err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
	}
	switch {
	case len(fields) == 0:
		return nil, tabular.NoRows(request.Name)
	case rows == 1 && certainty != Stated && shape.isTable(certainty):
		return nil, usererr.New("%s is one object that seems to hold a whole table, as pandas' to_json() writes by default", request.Name).
			Then(`write it with to_json(orient="records", lines=True); if it is a single row, set --format jsonl`)
	case wanted > manyKeys && wanted*rows > sparsest*members:
		return nil, usererr.New("%s has more than the limit of %d different keys that few of its rows share", request.Name, manyKeys).
			Then("move such keys into an object under one key")
	}
	return &decoder{
		Batcher: request.NewBatcher(fields), request: request, objects: newObjects(request.Name, io.MultiReader(&scanned, text)),
		places: places, cells: make([][]byte, len(fields)),
	}, nil
}

func (d *decoder) Next() (*tabular.Chunk, error) { return d.Fill(d.readRow) }

func (d *decoder) readRow() error {
	for _, at := range d.filled {
		if d.cells[at] = d.cells[at][:0]; cap(d.cells[at]) > tabular.BatchBytes/len(d.cells) {
			d.cells[at] = nil // or every column could come to hold on to a large one
		}
	}
	d.filled = d.filled[:0]
	lateKey := false
	err := d.objects.read(func(key, value []byte) {
		if at, known := d.places[string(key)]; known {
			d.cells[at], d.filled = append(d.cells[at], value...), append(d.filled, at)
		} else {
			lateKey = lateKey || d.request.Wants(cells.TextField(string(key)))
		}
	})
	if err != nil {
		return err
	}
	if lateKey {
		d.request.Notes.Add(d.request.Name, "with a key that is left out because no row of the first 16 MiB has it", d.objects.row)
	}
	d.Add(d.objects.row, d.cells)
	return nil
}

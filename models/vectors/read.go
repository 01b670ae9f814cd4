package vectors

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

const (
	// Version changes whenever Read may give another table for the same file.
	Version = 2

	// MaxDim is the most values that a vector may have.
	MaxDim = 4096

	maxLineBytes = 1 << 20
	maxWordBytes = 4096
)

// Read reads word2vec's text or binary format, GloVe's or fastText's .vec, whichever source holds. It keeps the
// first maxWords words, or all if that is 0, and the first vector of a word that has two. Memory follows what has
// been read, not what a header claims. A fault in the content is a usererr, to which the caller adds the file's name.
func Read(source io.Reader, maxWords int) (*Table, error) {
	r := reader{in: bufio.NewReaderSize(source, maxLineBytes), limit: math.MaxInt}
	if maxWords > 0 {
		r.limit = maxWords
	}
	next, err := r.start()
	for err == nil && len(r.table.Words) < r.limit && (r.declared == 0 || r.records < r.declared) {
		err = next()
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case err != nil && r.records < r.declared:
		return nil, refuse("the file ends after %d of the %d vectors that its header declares", r.records, r.declared)
	case r.records == 0:
		return nil, refuse("the file holds no vectors")
	}
	return &r.table, nil
}

type reader struct {
	in       *bufio.Reader
	table    Table
	row      []float32
	seen     tokenize.Vocabulary
	limit    int
	declared int // 0 with no header
	records  int
}

func refuse(format string, args ...any) error {
	return usererr.New(format, args...).Then("give a whole file of word vectors: word2vec text or binary, GloVe, or fastText .vec")
}

// start settles the format and the dimension, and returns the function that reads one record.
func (r *reader) start() (func() error, error) {
	ahead, err := r.peek(maxLineBytes)
	if err != nil {
		return nil, err
	}
	content := bytes.TrimLeft(ahead, "\uFEFF\r\n")
	first, dim := firstLine(content), usualDim(content)
	skipped := len(ahead) - len(content)
	if fields := bytes.Fields(first); len(fields) == 2 {
		words, wordsErr := strconv.Atoi(string(fields[0]))
		size, sizeErr := strconv.Atoi(string(fields[1]))
		if wordsErr == nil && sizeErr == nil {
			if words <= 0 {
				return nil, refuse("the header declares %d vectors", words)
			}
			r.declared, dim, skipped = words, size, skipped+len(first)
		}
	}
	if dim < 1 || dim > MaxDim {
		return nil, refuse("the first line does not give vectors of 1 to %d values", MaxDim)
	}
	r.table.Dim, r.row = dim, make([]float32, dim)
	if _, err := r.in.Discard(skipped); err != nil {
		return nil, err
	}
	if ahead, err = r.peek(maxLineBytes); err != nil {
		return nil, err
	}
	if r.declared > 0 && !r.isText(bytes.TrimLeft(ahead, "\r\n")) {
		return r.binaryRecord, nil
	}
	return r.textRecord, nil
}

// isText tells the formats apart by the first record. Lines that are printable for as long as a binary record
// would be are text even if they do not parse, so that their fault is reported.
func (r *reader) isText(records []byte) bool {
	line := firstLine(records)
	if _, parsed := parseLine(line, r.row); parsed {
		return true
	}
	end := min(len(records), len(line)+4*len(r.row))
	for field := range bytes.FieldsSeq(records[:end+len(firstLine(records[end:]))]) {
		if !isPrintable(field) {
			return false
		}
	}
	_, values, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" "))
	return len(values) >= 8 && bytes.ContainsAny(values, " \t,;") && bytes.ContainsAny(values, "0123456789")
}

// peek returns the next size bytes, or as many as are left.
func (r *reader) peek(size int) ([]byte, error) {
	ahead, err := r.in.Peek(size)
	if err != nil && (len(ahead) == 0 || !errors.Is(err, io.EOF)) {
		return nil, err
	}
	return ahead, nil
}

func firstLine(text []byte) []byte {
	for line := range bytes.Lines(text) {
		return line
	}
	return nil
}

func (r *reader) textRecord() error {
	line, err := r.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return refuse("vector %d is on a line of more than %d bytes", r.records+1, maxLineBytes)
	}
	blank := len(bytes.TrimSpace(line)) == 0
	if err != nil && !errors.Is(err, io.EOF) || blank {
		return err
	}
	word, parsed := parseLine(line, r.row)
	switch {
	case !parsed && bytes.ContainsRune(bytes.TrimSpace(line), '\r'):
		return usererr.New("its lines end with a carriage return alone").Then("save it with LF or CR LF line ends")
	case !parsed:
		return refuse("vector %d is not a word and %d finite numbers", r.records+1, r.table.Dim)
	}
	r.add(word)
	return nil
}

func (r *reader) add(word []byte) {
	r.records++
	t := &r.table
	if r.seen.Add(word) < len(t.Words) {
		return
	}
	if len(t.Values)+t.Dim > cap(t.Values) {
		// Doubling copies a third as much as append's own growth.
		rows := min(len(t.Words)+1, r.limit-len(t.Words))
		if r.declared > 0 {
			rows = min(rows, r.declared-r.records+1)
		}
		t.Values = slices.Grow(t.Values, rows*t.Dim)
	}
	t.Words, t.Values = append(t.Words, string(word)), append(t.Values, r.row...)
}

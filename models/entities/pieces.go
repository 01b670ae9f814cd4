package entities

import (
	"context"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/encoder/tokenizer"
	"github.com/sluiceml/sluice/models/engine/kernels"
)

// maxWindow is the most pieces that are read at once. Attention takes time in proportion to their square.
const maxWindow = 512

// pieceReader runs an encoder over sentences, and pools the vectors of its pieces into one for each of our tokens.
// It holds one goroutine's scratch space.
type pieceReader struct {
	encoder   *encoder.Encoder
	session   *encoder.Session
	pieces    []piece
	windows   []window
	counts    []float32 // of each token's pieces
	firstOnly bool      // a token's first piece stands for it

	tokenized     []tokenizer.Token
	before, after []tokenizer.Token // the encoder's own, around every text
	text          []byte
	ends          []int // of each token in text
}

// piece is one of the encoder's tokens, and the range of ours that it covers, numbered through all the sentences.
type piece struct {
	id       int32
	from, to int
}

// window is a range of pieces that is read at once. Those outside its own range are there as context.
type window struct{ from, ownFrom, ownTo, to int }

func newPieceReader(e *encoder.Encoder) *pieceReader {
	e = e.Reading(maxWindow)
	r := &pieceReader{encoder: e, session: e.NewSession()}
	frame := e.Tokenizer().Append(nil, "a", 0)
	first := slices.IndexFunc(frame, func(t tokenizer.Token) bool { return t.End > 0 })
	r.before = frame[:max(first, 0)]
	r.after = e.Tokenizer().Append(nil, "", 0)[len(r.before):]
	return r
}

// read sets out to a row for each token of the sentences: the mean of its pieces' vectors, or zeros if it has none.
func (r *pieceReader) read(sentences []sentence, out *kernels.Matrix) {
	r.pieces, r.windows, r.counts = r.pieces[:0], r.windows[:0], r.counts[:0]
	for _, s := range sentences {
		from := len(r.pieces)
		r.addPieces(s)
		r.addWindows(from, len(r.pieces))
	}
	zero(out, len(r.counts), r.encoder.Width())
	frame := func(dst []tokenizer.Token, at int) []tokenizer.Token {
		dst = append(dst, r.before...)
		for _, p := range r.pieces[r.windows[at].from:r.windows[at].to] {
			dst = append(dst, tokenizer.Token{ID: p.id})
		}
		return append(dst, r.after...)
	}
	// Only a context that ends makes it fail, and callers read little at a time.
	_ = r.session.Run(context.Background(), len(r.windows), frame, func(at int, _ []tokenizer.Token, vectors kernels.Matrix) {
		w := r.windows[at]
		for i := w.ownFrom; i < w.ownTo; i++ {
			for t := r.pieces[i].from; t < r.pieces[i].to; t++ {
				kernels.Axpy(1/r.counts[t], vectors.Row(len(r.before)+i-w.from), out.Row(t))
			}
		}
	})
}

// addPieces spells a sentence out again, with single spaces and its links cut short, and gives it to the tokenizer.
func (r *pieceReader) addPieces(s sentence) {
	r.text, r.ends = r.text[:0], r.ends[:0]
	for i, t := range s {
		if i > 0 && t.start > s[i-1].end {
			r.text = append(r.text, ' ')
		}
		if t.form == formLower || r.encoder.LowerCase {
			t.written = strings.ToLower(t.written)
		}
		r.text = append(r.text, t.written...)
		r.ends = append(r.ends, len(r.text))
	}
	first, at := len(r.counts), 0
	r.counts = append(r.counts, make([]float32, len(s))...)
	r.tokenized = r.encoder.Tokenizer().Append(r.tokenized[:0], string(r.text), 0)
	for _, t := range r.tokenized[len(r.before) : len(r.tokenized)-len(r.after)] {
		for at < len(s)-1 && r.ends[at] <= int(t.Start) {
			at++
		}
		last := at
		for last < len(s)-1 && r.ends[last] < int(t.End) {
			last++
		}
		p := piece{t.ID, first + at, first + last + 1}
		if r.firstOnly && r.counts[p.from] > 0 {
			p.from++
		}
		for i := p.from; i < p.to; i++ {
			r.counts[i]++
		}
		r.pieces = append(r.pieces, p)
	}
}

// addWindows covers a sentence's pieces with windows, which overlap if it takes several.
func (r *pieceReader) addWindows(from, to int) {
	room := max(r.encoder.MaxTokens-len(r.before)-len(r.after), 1)
	overlap := room / 8
	for own := from; own < to; own = r.windows[len(r.windows)-1].ownTo {
		w := window{from: max(own-overlap, from), ownFrom: own}
		w.to = min(w.from+room, to)
		if w.ownTo = w.to; w.to < to {
			w.ownTo -= overlap
		}
		r.windows = append(r.windows, w)
	}
}

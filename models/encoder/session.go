package encoder

import (
	"context"
	"strings"

	"github.com/sluiceml/sluice/models/encoder/tokenizer"
	"github.com/sluiceml/sluice/models/engine/kernels"
)

// batchTokens is enough tokens to repay reading a layer's weights, and few enough for their states to stay in the cache.
const batchTokens = 384

// Session holds one goroutine's scratch space.
type Session struct {
	encoder *Encoder
	tokens  []tokenizer.Token // of the batch
	ends    []int             // of each text in tokens
	text    []tokenizer.Token
	taps    map[int]Visit // by layer
	forward
}

// NewSession returns a session, which is cheap until it is used.
func (e *Encoder) NewSession() *Session { return &Session{encoder: e, taps: map[int]Visit{}} }

// Visit receives a text's tokens and their vectors, a row each. Both are valid only during the call.
type Visit func(text int, tokens []tokenizer.Token, vectors kernels.Matrix)

// Tap makes the session also visit each text's states below the given layer, before it goes on.
func (s *Session) Tap(layer int, visit Visit) { s.taps[layer] = visit }

// Embed writes a vector of unit length for each text to out, which is (len(texts), Width).
func (s *Session) Embed(ctx context.Context, texts []string, out []float32) error {
	e := s.encoder
	return s.Read(ctx, texts, func(text int, _ []tokenizer.Token, vectors kernels.Matrix) {
		e.Pooling.Pool(out[text*e.Hidden:][:e.Hidden], vectors)
	})
}

// Read visits each text in order, as sentence-transformers would read it: with the checkpoint's prompt in front, which
// the offsets count too, and cut at MaxTokens.
func (s *Session) Read(ctx context.Context, texts []string, visit Visit) error {
	e := s.encoder
	return s.Run(ctx, len(texts), func(dst []tokenizer.Token, i int) []tokenizer.Token {
		text := e.Prompt + texts[i]
		if e.LowerCase {
			text = strings.ToLower(text)
		}
		return e.tokenizer.Append(dst, text, e.MaxTokens)
	}, visit)
}

// Run is Read for texts that the caller tokenizes, by appending at most MaxTokens of the encoder's tokens to dst.
func (s *Session) Run(ctx context.Context, texts int, tokenize func(dst []tokenizer.Token, text int) []tokenizer.Token, visit Visit) error {
	s.tokens, s.ends = s.tokens[:0], s.ends[:0]
	for next := 0; next < texts; {
		s.text = tokenize(s.text[:0], next)
		s.add(s.text)
		if next++; len(s.tokens) < batchTokens && next < texts {
			continue
		}
		show := func(visit Visit) {
			s.eachText(func(i, from, to int) { visit(next-len(s.ends)+i, s.tokens[from:to], s.states.RowRange(from, to)) })
		}
		s.embed()
		for i, l := range s.encoder.layers {
			if err := ctx.Err(); err != nil {
				return err
			}
			if tap := s.taps[i]; tap != nil {
				show(tap)
			}
			s.attend(l)
			s.feedForward(l)
		}
		show(visit)
		s.tokens, s.ends = s.tokens[:0], s.ends[:0]
	}
	return nil
}

func (s *Session) add(text []tokenizer.Token) {
	s.tokens = append(s.tokens, text...)
	s.ends = append(s.ends, len(s.tokens))
}

func (s *Session) eachText(visit func(text, from, to int)) {
	from := 0
	for i, to := range s.ends {
		visit(i, from, to)
		from = to
	}
}

// Pool sets vector to a text's, of unit length, from the vectors of its tokens.
func (p Pooling) Pool(vector []float32, tokens kernels.Matrix) {
	if p == FirstToken {
		tokens.Rows = min(tokens.Rows, 1)
	}
	clear(vector)
	for i := range tokens.Rows {
		kernels.Axpy(1, tokens.Row(i), vector)
	}
	kernels.SetLength(vector, 1)
}

// TagScores sets scores to the logit of each of Tags for a token's vector.
func (e *Encoder) TagScores(scores, vector []float32) {
	copy(scores, e.tags.bias)
	for i, value := range vector {
		kernels.Axpy(value, e.tags.weights.Row(i), scores)
	}
}

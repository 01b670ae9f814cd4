package pretrained

import (
	"context"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/encoder/tokenizer"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/text/hashindex"
)

// features is a text's two unit vectors, of the last layer and then of the middle one, as bfloat16.
type features []uint16

func expand(dst []float32, values []uint16) {
	for i, value := range values {
		dst[i] = kernels.FromBfloat16(value)
	}
}

func appendRounded(dst []uint16, values []float32) []uint16 {
	for _, value := range values {
		dst = append(dst, kernels.ToBfloat16(value))
	}
	return dst
}

// reader computes features. It holds one goroutine's scratch space.
type reader struct {
	encoder *encoder.Encoder
	session *encoder.Session
	vector  []float32
}

func newReader(e *encoder.Encoder) *reader {
	return &reader{encoder: e, session: e.NewSession(), vector: make([]float32, e.Width())}
}

// read fills out, whose rows have room for features.
func (r *reader) read(ctx context.Context, texts []string, out []features) error {
	into := func(half int, pooling encoder.Pooling) encoder.Visit {
		return func(text int, _ []tokenizer.Token, states kernels.Matrix) {
			pooling.Pool(r.vector, states)
			appendRounded(out[text][:half*len(r.vector)], r.vector)
		}
	}
	r.session.Tap(r.encoder.Layers*2/3, into(1, encoder.Mean))
	return r.session.Read(ctx, texts, into(0, r.encoder.Pooling))
}

// Vectors holds an encoder with the features of a run's texts, so that each is computed once. It is read-only.
type Vectors struct {
	Encoder *encoder.Encoder
	texts   hashindex.Index
	values  []uint16
}

const vectorsFormat = 1

// encoderHeader names an encoder that is a shared part of a bundle.
type encoderHeader struct {
	Format    int    `json:"format"`
	Encoder   string `json:"encoder"`
	MaxTokens int    `json:"max_tokens"`
}

func (h encoderHeader) load(b *bundle.Bundle, newestFormat int) (*encoder.Encoder, error) {
	if err := bundle.CheckFormat(h.Format, newestFormat); err != nil {
		return nil, err
	}
	e, err := encoder.LoadShared(b, h.Encoder)
	if err != nil {
		return nil, err
	}
	return e.Reading(h.MaxTokens), nil
}

// Encode computes the features of the texts, and of the classes' names. It reports and checkpoints through the host.
func Encode(ctx context.Context, e *encoder.Encoder, texts, classes []string, host fitting.Host) (*Vectors, error) {
	v, distinct := &Vectors{Encoder: e}, []string(nil)
	for _, text := range slices.Concat(texts, namesOf(classes)) {
		if _, isNew := v.texts.Add(xxhash.Sum64String(text)); isNew {
			distinct = append(distinct, text)
		}
	}
	v.values = make([]uint16, len(distinct)*v.width())
	done := 0
	if state := host.Restore(); state != nil {
		earlier, err := bundle.Tensor[uint16](state, "values")
		if err != nil {
			return nil, fmt.Errorf("reading the checkpoint: %w", err)
		}
		done = copy(v.values, earlier) / v.width()
	}
	newWorker := func() func(from, to int) error {
		r := newReader(e)
		return func(from, to int) error {
			out := make([]features, to-from)
			for i := range out {
				out[i] = v.row(from + i)
			}
			return r.read(ctx, distinct[from:to], out)
		}
	}
	return v, fitting.InParallel(ctx, host, done, len(distinct), newWorker, func(done int) error {
		host.Report(fitting.Status{Done: int64(done), Total: int64(len(distinct)), Unit: "rows"})
		if !host.CheckpointDue() {
			return nil
		}
		state := bundle.New()
		bundle.PutTensor(state, "values", v.values[:done*v.width()])
		return host.Checkpoint(state)
	})
}

func (v *Vectors) width() int { return 2 * v.Encoder.Width() }

func (v *Vectors) row(i int) features { return v.values[i*v.width():][:v.width()] }

// find returns nil if v, which may be nil, lacks the text.
func (v *Vectors) find(text string) features {
	if v != nil {
		if i := v.texts.Find(xxhash.Sum64String(text)); i >= 0 {
			return v.row(int(i))
		}
	}
	return nil
}

// Save puts the vectors into b, with the encoder as a shared part.
func (v *Vectors) Save(b *bundle.Bundle) error {
	v.Encoder.Share(b)
	bundle.PutTensor(b, "keys", v.texts.Keys)
	bundle.PutTensor(b, "values", v.values, len(v.texts.Keys), v.width())
	return bundle.PutJSON(b, "vectors", encoderHeader{vectorsFormat, v.Encoder.ID(), v.Encoder.MaxTokens})
}

// LoadVectors reads what Save wrote.
func LoadVectors(b *bundle.Bundle) (*Vectors, error) {
	header, err := bundle.JSON[encoderHeader](b, "vectors")
	if err != nil {
		return nil, err
	}
	v := new(Vectors)
	if v.Encoder, err = header.load(b, vectorsFormat); err != nil {
		return nil, err
	}
	keys, err := bundle.Tensor[uint64](b, "keys")
	if err != nil {
		return nil, err
	}
	v.texts = hashindex.New(keys)
	v.values, err = bundle.Tensor[uint16](b, "values", len(v.texts.Keys), v.width())
	return v, err
}

type vectorsKey struct{}

// Offer returns a context in which fits and scorers of the same encoder look a text up in v before they encode it.
// It changes no result. A context carries it since it must reach the members of any classifier, loaded or not.
func (v *Vectors) Offer(ctx context.Context) context.Context {
	return context.WithValue(ctx, vectorsKey{}, v)
}

// offered returns the context's vectors if they are those of e, and otherwise nil.
func offered(ctx context.Context, e *encoder.Encoder) *Vectors {
	if v, found := ctx.Value(vectorsKey{}).(*Vectors); found && v.Encoder.ID() == e.ID() && v.Encoder.MaxTokens == e.MaxTokens {
		return v
	}
	return nil
}

// featuresOf returns the features of each text, and computes those that are not on offer.
func featuresOf(ctx context.Context, e *encoder.Encoder, texts []string, host fitting.Host) ([]features, error) {
	known := offered(ctx, e)
	missing := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return known.find(text) != nil })
	fresh, err := Encode(ctx, e, missing, nil, fitting.Unsaved{Host: host})
	if err != nil {
		return nil, err
	}
	all := make([]features, len(texts))
	for i, text := range texts {
		if all[i] = known.find(text); all[i] == nil {
			all[i] = fresh.find(text)
		}
	}
	return all, nil
}

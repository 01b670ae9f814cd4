package encoder

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/engine/kernels"
)

// Import reads the files of a Hugging Face checkpoint, and returns the bundle that Load opens and its id.
// An error says what is wrong with "it", and callers add the checkpoint's name.
func Import(files fs.FS) (b *bundle.Bundle, id string, err error) {
	c, b := checkpoint{files}, bundle.New()
	stored := manifest{Format: Format}
	if stored.Settings, err = c.settings(); err != nil {
		return nil, "", err
	}
	tokens, err := c.tokenizer()
	if err != nil {
		return nil, "", err
	}
	if tokens.Size() > stored.Vocabulary {
		return nil, "", fmt.Errorf("its tokenizer has %d tokens, and its vocab_size is only %d", tokens.Size(), stored.Vocabulary)
	}
	weights, err := c.weights()
	if err != nil {
		return nil, "", err
	}
	if weights.convert(b, stored.Settings); weights.err != nil {
		return nil, "", weights.err
	}
	if err := tokens.Save(b.Sub("tokenizer")); err != nil {
		return nil, "", err
	}
	if stored.ID, err = identify(b, stored); err != nil {
		return nil, "", err
	}
	// The smoothing is measured after the id is taken, since it rounds differently on different processors.
	if err := addSmoothing(b, stored); err != nil {
		return nil, "", err
	}
	return b, stored.ID, bundle.PutJSON(b, manifestName, stored)
}

func identify(b *bundle.Bundle, stored manifest) (string, error) {
	hash := sha256.New()
	if err := bundle.PutJSON(b, manifestName, stored); err != nil {
		return "", err
	}
	err := b.Write(hash)
	return hex.EncodeToString(hash.Sum(nil)[:16]), err
}

// layerNames is what a kind of checkpoint calls the parts of a layer.
type layerNames struct {
	qkv                [3]string
	out, attentionNorm string
}

var (
	bertNames = layerNames{
		[3]string{"attention.self.query", "attention.self.key", "attention.self.value"},
		"attention.output.dense", "attention.output.LayerNorm",
	}
	mpnetNames = layerNames{
		[3]string{"attention.attn.q", "attention.attn.k", "attention.attn.v"}, "attention.attn.o", "attention.LayerNorm",
	}
)

// convert puts the weights into b under the names, and in the layout, that package nn gives them.
func (w *weights) convert(b *bundle.Bundle, s Settings) {
	put := func(name string, m kernels.Matrix) { bundle.PutTensor(b, name, m.Data, m.Rows, m.Cols) }
	putNorm := func(name, source string) {
		put(name+"/scale", w.vector(source+".weight", s.Hidden))
		put(name+"/shift", w.vector(source+".bias", s.Hidden))
	}
	putDense := func(name string, inputs, units int, sources ...string) {
		weights, bias := w.dense(inputs, units, sources)
		put(name+"/weights", weights)
		put(name+"/bias", bias)
	}
	put("words", w.matrix("embeddings.word_embeddings.weight", s.Vocabulary, s.Hidden))
	positions, names := w.matrix("embeddings.position_embeddings.weight", s.Positions, s.Hidden), bertNames
	if s.Buckets > 0 {
		names = mpnetNames
		put("relative-bias", w.matrix("encoder.relative_attention_bias.weight", s.Buckets, s.Heads))
	} else if types := w.matrix("embeddings.token_type_embeddings.weight", anySize, s.Hidden); w.err == nil {
		for i := range positions.Rows {
			kernels.Axpy(1, types.Row(0), positions.Row(i)) // Every token of a single text has the first type.
		}
	}
	put("positions", positions)
	putNorm("embedding-norm", "embeddings.LayerNorm")
	for i := range s.Layers {
		name, source := layerName(i), fmt.Sprintf("encoder.layer.%d.", i)
		putDense(name+"qkv", s.Hidden, s.Hidden, source+names.qkv[0], source+names.qkv[1], source+names.qkv[2])
		putDense(name+"out", s.Hidden, s.Hidden, source+names.out)
		putNorm(name+"attention-norm", source+names.attentionNorm)
		putDense(name+"up", s.Hidden, s.Inner, source+"intermediate.dense")
		putDense(name+"down", s.Inner, s.Hidden, source+"output.dense")
		putNorm(name+"output-norm", source+"output.LayerNorm")
	}
	if len(s.Tags) > 0 {
		putDense("tags", s.Hidden, len(s.Tags), "classifier")
	}
}

// dense transposes the weights of some layers that have the same input, and sets them side by side.
func (w *weights) dense(inputs, units int, sources []string) (weights, bias kernels.Matrix) {
	for i, source := range sources {
		part, partBias := w.matrix(source+".weight", units, inputs), w.vector(source+".bias", units)
		if w.err != nil {
			break
		}
		if i == 0 {
			weights, bias = kernels.NewMatrix(inputs, len(sources)*units), kernels.NewMatrix(1, len(sources)*units)
		}
		kernels.Transpose(weights.ColRange(i*units, (i+1)*units), part)
		copy(bias.Data[i*units:], partBias.Data)
	}
	return weights, bias
}

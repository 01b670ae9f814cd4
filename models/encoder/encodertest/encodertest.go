// Package encodertest generates tiny checkpoints with random weights, so that tests need no network.
package encodertest

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"unsafe"

	"github.com/nlpodyssey/safetensors"

	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/encoder"
)

// Kind is a model_type.
type Kind string

// The kinds.
const (
	BERT  Kind = "bert"
	XLMR  Kind = "xlm-roberta"
	MPNet Kind = "mpnet"
)

// The shape of every generated checkpoint.
const (
	Width     = 32
	Layers    = 2
	MaxTokens = 64

	heads, inner, positions, buckets = 2, 64, MaxTokens + 2, 32
)

// Write puts a checkpoint into a folder. Beside letters, digits and marks, its tokenizer knows the given words.
func Write(t testing.TB, folder string, kind Kind, words ...string) {
	t.Helper()
	if err := os.CopyFS(folder, Files(kind, words...)); err != nil {
		t.Fatal(err)
	}
}

// Open returns the encoder of the checkpoint that Write would write.
func Open(kind Kind, words ...string) *encoder.Encoder {
	b, _, err := encoder.Import(Files(kind, words...))
	if err != nil {
		panic(err)
	}
	return must.Get(encoder.Load(b))
}

// Files returns the files that Write would. They depend on its arguments alone.
func Files(kind Kind, words ...string) fstest.MapFS {
	tokenizer, vocabulary := tokenizerFile(kind, words)
	text := func(format string, args ...any) *fstest.MapFile {
		return &fstest.MapFile{Data: fmt.Appendf(nil, format, args...), Mode: 0o644}
	}
	return fstest.MapFS{
		"config.json": text(`{"model_type": %q, "num_hidden_layers": %d, "hidden_size": %d, "num_attention_heads": %d,
			"intermediate_size": %d, "vocab_size": %d, "max_position_embeddings": %d, "pad_token_id": 1}`,
			kind, Layers, Width, heads, inner, vocabulary, positions),
		"modules.json": text(`[{"idx": 0, "name": "0", "path": "", "type": "sentence_transformers.models.Transformer"},
			{"idx": 1, "name": "1", "path": "1_Pooling", "type": "sentence_transformers.models.Pooling"}]`),
		"1_Pooling/config.json":     text(`{"word_embedding_dimension": %d, "pooling_mode_mean_tokens": true}`, Width),
		"sentence_bert_config.json": text(`{"max_seq_length": %d}`, MaxTokens),
		"tokenizer_config.json":     text(`{"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "<pad>"}`),
		"tokenizer.json":            text("%s", tokenizer),
		"model.safetensors":         text("%s", weightsFile(kind, vocabulary, 0)),
	}
}

// TaggerFiles returns the files of a BERT that classifies tokens into the given tags, at random.
func TaggerFiles(tags []string, words ...string) fstest.MapFS {
	files, labels := Files(BERT, words...), map[int]string{}
	for id, tag := range tags {
		labels[id] = tag
	}
	config := files["config.json"]
	config.Data = fmt.Appendf(nil, `{"architectures": ["BertForTokenClassification"], "id2label": %s, %s`,
		must.Get(json.Marshal(labels)), config.Data[1:])
	_, vocabulary := tokenizerFile(BERT, words)
	files["model.safetensors"].Data = weightsFile(BERT, vocabulary, len(tags))
	return files
}

func tokenizerFile(kind Kind, words []string) (file string, size int) {
	pieces, characters := []string{"<s>", "<pad>", "</s>", "<unk>"}, "abcdefghijklmnopqrstuvwxyz0123456789.,?!'<>"
	start, inside := "", "##"
	if kind == XLMR {
		start, inside = "▁", ""
	}
	for _, word := range append(strings.Split(characters, ""), words...) {
		pieces = append(pieces, start+word)
	}
	for _, character := range strings.Split(characters, "") {
		pieces = append(pieces, inside+character)
	}
	var entries []string
	for id, piece := range pieces {
		if quoted := must.Get(json.Marshal(piece)); kind == XLMR {
			entries = append(entries, fmt.Sprintf("[%s, -1]", quoted))
		} else {
			entries = append(entries, fmt.Sprintf("%s: %d", quoted, id))
		}
	}
	model := `"pre_tokenizer": {"type": "BertPreTokenizer"}, "model": {"type": "WordPiece", "unk_token": "<unk>",
		"continuing_subword_prefix": "##", "max_input_chars_per_word": 100, "vocab": {%s}}`
	if kind == XLMR {
		model = `"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": true},
			"model": {"type": "Unigram", "unk_id": 3, "vocab": [%s]}`
	}
	const head = `{"added_tokens": [],
		"normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "lowercase": true},
		"post_processor": {"type": "BertProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]}, `
	return fmt.Sprintf(head+model+"}", strings.Join(entries, ", ")), len(pieces)
}

func weightsFile(kind Kind, vocabulary, tags int) []byte {
	named := map[string]safetensors.TensorView{}
	put := func(name string, mean, deviation float64, shape ...uint64) {
		values, random := make([]float32, shape[0]), rand.New(rand.NewPCG(1, uint64(crc32.ChecksumIEEE([]byte(name)))))
		if len(shape) > 1 {
			values = make([]float32, shape[0]*shape[1])
		}
		for i := range values {
			values[i] = float32(mean + deviation*random.NormFloat64())
		}
		data := unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), 4*len(values))
		named[name] = must.Get(safetensors.NewTensorView(safetensors.F32, shape, data))
	}
	norm := func(name string) {
		put(name+".weight", 1, 0.1, Width)
		put(name+".bias", 0, 0.1, Width)
	}
	dense := func(name string, inputs, units uint64) {
		put(name+".weight", 0, 0.7/math.Sqrt(float64(inputs)), units, inputs)
		put(name+".bias", 0, 0.1, units)
	}
	put("embeddings.word_embeddings.weight", 0, 1, uint64(vocabulary), Width)
	put("embeddings.position_embeddings.weight", 0, 0.3, positions, Width)
	norm("embeddings.LayerNorm")
	attention := []string{"self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"}
	if kind == MPNet {
		attention = []string{"attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"}
		put("encoder.relative_attention_bias.weight", 0, 2, buckets, heads)
	} else {
		put("embeddings.token_type_embeddings.weight", 0, 0.3, 2, Width)
	}
	for i := range Layers {
		layer := fmt.Sprintf("encoder.layer.%d.", i)
		for _, name := range attention[:4] {
			dense(layer+"attention."+name, Width, Width)
		}
		norm(layer + "attention." + attention[4])
		dense(layer+"intermediate.dense", Width, inner)
		dense(layer+"output.dense", inner, Width)
		norm(layer + "output.LayerNorm")
	}
	if tags > 0 {
		dense("classifier", Width, uint64(tags))
	}
	return must.Get(safetensors.Serialize(named, map[string]string{"format": "pt"}))
}

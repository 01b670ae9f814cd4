package encoder

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/encoder/tokenizer"
)

// The largest files of a checkpoint, in bytes.
const (
	maxWeights   = 2 << 30
	maxTokenizer = 64 << 20
	maxConfig    = 4 << 20
)

// modelConfig is config.json.
type modelConfig struct {
	Type          string         `json:"model_type"`
	Architectures []string       `json:"architectures"`
	Activation    string         `json:"hidden_act"`
	PositionType  string         `json:"position_embedding_type"`
	Decoder       bool           `json:"is_decoder"`
	Layers        int            `json:"num_hidden_layers"`
	Hidden        int            `json:"hidden_size"`
	Heads         int            `json:"num_attention_heads"`
	Inner         int            `json:"intermediate_size"`
	Vocabulary    int            `json:"vocab_size"`
	Positions     int            `json:"max_position_embeddings"`
	Padding       int            `json:"pad_token_id"`
	Buckets       int            `json:"relative_attention_num_buckets"`
	Epsilon       float32        `json:"layer_norm_eps"`
	Labels        map[int]string `json:"id2label"`
}

// tokenizerConfig is tokenizer_config.json.
type tokenizerConfig struct {
	LowerCase bool    `json:"do_lower_case"`
	MaxTokens float64 `json:"model_max_length"` // 1e30 stands for no limit
}

// sentenceConfig is sentence_bert_config.json and config_sentence_transformers.json.
type sentenceConfig struct {
	MaxTokens     int               `json:"max_seq_length"`
	LowerCase     bool              `json:"do_lower_case"`
	Prompts       map[string]string `json:"prompts"`
	DefaultPrompt string            `json:"default_prompt_name"`
}

// module is an entry of modules.json.
type module struct {
	Path string `json:"path"`
	Type string `json:"type"`
}

// poolingConfig is the config.json of a pooling module.
type poolingConfig struct {
	Mode     Pooling `json:"pooling_mode"`
	First    bool    `json:"pooling_mode_cls_token"`
	Mean     bool    `json:"pooling_mode_mean_tokens"`
	Max      bool    `json:"pooling_mode_max_tokens"`
	Weighted bool    `json:"pooling_mode_weightedmean_tokens"`
	Last     bool    `json:"pooling_mode_lasttoken"`
}

// checkpoint is the files of a Hugging Face model.
type checkpoint struct{ fs.FS }

func (c checkpoint) read(name string, limit int64) ([]byte, error) {
	file, err := c.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingFile(name)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > limit {
		return nil, fmt.Errorf("%s has %s, and the limit is %s", name, humanize.IBytes(uint64(info.Size())), humanize.IBytes(uint64(limit)))
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

type missingFile string

func (m missingFile) Error() string { return "it has no " + string(m) }

func isMissing(err error) bool { return errors.As(err, new(missingFile)) }

// decode reads a JSON file over the defaults in value.
func decode[T any](c checkpoint, name string, value *T) error {
	data, err := c.read(name, maxConfig)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s is damaged: %w", name, err)
	}
	return nil
}

func optional(err error) error {
	if isMissing(err) {
		return nil
	}
	return err
}

// settings follows transformers and sentence-transformers, also in their defaults.
func (c checkpoint) settings() (s Settings, err error) {
	model := modelConfig{Activation: "gelu", PositionType: "absolute", Padding: 1, Buckets: 32, Epsilon: 1e-12}
	var tokens tokenizerConfig
	var sentence sentenceConfig
	err = usererr.First(
		decode(c, "config.json", &model),
		optional(decode(c, "tokenizer_config.json", &tokens)),
		optional(decode(c, "sentence_bert_config.json", &sentence)),
		optional(decode(c, "config_sentence_transformers.json", &sentence)),
	)
	if err != nil {
		return s, err
	}
	if s, err = model.settings(); err != nil {
		return s, err
	}
	longest := s.Positions - s.FirstPosition
	s.MaxTokens = min(cmp.Or(sentence.MaxTokens, int(min(tokens.MaxTokens, float64(longest))), longest), longest)
	s.LowerCase, s.Prompt = sentence.LowerCase, sentence.Prompts[sentence.DefaultPrompt]
	if s.Pooling, err = c.pooling(); err != nil {
		return s, err
	}
	return s, s.validate()
}

func (m modelConfig) settings() (Settings, error) {
	s := Settings{
		Layers: m.Layers, Hidden: m.Hidden, Heads: m.Heads, Inner: m.Inner,
		Vocabulary: m.Vocabulary, Positions: m.Positions, Epsilon: m.Epsilon,
	}
	switch m.Type {
	case "bert":
	case "xlm-roberta":
		s.FirstPosition = m.Padding + 1
	case "mpnet":
		s.FirstPosition, s.Buckets = 2, m.Buckets
	default:
		return s, fmt.Errorf("its model_type is %q, and Sluice runs bert, xlm-roberta and mpnet", m.Type)
	}
	if m.Decoder {
		return s, errors.New("it is a decoder")
	}
	if slices.ContainsFunc(m.Architectures, func(name string) bool { return strings.HasSuffix(name, "ForTokenClassification") }) {
		for id := range len(m.Labels) {
			s.Tags = append(s.Tags, m.Labels[id])
		}
	}
	return s, usererr.First(
		usererr.OneOf("hidden_act", []string{"gelu", "gelu_new", "gelu_pytorch_tanh"}, m.Activation),
		usererr.OneOf("position_embedding_type", []string{"absolute"}, m.PositionType),
	)
}

func (c checkpoint) pooling() (Pooling, error) {
	var modules []module
	if err := optional(decode(c, "modules.json", &modules)); err != nil {
		return "", err
	}
	config := poolingConfig{Mean: true}
	for _, m := range modules {
		switch kind := strings.TrimPrefix(path.Ext(m.Type), "."); kind {
		case "Transformer", "Normalize":
		case "Pooling":
			if err := decode(c, path.Join(m.Path, "config.json"), &config); err != nil {
				return "", err
			}
		default:
			return "", fmt.Errorf("it has a %s module, and Sluice runs Transformer, Pooling and Normalize", cmp.Or(kind, m.Type))
		}
	}
	switch {
	case config.Mode != "":
		return config.Mode, nil
	case config.Max || config.Weighted || config.Last || config.Mean == config.First:
		return "", errors.New("its pooling is neither the mean of the tokens nor the first token")
	case config.First:
		return FirstToken, nil
	}
	return Mean, nil
}

func (c checkpoint) tokenizer() (*tokenizer.Tokenizer, error) {
	data, err := c.read("tokenizer.json", maxTokenizer)
	if err == nil {
		return tokenizer.Parse(data)
	}
	vocabulary, vocabularyErr := c.read("vocab.txt", maxTokenizer)
	if !isMissing(err) || isMissing(vocabularyErr) {
		return nil, err
	}
	config := tokenizerConfig{LowerCase: true}
	if err := usererr.First(vocabularyErr, optional(decode(c, "tokenizer_config.json", &config))); err != nil {
		return nil, err
	}
	return tokenizer.ParseVocabulary(vocabulary, config.LowerCase)
}
